"""The calls that reach NVIDIA's driver, seen by a stand-in for it. No GPU is needed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fixtures import installed

FOLDER = Path(__file__).parent / "driver"


pytestmark = pytest.mark.skipif(
    not installed("nvidia"), reason="needs NVIDIA's header and NVRTC, from pip"
)


@pytest.fixture
def with_driver(tmp_path):
    """The environment of a process that has the stand-in."""
    header = next(
        file
        for root in installed("nvidia").__path__
        for file in Path(root).glob("*/include/cuda.h")
    )
    build = ["cc", "-shared", "-fPIC", "-Werror", f"-I{header.parent}", FOLDER / "libcuda.c"]
    subprocess.run([*build, "-o", tmp_path / "libcuda.so.1"], check=True)
    return os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}


def test_the_driver_refuses_nothing_and_sees_each_scenario(with_driver):
    command = [sys.executable, FOLDER / "scenarios.py"]
    # A simulation wraps each kernel, which keeps it out of a graph.
    variables = {name: own for name, own in with_driver.items() if name != "LATITE_SIMULATE"}
    finished = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=600)
    assert (finished.returncode, finished.stderr) == (0, ""), finished.stdout


def test_a_cache_that_is_warmed_with_no_card_serves_one(with_driver, tmp_path):
    def warm(variables, *options):
        command = [sys.executable, "-m", "latite", "warm", "--json", "posv/f32/300", *options]
        variables = variables | {"LATITE_HOME": str(tmp_path / "home"), "LATITE_SIMULATE": ""}
        counts = json.loads(subprocess.check_output(command, env=variables))
        return counts["kernels_compiled"], counts["kernels_cached"]

    compiled, cached = warm(dict(os.environ), "--for", "sm_90")
    assert compiled > 1
    assert cached == 0
    assert warm(with_driver, "--device", "cuda:0") == (0, compiled)


def test_a_terminal_is_told_once_of_a_long_wait_and_a_pipe_never(with_driver, tmp_path):
    def errors_of_two_slow_calls(reader, writer, home):
        calls = "import latite, numpy; [latite.matmul(*numpy.ones((2, 4, 4), t)) for t in 'fd']"
        variables = {"LATITE_HOME": str(home), "LATITE_DEVICE": "cuda:0", "LOADS_SLOWLY": "1"}
        command = [sys.executable, "-c", calls]
        subprocess.run(command, env=with_driver | variables, stderr=writer, check=True)
        os.write(writer, b"end")
        written = b""
        while not written.endswith(b"end"):
            written += os.read(reader, 1000)
        os.close(reader), os.close(writer)
        return written.decode().splitlines()[:-1]

    [notice] = errors_of_two_slow_calls(*os.openpty(), tmp_path / "terminal")
    assert notice.startswith("latite: compiling")
    assert errors_of_two_slow_calls(*os.pipe(), tmp_path / "pipe") == []
