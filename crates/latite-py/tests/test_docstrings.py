"""The examples in the docstrings and in `docs/python.md`, and what each docstring must cover."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import latite
from fixtures import installed

PAGE = Path(__file__).parents[3] / "docs" / "python.md"
PUBLIC = {name: getattr(latite, name) for name in latite.__all__}


def assert_examples_hold(name, text):
    names = {"latite": latite, "np": np}
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_of_each_public_name_holds(name, tmp_path, monkeypatch):
    if "distributed" in PUBLIC[name].__doc__ and not installed("distributed"):
        pytest.skip("needs Dask")
    monkeypatch.setenv("LATITE_HOME", str(tmp_path))
    assert_examples_hold(name, PUBLIC[name].__doc__)


def test_the_examples_of_the_package_and_of_its_page_hold():
    assert_examples_hold("latite", latite.__doc__)
    assert_examples_hold(PAGE.name, PAGE.read_text().replace("```", ""))


def test_the_tutorial_runs():
    blocks = re.findall(r"```python\n(.*?)```", PAGE.with_stem("tutorial").read_text(), re.DOTALL)
    names = {}
    exec("".join(blocks), names)
    assert names["statuses"].shape == (10_000,)


@pytest.mark.parametrize("name", [name for name, own in PUBLIC.items() if inspect.isfunction(own)])
def test_each_parameter_is_described(name):
    section = re.search(r"Parameters\n-+\n(.*?)\n\n", inspect.getdoc(PUBLIC[name]), re.DOTALL)
    headings = re.findall(r"^[^\s:][^:\n]*", section[1] if section else "", re.MULTILINE)
    described = re.findall(r"\w+", " ".join(headings))
    assert described == list(inspect.signature(PUBLIC[name]).parameters)


@pytest.mark.parametrize("name", PUBLIC)
def test_each_heading_is_one_that_numpydoc_knows(name):
    headings = set(re.findall(r"^(.+)\n-+$", inspect.getdoc(PUBLIC[name]), re.MULTILINE))
    assert headings <= {"Attributes", "Examples", "Parameters", "Raises", "Returns"}
