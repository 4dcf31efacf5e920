"""The types that a routine computes in, by NumPy's names. The rule is one for all libraries."""

from collections.abc import Sequence

#: The routines whose last operand is LU's pivots.
WITH_PIVOTS = ("lu_solve", "lu_inv", "lu_slogdet")
INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
HALVES = ("float16", "bfloat16")
FULL = ("float32", "float64", "complex64", "complex128")
#: Pivots of 64 bits are clipped to these, so that none wraps into its range on the way to 32.
PIVOT_LIMITS = (-1, 2**31 - 1)
#: A power of two that no value of each type exceeds in size.
INTEGER_BOUNDS = {"bool": 1} | {name: 2 ** int(name.partition("int")[2]) for name in INTEGERS}


def working_types(routine: str, types: Sequence[str], usual: str = "float64") -> list[str]:
    """The type that each operand is brought to. As in `numpy.linalg`, integers count as `usual`."""
    if routine in WITH_PIVOTS:
        if types[-1] not in INTEGERS:
            raise TypeError(f"pivots are integers, not {types[-1]}")
        return [*working_types(routine.removeprefix("lu_"), types[:-1], usual), "int32"]
    inexact = [usual if own in INTEGER_BOUNDS else own for own in types]
    *others, last = taken = HALVES + FULL if routine == "matmul" else FULL
    for own in inexact:
        if own not in taken:
            raise TypeError(f"{routine} takes integers, {', '.join(others)} and {last}, not {own}")
    return [_common(set(inexact))] * len(types)


def _common(types: set[str]) -> str:
    if len(types) == 1:
        return types.pop()
    is_double = bool(types & {"float64", "complex128"})
    if types & {"complex64", "complex128"}:
        return "complex128" if is_double else "complex64"
    return "float64" if is_double else "float32"
