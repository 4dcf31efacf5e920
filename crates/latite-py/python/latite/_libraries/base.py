"""What Latite needs of a library of arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .promotion import FULL, HALVES, INTEGER_BOUNDS

Axes = tuple[int, ...]
_PLAIN = (list, tuple, int, float, complex)
TYPE_NAMES = {name: name for name in (*FULL, *HALVES, "int32")}
_SIGNIFICANT_BITS = {"float32": 24, "float64": 53}


class Hooks(NamedTuple):
    """What the native module calls back."""

    #: Makes a result from its shape, the strides that store it by rows, and one of `types`.
    empty: Callable[[Axes, Axes, Any], Any]
    #: The current stream for an array on a card, if the library tells it.
    stream: Callable[[Any], int | None] = lambda _: None
    types: Mapping[str, Any] = TYPE_NAMES


class Library(ABC):
    #: Among mixed operands, the library of the highest rank takes the others in.
    rank = 1

    def adopt(self, value: Any, like: Any) -> Any:
        """`value` as an array beside `like`. No array is moved between libraries in silence."""
        if isinstance(value, _PLAIN) or self.accepts(value, like):
            return self.convert(value, like)
        kinds = " and ".join(
            f"{type(own).__module__}.{type(own).__name__}" for own in (like, value)
        )
        raise TypeError(f"the arrays are of two libraries: {kinds}")

    def require_exact_product(
        self, arrays: Sequence[Any], given: Sequence[str], working: str = "float64"
    ) -> None:
        """Refuses a product of integers that might be rounded. The arrays are in the working type.

        Every sum is exact, in any order, if the sum of its terms' sizes is. The values are read,
        which waits for a card, only if the given types leave that open.
        """
        (a, b), bounds = arrays, [INTEGER_BOUNDS.get(name) for name in given]
        if not (bounds[0] and bounds[1] and a.ndim) or 0 in (*a.shape, *b.shape):
            return
        bits, terms = _SIGNIFICANT_BITS[working], a.shape[-1]
        if terms * bounds[0] * bounds[1] <= 2**bits:
            return
        sizes = abs(a), abs(b)
        if terms * self.largest(sizes[0]) * self.largest(sizes[1]) < 2**bits:
            return
        if self.largest(self.run("matmul", None, sizes, False)[0]) >= 2**bits:
            raise ValueError(
                f"matmul computes integers in {working}, which would round these, as their sums "
                f"reach 2**{bits}: to allow that, convert them to {working} first"
            )

    def largest(self, array: Any) -> int:
        """The greatest element of an array of whole numbers."""
        return int(array.max())

    @abstractmethod
    def accepts(self, array: Any, like: Any) -> bool:
        """Whether the library's own functions would take this array."""

    @abstractmethod
    def convert(self, value: Any, like: Any) -> Any:
        """An array of the library is returned as it is."""

    @abstractmethod
    def run(
        self, routine: str, options: object, operands: Sequence[Any], check: bool
    ) -> tuple[Any, ...]:
        """Brings the operands to one type, and calls the native module."""
