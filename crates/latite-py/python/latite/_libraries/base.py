"""What Latite needs of a library of arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from .signatures import FLOATS, INTEGER_BOUNDS, SIGNATURES, WORKING_TYPES, Check, Options

Axes = tuple[int, ...]
#: An operation's results, and without `check` then its statuses.
Results = tuple[Any, ...]
PLAIN = (list, tuple, int, float, complex)
TYPE_NAMES = {name: name for name in (*FLOATS, "int32")}
_SIGNIFICANT_BITS = {"float32": 24, "float64": 53}


class Hooks(NamedTuple):
    """What the native module calls back."""

    #: Makes a result from its shape, its strides and one of `types`.
    empty: Callable[[Axes, Axes, Any], Any]
    #: Gives the current stream for an array on a card, if the library tells it.
    stream: Callable[[Any], int | None] = lambda _: None
    types: Mapping[str, Any] = TYPE_NAMES
    #: Bit i says that result i is stored by columns, and not by rows.
    by_columns: int = 0
    #: Whether Latite keeps the inputs until the card has read them.
    holds_inputs: bool = True
    #: The addresses of C functions that allocate and free scratch, in the driver's place.
    allocator: tuple[int, int] | None = None


def members(operand: Any) -> list[Any]:
    """The arrays that make up an operand, which is a list of them or just one."""
    return operand if isinstance(operand, list) else [operand]


def each(function: Callable[..., Any], operand: Any, *arguments: Any) -> Any:
    """Applies a function to an array, or to each array of a list."""
    if isinstance(operand, list):
        return [function(array, *arguments) for array in operand]
    return function(operand, *arguments)


def by_matrix(operands: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """The operands of each problem in a call with lists. A single array serves them all."""
    return zip(*(own if isinstance(own, list) else repeat(own) for own in operands), strict=False)


class Library(ABC):
    """A library of arrays, such as NumPy or Dask."""

    #: Among mixed operands, the library of the highest rank takes the others in.
    rank = 1
    #: Whether a list of its matrices that have one shape is an array, as `numpy.asarray` has it.
    stacks_lists = False

    def adopt(self, value: Any, like: Any) -> Any:
        """`value` as an array beside `like`. No array is moved between libraries in silence."""
        if isinstance(value, PLAIN) or self.accepts(value, like):
            return self.convert(value, like)
        kinds = " and ".join(
            f"{type(own).__module__}.{type(own).__name__}" for own in (like, value)
        )
        raise TypeError(f"the arrays are of two libraries: {kinds}")

    def has_values(self, array: Any) -> bool:
        """Whether the array can be read now, and is not lazy or being traced."""
        return True

    @abstractmethod
    def namespace(self, like: Any) -> Any:
        """The module that has the library's own functions."""

    @abstractmethod
    def type_name(self, array: Any) -> str:
        """NumPy's name for the array's type."""

    def usual_type(self, like: Any) -> str:
        """The type in which matrices of integers are computed."""
        return "float64"

    def converted(self, array: Any, dtype: str) -> Any:
        """The array's values in the type of this name."""
        return array if array.dtype == dtype else array.astype(dtype)

    @abstractmethod
    def accepts(self, array: Any, like: Any) -> bool:
        """Whether the library's own functions would take this array."""

    @abstractmethod
    def convert(self, value: Any, like: Any) -> Any:
        """`value` as an array of the library, which it may be already."""

    @abstractmethod
    def run(self, routine: str, options: Options, operands: Sequence[Any], check: Check) -> Results:
        """Runs an operation on arrays of the library."""

    @abstractmethod
    def run_lists(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        """Like `run`, for operands of which some are lists of matrices, all of one length."""


class Eager(Library):
    """A library whose arrays have memory. They are brought to one type, and passed by DLPack."""

    def run(self, routine: str, options: Options, operands: Sequence[Any], check: Check) -> Results:
        given, usual = tuple(map(self.type_name, operands)), self.usual_type(operands[0])
        working = WORKING_TYPES[routine, given, usual]
        arrays = list(map(self.cast, operands, working))
        if given != working:
            self._require_exact_product(routine, arrays, given, usual)
        return self.call(routine, options, arrays, check)

    def run_lists(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        given = [each(self.type_name, operand) for operand in operands]
        usual = self.usual_type(members(operands[0])[0])
        working = SIGNATURES[routine].working_types([set(members(own)) for own in given], usual)
        operands = list(map(each, repeat(self.cast_member), operands, working))
        if not INTEGER_BOUNDS.keys().isdisjoint(members(given[0])):
            for arrays, names in zip(by_matrix(operands), by_matrix(given), strict=True):
                self._require_exact_product(routine, arrays, names, usual)
        return self.call(routine, options, operands, check)

    def _require_exact_product(
        self, routine: str, arrays: Sequence[Any], given: Sequence[str], working: str
    ) -> None:
        """Refuses a product of integers that might be rounded, since NumPy's is exact.

        Every sum is exact, in any order, if the sum of its terms' sizes is. The values are read,
        which waits for a card, only if the given types leave that open.
        """
        if routine != "matmul":
            return
        (a, b), bounds = arrays, [INTEGER_BOUNDS.get(name) for name in given]
        if not (bounds[0] and bounds[1] and a.ndim) or 0 in (*a.shape, *b.shape):
            return
        bits, terms = _SIGNIFICANT_BITS[working], a.shape[-1]
        if terms * bounds[0] * bounds[1] <= 2**bits:
            return
        if not (self.has_values(a) and self.has_values(b)):
            raise ValueError(
                f"matmul computes integers in {working}, and cannot tell of traced ones whether "
                f"that would round them: convert them to {working} first"
            )
        sizes = abs(a), abs(b)
        if terms * self.largest(sizes[0]) * self.largest(sizes[1]) < 2**bits:
            return
        if self.largest(self.run(routine, {}, sizes, False)[0]) >= 2**bits:
            raise ValueError(
                f"matmul computes integers in {working}, which would round these, as their sums "
                f"reach 2**{bits}: to allow that, convert them to {working} first"
            )

    def largest(self, array: Any) -> int:
        """The greatest element of an array of whole numbers."""
        return int(array.max())

    def cast_member(self, array: Any, dtype: str) -> Any:
        """Like `cast`, for an array in a call with lists."""
        return self.cast(array, dtype)

    @abstractmethod
    def cast(self, array: Any, dtype: str) -> Any:
        """The array in this type, and in memory that DLPack can describe."""

    @abstractmethod
    def call(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        """Runs the operation on arrays, or lists of them, that have their working types."""
