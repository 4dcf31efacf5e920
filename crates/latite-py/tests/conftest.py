"""Each test that takes `backend` runs on every kind of array and every device that is found."""

import os
import tempfile

os.environ.setdefault("LATITE_HOME", tempfile.mkdtemp(prefix="latite-"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "true")

import pytest

import latite
from fixtures import BACKENDS


@pytest.fixture(params=BACKENDS, ids=lambda backend: backend.name)
def backend(request):
    with latite.using(request.param.device):
        yield request.param
