"""What the native module says of each operation, and the types that it therefore computes in.

Types go by NumPy's names, and the rule of promotion is one for all libraries.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .. import _native

Options = Mapping[str, float | None]

INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
FLOATS = ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
#: Integer operands of 64 bits are clipped to these, so that no pivot wraps into its range.
INT32_LIMITS = (-1, 2**31 - 1)
#: A power of two that no value of each type exceeds in size.
INTEGER_BOUNDS = {"bool": 1} | {name: 2 ** int(name.partition("int")[2]) for name in INTEGERS}


class Input(NamedTuple):
    name: str
    is_integer: bool
    #: The fewest and the most axes of one matrix. They differ where a vector may stand for it.
    min_ndim: int
    max_ndim: int


class Signature:
    """An operation's inputs and results. Only the number of results depends on its options."""

    def __init__(self, routine: str, options: Options) -> None:
        inputs, types, self.result_count, self.has_statuses = _native.describe(routine, options)
        self.routine, self.inputs = routine, [Input(*own) for own in inputs]
        self._types = [name for name in FLOATS if name in types]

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


# These caches are dictionaries because `torch.compile` would warn of `functools.cache`.
class _Signatures(dict[str, Signature]):
    def __missing__(self, routine: str) -> Signature:
        return self.setdefault(routine, Signature(routine, {}))


class _WorkingTypes(dict[tuple[str, tuple[str, ...], str], tuple[str, ...]]):
    def __missing__(self, key: tuple[str, tuple[str, ...], str]) -> tuple[str, ...]:
        routine, given, usual = key
        return self.setdefault(key, SIGNATURES[routine].working_types(zip(given), usual))


SIGNATURES = _Signatures()
#: `Signature.working_types` for one array in each input, by routine, given types and usual type.
WORKING_TYPES = _WorkingTypes()
