"""SciPy's keywords that only trade safety for speed. Latite needs neither, and accepts them."""

from collections.abc import Mapping
from typing import TypedDict


class Hints(TypedDict, total=False):
    overwrite_a: bool
    overwrite_b: bool
    check_finite: bool


def accept(hints: Mapping[str, object]) -> None:
    for name in hints:
        if name not in Hints.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
