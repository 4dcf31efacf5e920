"""Each test that takes `backend` runs on every kind of array and every device that is found."""

import os
import tempfile
from contextlib import contextmanager

os.environ.setdefault("LATITE_HOME", tempfile.mkdtemp(prefix="latite-"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "true")

import pytest

import latite
from fixtures import BACKENDS
from latite._install.calls import COUNTS


@pytest.fixture
def forced(monkeypatch):
    """A context in which Latite takes every call that it can. It gives the count of those calls."""

    @contextmanager
    def forced():
        COUNTS.clear()
        latite.install()
        try:
            yield COUNTS
        finally:
            latite.uninstall()

    monkeypatch.setenv("LATITE_DEVICE", "cpu")
    return forced


@pytest.fixture(params=BACKENDS, ids=lambda backend: backend.name)
def backend(request):
    with latite.using(request.param.device):
        yield request.param
