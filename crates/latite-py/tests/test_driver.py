"""The calls that reach NVIDIA's driver, seen by a stand-in for it. No GPU is needed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fixtures import installed

FOLDER = Path(__file__).parent / "driver"


@pytest.mark.skipif(not installed("nvidia"), reason="needs NVIDIA's header and NVRTC, from pip")
def test_the_driver_refuses_nothing_and_sees_each_scenario(tmp_path):
    header = next(
        file
        for root in installed("nvidia").__path__
        for file in Path(root).glob("*/include/cuda.h")
    )
    build = ["cc", "-shared", "-fPIC", "-Werror", f"-I{header.parent}", FOLDER / "libcuda.c"]
    subprocess.run([*build, "-o", tmp_path / "libcuda.so.1"], check=True)
    variables = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    finished = subprocess.run(
        [sys.executable, FOLDER / "scenarios.py"], env=variables, capture_output=True, text=True
    )
    assert (finished.returncode, finished.stderr) == (0, ""), finished.stdout
