"""The types and the options that several routines share."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    class _Array(Protocol):
        @property
        def ndim(self) -> int: ...

    #: Results are the operands' kind of array. A list gives an array or a list, by what it holds.
    A = TypeVar("A", bound=_Array, default=Any)
else:
    from typing import TypeVar

    A = TypeVar("A")

ArrayLike: TypeAlias = A | Sequence[Any]
Trans: TypeAlias = Literal[0, 1, 2, "N", "T", "C"]
_TRANSPOSITIONS: dict[int | str, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


class Hints(TypedDict, total=False):
    """SciPy's keywords that only trade safety for speed. Latite accepts and ignores them."""

    overwrite_a: bool
    overwrite_b: bool
    check_finite: bool


def accept(hints: Mapping[str, object]) -> None:
    """Refuses any keyword that is not one of `Hints`."""
    for name in hints:
        if name not in Hints.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")


def transposition(trans: Trans) -> int:
    """SciPy's `trans` as a number."""
    if trans not in _TRANSPOSITIONS:
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return _TRANSPOSITIONS[trans]


def is_upper(uplo: str) -> bool:
    """Whether NumPy's `UPLO` names the upper triangle."""
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    return uplo in "Uu"
