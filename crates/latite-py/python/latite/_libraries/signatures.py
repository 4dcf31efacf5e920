"""What the native module says of each operation, and the types that it therefore computes in.

Types go by NumPy's names, and the rule of promotion is one for all libraries.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from .. import _native

Options = Mapping[str, float | None]
#: A call waits and raises with True, gives statuses with False, and does neither with None.
Check = bool | None
_T = TypeVar("_T")

INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
FLOATS = ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
#: Integer operands of 64 bits are clipped to these, so that no pivot wraps into its range.
INT32_LIMITS = (-1, 2**31 - 1)
#: A power of two that no value of each type exceeds in size.
INTEGER_BOUNDS = {"bool": 1} | {name: 2 ** int(name.partition("int")[2]) for name in INTEGERS}


#: The operations that only derivatives use: each is another of the core, with the number of its
#: first operands that just stand for what the rest hold, and that the core does not get.
ALIASES = {
    "solve_with_lu": ("lu_solve", 1),
    "inv_with_lu": ("lu_inv", 1),
    "det_with_lu": ("lu_det", 1),
    "slogdet_with_lu": ("lu_slogdet", 1),
    "thin_qr": ("qr", 0),
}


def in_core(routine: str, operands: Sequence[_T]) -> tuple[str, Sequence[_T]]:
    """The name and the operands that the core gets."""
    name, skipped = ALIASES.get(routine, (routine, 0))
    return name, operands[skipped:]


def options_as_text(options: Options) -> str:
    """The options as a compiled program stores them: `trans=2 upper=1`."""
    given = sorted((name, float(own)) for name, own in options.items() if own is not None)
    return " ".join(f"{name}={value!r}".removesuffix(".0") for name, value in given)


def options_from_text(text: str) -> Options:
    return {name: float(value) for name, value in (own.split("=") for own in text.split())}


class Operand(NamedTuple):
    name: str
    is_integer: bool
    #: Whether it has the first operand's batch, and not that to which all broadcast.
    follows_first: bool
    #: The fewest axes of one matrix. That is one under the most if a vector may stand for it.
    min_ndim: int
    #: A name for each of the most: "m", "n", "k", "l", or "" for any other extent.
    axes: list[str]

    @property
    def max_ndim(self) -> int:
        return len(self.axes)


class Signature:
    """An operation's inputs and results. Only the results depend on its options."""

    def __init__(self, routine: str, options: Options) -> None:
        name, skipped = ALIASES.get(routine, (routine, 0))
        inputs, results, types, self.has_statuses = _native.describe(name, options)
        first, *others = (Operand(*own) for own in inputs)
        self.inputs = [first._replace(follows_first=True)] * (skipped + 1) + others
        self.routine, self.results = routine, [Operand(*own) for own in results]
        self._types = [name for name in FLOATS if name in types]

    def outputs(self, check: Check) -> list[Operand]:
        """The results, and then any statuses that the call gives."""
        has_statuses = self.has_statuses and check is False
        return self.results + [Operand("info", True, True, 0, [])] * has_statuses

    def working_types(self, given: Iterable[Iterable[str]], usual: str) -> tuple[str, ...]:
        """The type that each input is brought to, from the types of the arrays that make it up.

        As in `numpy.linalg`, a matrix of integers counts as `usual`.
        """
        inexact = set()
        for operand, names in zip(self.inputs, given, strict=True):
            for name in names:
                if operand.is_integer:
                    if name not in INTEGERS:
                        raise TypeError(f"{operand.name} are integers, not {name}")
                elif name in INTEGER_BOUNDS or name in self._types:
                    inexact.add(usual if name in INTEGER_BOUNDS else name)
                else:
                    *others, last = ["integers", *self._types]
                    taken = f"{', '.join(others)} and {last}"
                    raise TypeError(f"{self.routine} takes {taken}, not {name}")
        common = _common(inexact)
        return tuple("int32" if operand.is_integer else common for operand in self.inputs)


def _common(types: set[str]) -> str:
    if len(types) == 1:
        return types.pop()
    is_double = bool(types & {"float64", "complex128"})
    if types & {"complex64", "complex128"}:
        return "complex128" if is_double else "complex64"
    return "float64" if is_double else "float32"


# This cache is a dictionary because `torch.compile` would warn of `functools.cache`.
class _WorkingTypes(dict[tuple[str, tuple[str, ...], str], tuple[str, ...]]):
    def __missing__(self, key: tuple[str, tuple[str, ...], str]) -> tuple[str, ...]:
        routine, given, usual = key
        return self.setdefault(key, SIGNATURES[routine].working_types(zip(given), usual))


#: Each operation without its options.
SIGNATURES = {name: Signature(name, {}) for name in (*_native.routines(), *ALIASES)}
#: `Signature.working_types` for one array in each input, by routine, given types and usual type.
WORKING_TYPES = _WorkingTypes()
