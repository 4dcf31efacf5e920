"""How an operation states its derivative."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from .algebra import ADJOINT, PLAIN, TRANSPOSE, Algebra, Array, total


@dataclass
class Rule(ABC):
    """The derivative of one call, whose operands are all matrices and not vectors.

    A rule may also define `pull(wanted, *gradients)`, which takes a gradient for each result and
    gives one for each operand that is wanted. That is the adjoint of `push` under Re⟨a, b⟩, and
    may keep axes along which the operand was broadcast. Without it, the framework transposes
    `push`. An operation that `push` applies to a tangent must have it.
    """

    #: The places of the operands that the rule reads. The others may be None.
    reads: ClassVar[tuple[int, ...]] = ()
    reads_results: ClassVar[bool] = True
    #: Whether `pull` is more accurate than the transpose of `push`. It then reads only the results.
    must_pull: ClassVar[bool] = False

    ops: Algebra
    routine: str
    options: Mapping[str, Any]
    shapes: Sequence[Sequence[int]]
    operands: Sequence[Array]
    results: Sequence[Array]

    @abstractmethod
    def push(self, *tangents: Array) -> Iterator[Array]:
        """Gives each result's tangent in turn, so that later ones need not be computed."""


#: Takes an algebra, `check`, the operands and the options. Gives what the operation would.
Composite = Callable[..., Sequence[Array]]
RULES: dict[str, type[Rule]] = {}
#: What runs in the place of an operation whenever that is being differentiated.
COMPOSITES: dict[str, Composite] = {}
_R = TypeVar("_R", bound=type[Rule])


def rule_of(*routines: str) -> Callable[[_R], _R]:
    def register(rule: _R) -> _R:
        RULES.update(dict.fromkeys(routines, rule))
        return rule

    return register


def composite(function: Composite) -> Composite:
    """Makes a function the differentiable form of the operation whose name it has."""
    COMPOSITES[function.__name__] = function
    return function


class System(Rule):
    """A solve x = A⁻¹·b. The first operand gives A, and the last is b."""

    @abstractmethod
    def times(self, tangent: Array, x: Array, is_adjoint: bool) -> Array:
        """dA·x or dAᴴ·x, for this tangent of the first operand."""

    @abstractmethod
    def gather(self, left: Array, right: Array) -> Array:
        """The gradient of the first operand, when that of A is left·rightᴴ."""

    def push(self, *tangents: Array) -> Iterator[Array]:
        change = None
        if tangents[0] is not None:
            x = self._mirrored(self.results[0])
            change = -self._mirrored(self.times(tangents[0], x, self._trans != PLAIN))
        yield self._solve(total(tangents[-1], change), self._trans)

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        is_plain, of_a = self._trans == PLAIN, None
        y = self._solve(self._mirrored(gradient), ADJOINT if is_plain else PLAIN)
        if wanted[0]:
            x = self._mirrored(self.results[0])
            of_a = self.gather(-y, x) if is_plain else self.gather(x, -y)
        return of_a, *[None] * (len(wanted) - 2), self._mirrored(y)

    @property
    def _trans(self) -> int:
        return int(self.options.get("trans") or PLAIN)

    def _mirrored(self, a: Array) -> Array:
        """A transposed system is the conjugate of the adjoint one."""
        return a.conj() if self._trans == TRANSPOSE else a

    def _solve(self, b: Array, trans: int) -> Array:
        options = {**self.options, "trans": trans}
        return self.ops.call(self.routine, *self.operands[:-1], b, **options)
