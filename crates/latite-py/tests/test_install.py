"""`latite.install` and `latite run`, as whole programs meet them."""

import os
import re
import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest

import latite
from fixtures import installed, jax, torch
from latite._install import calls
from latite._install import numpy as numpy_adapter

needs_both = pytest.mark.skipif(not (torch and jax), reason="needs PyTorch and JAX")


def run(tmp_path, program, *arguments, options=("--summary", "--device", "cpu"), **variables):
    script = tmp_path / "program.py"
    script.write_text(program)
    command = [sys.executable, "-m", "latite", "run", *options, script, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_script_runs_as_under_python(tmp_path):
    (tmp_path / "beside.py").write_text("")
    program = (
        "import beside, sys; print(__name__, sys.argv[1:], __file__ == sys.argv[0]); sys.exit(7)"
    )
    finished = run(tmp_path, program, "--summary", "-m", "--help", "--", "a b", options=())
    assert finished.stdout == "__main__ ['--summary', '-m', '--help', '--', 'a b'] True\n"
    assert (finished.returncode, finished.stderr) == (7, "")

    command = [sys.executable, "-m", "latite", "run", "-m", "program", "x"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout) == (7, "__main__ ['x'] True\n")

    finished = run(tmp_path, "import signal; signal.raise_signal(signal.SIGINT)")
    assert finished.returncode == -signal.SIGINT
    assert "KeyboardInterrupt\nlatite: no framework was imported" in finished.stderr


def test_a_script_sets_its_variables_first_and_outlasts_its_last_line(tmp_path):
    program = """
import atexit, pickle, sys
class Model: ...
atexit.register(lambda: print(len(pickle.dumps(Model())) > 0))
print("numpy" in sys.modules)
import {}
import numpy
numpy.linalg.inv([[2]])
"""
    for first in ("numpy", "latite"):
        finished = run(tmp_path, program.format(first))
        assert finished.stdout == "False\nTrue\n"
        assert finished.stderr.startswith("latite: took 1 of 1 calls")


def test_a_script_or_a_device_that_is_absent_is_named(tmp_path):
    command = [sys.executable, "-m", "latite", "run", tmp_path / "absent.py"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 2
    assert re.fullmatch(r"error: .*absent\.py is not a file\n", finished.stderr)
    finished = run(tmp_path, "print(1)", options=("--device", "gpu"))
    assert (finished.returncode, finished.stdout) == (2, "")
    assert re.fullmatch(r"error: .*gpu.*\n", finished.stderr)


@needs_both
def test_frameworks_that_are_imported_later_are_counted_and_traced(tmp_path):
    program = """
import torch, jax.numpy as jnp
from numpy.linalg import solve
for _ in range(3):
    torch.linalg.eigvalsh(torch.eye(5))
torch.linalg.svdvals(torch.ones(0, 2))
jnp.linalg.cholesky(jnp.eye(6)).block_until_ready()
solve([[2, 0], [0, 1]], [1, 1])
assert type(torch.__loader__) is type(jnp.__loader__)
"""
    finished = run(tmp_path, program, LATITE_TRACE=str(tmp_path / "trace"))
    assert finished.stderr.splitlines() == [
        "latite: took 5 of 6 calls",
        "        1  jax.cholesky        taken",
        "        1  numpy.solve1        taken",
        "        3  torch._linalg_eigh  taken",
        "        1  torch._linalg_svd   declined: it is empty",
        "JAX's calls are counted as they are compiled, and not as they run.",
    ]
    trace = (tmp_path / "trace").read_text()
    assert all(own in trace for own in ("syevd/f32/5", "potrf/f64/6", "gesv/f64/2"))


@needs_both
def test_arrays_of_the_host_stay_with_their_framework_unless_a_device_is_named(monkeypatch):
    monkeypatch.delenv("LATITE_DEVICE", raising=False)
    calls.COUNTS.clear()
    latite.install()
    try:
        torch.linalg.inv(torch.eye(3)), np.linalg.inv(np.eye(3))
        jax.numpy.linalg.inv(jax.device_put(np.eye(3), jax.devices("cpu")[0]))
    finally:
        latite.uninstall()
    assert calls.COUNTS == {("numpy.inv", "it is too small to send to a GPU"): 1}


def test_numpy_sends_a_large_call_to_the_gpu_in_double_precision(monkeypatch):
    monkeypatch.delenv("LATITE_DEVICE", raising=False)
    a = np.random.default_rng(1).random((100_000, 3, 3), np.float32)
    expected = np.linalg.det(a)
    calls.COUNTS.clear()
    latite.install()
    try:
        for gpu in ("cpu", None):
            monkeypatch.setattr(numpy_adapter, "_first_gpu", lambda gpu=gpu: gpu)
            np.testing.assert_allclose(np.linalg.det(a), expected, 2e-7, strict=True)
    finally:
        latite.uninstall()
    assert calls.COUNTS == {("numpy.det", None): 1, ("numpy.det", "there is no GPU"): 1}


@needs_both
def test_uninstalling_gives_everything_back_and_either_may_be_repeated(forced):
    def work():
        torch.linalg.inv(torch.eye(3)), np.linalg.inv(np.eye(3))
        jax.numpy.linalg.cholesky(np.eye(3))

    work()
    finders = list(sys.meta_path)
    for _ in range(2):
        with warnings.catch_warnings(action="error"), forced() as counts:
            latite.install()
            work()
        latite.uninstall()
        work()
        assert (counts.total(), sys.meta_path) == (3, finders)


@needs_both
def test_a_version_that_cannot_be_served_gets_one_warning_and_is_left_alone(forced, monkeypatch):
    from latite._install.torch import kernels

    monkeypatch.setitem(kernels.KERNELS, "geqrf", (None, ["self", "pivoting"]))
    monkeypatch.delattr(jax._src.lax.linalg, "eig_p")
    with warnings.catch_warnings(record=True, action="always") as seen, forced() as counts:
        latite.install()
        torch.linalg.cholesky(torch.eye(3)), jax.numpy.linalg.cholesky(np.eye(3))
        np.linalg.cholesky(np.eye(3))
    assert [re.search(r"cannot serve (\w+)", str(own.message))[1] for own in seen] == [
        "torch",
        "jax",
    ]
    assert counts == {("numpy.cholesky_lo", None): 1}


def test_numpys_own_tests_pass(tmp_path):
    tests = os.path.join(os.path.dirname(np.linalg.__file__), "tests", "test_linalg.py")
    options = ["-q", "--noconftest", "-p", "no:cacheprovider", "-c", os.devnull]
    command = [
        sys.executable,
        "-m",
        "latite",
        "run",
        "--summary",
        "--device",
        "cpu",
        "-m",
        "pytest",
    ]
    finished = subprocess.run([*command, *options, tests], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout
    taken = set(re.findall(r"numpy\.(\w+) +taken", finished.stderr))
    assert taken == set(numpy_adapter._GUFUNCS)


@pytest.mark.skipif(not installed("gpytorch"), reason="needs GPyTorch")
def test_a_gpytorch_model_learns_as_it_does_alone(forced):
    import gpytorch

    class Model(gpytorch.models.ExactGP):
        def __init__(self, x, y):
            super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
            self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())

        def forward(self, x):
            return gpytorch.distributions.MultivariateNormal(0 * x[:, 0], self.kernel(x))

    def losses():
        x = torch.linspace(0, 5, 150, dtype=torch.float64)[:, None]
        model = Model(x, x[:, 0].sin()).double()
        likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
        optimizer = torch.optim.Adam(model.parameters(), 0.1)
        for _ in range(8):
            optimizer.zero_grad()
            loss = -likelihood(model(x), model.train_targets)
            loss.backward()
            optimizer.step()
            yield loss.item()

    with forced() as counts:
        ours = list(losses())
    assert counts["torch.linalg_cholesky_ex backward", None] == 8
    np.testing.assert_allclose(ours, list(losses()), 1e-10)


@pytest.mark.skipif(not installed("numpyro"), reason="needs NumPyro")
def test_a_numpyro_model_learns_as_it_does_alone(forced):
    import numpyro
    from numpyro import distributions, infer

    def model(x):
        length = numpyro.sample("length", distributions.LogNormal())
        kernel = jax.numpy.exp(-(((x - x[:, None]) / length) ** 2)) + 0.1 * np.eye(len(x))
        numpyro.sample("y", distributions.MultivariateNormal(0, kernel), obs=np.sin(x))

    def losses():
        guide, optimizer = infer.autoguide.AutoNormal(model), numpyro.optim.Adam(0.1)
        inference = infer.SVI(model, guide, optimizer, infer.Trace_ELBO())
        return inference.run(jax.random.key(1), 8, np.linspace(0, 5, 60), progress_bar=False).losses

    with forced() as counts:
        ours = losses()
    assert counts["jax.cholesky", None] > 0
    np.testing.assert_allclose(ours, losses(), 1e-10)
