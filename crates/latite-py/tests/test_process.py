"""Threads, memory, forks, the tuner and the command."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import latite
from fixtures import CUDA, OPENCL, torch

CAN_SIMULATE = b"LATITE_SIMULATE" in Path(latite._native.__file__).read_bytes()


def python(*arguments, **variables):
    command, variables = [sys.executable, *arguments], os.environ | variables
    return subprocess.run(command, capture_output=True, text=True, env=variables, timeout=300)


def memory_in_use(backend):
    import psutil

    if backend.is_cuda and torch:
        torch.cuda.synchronize()
        return psutil.Process().memory_info().rss - torch.cuda.mem_get_info()[0]
    return psutil.Process().memory_info().rss


def test_ten_thousand_calls_from_eight_threads_are_right_and_leave_memory_flat(backend):
    order = 24
    exchange = np.eye(order, dtype=np.complex64)[::-1].copy()

    def calls(thread, count):
        values = np.arange(order * order, dtype=np.complex64).reshape(order, order) + thread
        with latite.using(backend.device):
            for call in range(count):
                a, b = backend.send(exchange), backend.send(values + call)
                x = latite.solve(a, b) if call % 2 else latite.solve(a, b, check=False)[0]
                assert (backend.fetch(x) == values[::-1] + call).all()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(calls, range(8), [100] * 8))
        before = memory_in_use(backend)
        list(threads.map(calls, range(8), [1250] * 8))
        # One matrix that each call kept would come to 46 MB.
        assert memory_in_use(backend) - before < 16e6


def test_other_threads_run_during_a_call():
    a, steps, has_ended = np.random.default_rng(0).random((600, 600)), [0], threading.Event()
    run, previous = latite._native.run, sys.getswitchinterval()

    def count():
        while not has_ended.wait(0.001):
            steps[0] += 1

    counter = threading.Thread(target=count)
    # Then a thread loses the GIL only if it gives it up.
    sys.setswitchinterval(1000)
    try:
        counter.start()
        before = steps[0]
        run("eig", {}, [a], 0, True, latite._libraries.numpy._HOOKS, "cpu")
        assert steps[0] > before
    finally:
        has_ended.set()
        sys.setswitchinterval(previous)
    counter.join()


def test_importing_starts_nothing_and_a_forked_child_computes():
    program = """
import os, sys, numpy
threads = len(os.listdir("/proc/self/task"))
import latite
assert len(os.listdir("/proc/self/task")) == threads
assert not {"torch", "jax", "cupy", "dask"} & set(sys.modules)
a = numpy.eye(400)
latite.inv(a)
assert "OpenCL" not in open("/proc/self/maps").read()
if os.fork() == 0:
    os._exit(int((latite.inv(2 * a) != a / 2).any()))
sys.exit(os.wait()[1] != 0)
"""
    finished = python("-c", program, LATITE_DEVICE="")
    assert finished.returncode == 0, finished.stderr


@pytest.mark.skipif(not (CUDA or OPENCL), reason="needs a driver")
@pytest.mark.skipif(not CAN_SIMULATE, reason="a release build injects no faults")
def test_the_variable_chooses_the_device_and_its_warnings_are_pythons():
    program = "import latite, numpy; print(latite.matmul(*numpy.ones((2, 1, 1), 'f')))"
    name = (CUDA or OPENCL)[0]
    finished = python("-c", program, LATITE_DEVICE=name, LATITE_SIMULATE="uncached,lost-after=0")
    assert "RuntimeError" in finished.stderr
    assert "injected fault" in finished.stderr
    finished = python(
        "-c", program, LATITE_DEVICE=name, LATITE_HOME="/dev/null/home", LATITE_SIMULATE=""
    )
    assert finished.stdout == "[[1.]]\n"
    assert "RuntimeWarning" in finished.stderr


def test_the_tuner_stores_what_the_command_then_explains(tmp_path, monkeypatch):
    monkeypatch.setenv("LATITE_HOME", str(tmp_path))
    report = latite.tune("getrf/f32/40", budget=3, device="cpu")
    assert [row["workload"] for row in report["workloads"]] == ["getrf/f32/40"]
    shown = python("-m", "latite", "db", "show", "--json")
    assert json.loads(shown.stdout)
    with pytest.raises(ValueError, match="not a routine"):
        latite.tune("--help", device="cpu")


def test_the_command_has_the_programs_exit_statuses(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[0.0, 1.0], [2.0, 0.0]]))
    np.save(tmp_path / "singular.npy", np.zeros((2, 2)))
    for name, status in [("a", 0), ("singular", 1), ("absent", 2)]:
        finished = python("-m", "latite", "solve", "--device=cpu", str(tmp_path / f"{name}.npy"))
        assert finished.returncode == status, finished.stderr
