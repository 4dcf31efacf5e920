"""Which of a framework's calls Latite takes, and the count of those that it took and declined."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from .._errors import LinAlgError

_T = TypeVar("_T")
#: The types that the factorizations take.
FACTORED_TYPES = ("float32", "float64", "complex64", "complex128")
#: The calls so far, by the framework's name for them and the reason for declining, or None.
COUNTS: Counter[tuple[str, str | None]] = Counter()


class DeclinedError(Exception):
    """The call goes to the framework, for the reason that the message gives."""


def forced_device() -> str | None:
    """The device on which Latite takes every call that it can, if one is named."""
    return os.environ.get("LATITE_DEVICE") or None


def require(condition: object, reason: str = "its arguments do not agree") -> None:
    if not condition:
        raise DeclinedError(reason)


def attempt(name: str, work: Callable[..., _T], *arguments: Any, **options: Any) -> _T | None:
    """Gives the result of `work`, or None if the call must go to the framework.

    A call that fails goes there too, so that the exception or the NaN is the framework's own.
    """
    try:
        result = work(*arguments, **options)
    except DeclinedError as error:
        reason = str(error)
    except LinAlgError as error:
        reason = "a matrix failed" if error.index is not None else "its arguments do not agree"
    except (ValueError, TypeError, IndexError, BufferError):
        reason = "its arguments do not agree"
    except MemoryError:
        reason = "Latite lacked memory"
    except RuntimeError as error:
        reason = "the device failed"
        if not any(own == reason for _, own in COUNTS):
            warnings.warn(f"Latite leaves {name} to its framework: {error}", stacklevel=3)
    else:
        COUNTS[name, None] += 1
        return result
    COUNTS[name, reason] += 1
    return None


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def summary() -> str:
    """A line for each kind of call."""
    taken = sum(count for (_, reason), count in COUNTS.items() if reason is None)
    lines = [f"latite: took {taken} of {COUNTS.total()} calls"]
    width = max((len(name) for name, _ in COUNTS), default=0)
    for (name, reason), count in sorted(
        COUNTS.items(), key=lambda own: (own[0][0], own[0][1] or "")
    ):
        lines.append(f"{count:>9}  {name:<{width}}  {f'declined: {reason}' if reason else 'taken'}")
    if any(name.startswith("jax") for name, _ in COUNTS):
        lines.append("JAX's calls are counted as they are compiled, and not as they run.")
    return "\n".join(lines)
