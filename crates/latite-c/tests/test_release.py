"""A program that was compiled with the header of release 0.1.0 runs on this library."""

import re
import subprocess

from binding import CRATE, HEADER, LIBRARY

RELEASE = CRATE / "tests/release-0.1.0"


def declarations(header):
    """Each constant, type and function, without comments and line breaks."""
    code = re.sub(r"//.*", "", header)
    constants = re.findall(r"#define \w+ .*", code)
    statements = re.findall(r"(?:[^;{}]|\{[^{}]*\})+;", re.sub(r'#.*|extern "C" \{', "", code))
    return {" ".join(own.split()) for own in constants + statements}


def test_no_declaration_has_changed():
    promised = declarations((RELEASE / "latite.h").read_text())
    assert len(promised) > 150
    assert promised - declarations(HEADER) == set()


def test_its_example_runs(tmp_path):
    program = tmp_path / "solve"
    flags = ["-std=c99", "-Wall", "-Werror", f"-I{RELEASE}", "-o", program]
    subprocess.run(["cc", *flags, RELEASE / "solve.c", LIBRARY.resolve()], check=True)
    printed = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    assert "matrix 0: status 0, x = (4, 3)\nmatrix 1: status 2" in printed
    assert "x[500] = 1" in printed
