"""What Latite needs of a library of arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .promotion import FULL, HALVES

Axes = tuple[int, ...]
_PLAIN = (list, tuple, int, float, complex)
TYPE_NAMES = {name: name for name in (*FULL, *HALVES, "int32")}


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
