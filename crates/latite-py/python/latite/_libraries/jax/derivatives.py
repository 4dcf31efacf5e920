"""Gives JAX the derivatives. It finds gradients by transposing the calls that tangents make."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Any

import jax
import jax.numpy as jnp
from jax._src.interpreters import batching
from jax.extend.core import Primitive
from jax.interpreters import ad, mlir

from ..._derivatives import COMPOSITES, RULES, Algebra
from ..base import Results
from ..signatures import Check, Options, Signature, options_from_text
from .primitive import bind, call_p, lenient


class _Arrays(Algebra):
    xp = jnp

    def __init__(self, device: str) -> None:
        self.device = device

    def run(self, routine: str, options: Options, operands: Sequence[Any], check: Check) -> Results:
        dtype = jnp.result_type(*filter(_is_inexact, operands))
        arrays = [own.astype(dtype) if _is_inexact(own) else own for own in operands]
        return bind(routine, options, arrays, check, self.device)

    def is_sharded(self, a: Any) -> bool:
        return any(jax.typeof(a).sharding.spec)

    def constant(self, a: Any) -> Any:
        return jax.lax.stop_gradient(a)

    def eye(self, rows: int, cols: int, like: Any) -> Any:
        return jnp.eye(rows, cols, dtype=like.dtype)

    def arange(self, start: int, stop: int, like: Any) -> Any:
        return jnp.arange(start, stop, dtype=like.dtype)


def _is_inexact(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def _given(tangents: Sequence[Any]) -> list[Any]:
    return [None if type(own) is ad.Zero else own for own in tangents]


def _rule(
    operands: Sequence[Any], results: Sequence[Any], *, routine: str, options: str, device: str
) -> Any:
    """An operand that is being transposed has only its shape."""
    shapes = [(own.aval if ad.is_undefined_primal(own) else own).shape for own in operands]
    known = [None if ad.is_undefined_primal(own) else own for own in operands]
    return RULES[routine](
        _Arrays(device), routine, options_from_text(options), shapes, known, results
    )


def _with_tangents(outputs: Sequence[Any], pushed: Any) -> tuple[Sequence[Any], list[Any]]:
    return outputs, [
        jnp.broadcast_to(tangent, output.shape)
        if tangent is not None and _is_inexact(output)
        else ad.Zero(jax.typeof(output).to_tangent_aval())
        for output, tangent in zip(outputs, chain(pushed, repeat(None)), strict=False)
    ]


def _jvp_through(
    function: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any]
) -> Any:
    """Differentiates a function in those operands that have a tangent."""
    directions = {place: own for place, own in enumerate(_given(tangents)) if own is not None}

    def of_varied(varied: dict[int, Any]) -> Results:
        return tuple(function(*(dict(enumerate(primals)) | varied).values()))

    varied = {place: primals[place] for place in directions}
    return _with_tangents(*jax.jvp(of_varied, (varied,), (directions,)))


@lenient()
def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, check: Check, **call: Any) -> Any:
    routine, options = call["routine"], options_from_text(call["options"])
    if routine in COMPOSITES:
        composite = partial(COMPOSITES[routine], _Arrays(call["device"]), check, **options)
        return _jvp_through(composite, primals, tangents)
    outputs = call_p.bind(*primals, check=check, **call)
    results = outputs[: len(Signature(routine, options).results)]
    if RULES[routine].must_pull:
        return _with_tangents(outputs, _push_p.bind(*tangents, *results, **call))
    return _with_tangents(outputs, _rule(primals, results, **call).push(*_given(tangents)))


@lenient()
def _pull(
    cotangents: Sequence[Any], operands: Sequence[Any], results: Sequence[Any], **call: Any
) -> list[Any]:
    """JAX's transpose is the conjugate of a rule's adjoint."""
    gradients = [own if own is None else jnp.conj(own) for own in _given(cotangents)]
    if all(own is None for own in gradients):
        return [None] * len(operands)
    wanted = [ad.is_undefined_primal(own) for own in operands]
    pulled = _rule(operands, results, **call).pull(wanted, *gradients)
    return [
        _summed(own, operand.aval.shape).conj() if is_wanted else None
        for own, operand, is_wanted in zip(pulled, operands, wanted, strict=True)
    ]


def _summed(array: Any, shape: Sequence[int]) -> Any:
    """The sum over the axes along which an array of this shape was broadcast."""
    array = array.sum(tuple(range(array.ndim - len(shape))))
    spread = (axis for axis, extent in enumerate(shape) if extent != array.shape[axis])
    return array.sum(tuple(spread), keepdims=True)


def _transpose(cotangents: Sequence[Any], *operands: Any, check: Check, **call: Any) -> Any:
    """A call that is linear in an operand has one result."""
    return _pull(cotangents[:1], operands, (), **call)


ad.primitive_jvps[call_p] = _jvp
ad.primitive_transposes[call_p] = _transpose


# This primitive is the whole of a rule's `push`, so that its transpose can be the rule's `pull`. It
# takes the one operand's tangent and the results.
_push_p = Primitive("latite_push")
_push_p.multiple_results = True


@lenient()
def _push(tangent: Any, *results: Any, **call: Any) -> list[Any]:
    return list(_rule([tangent], results, **call).push(tangent))


def _map_push(_: Any, arrays: Sequence[Any], axes: Sequence[int | None], **call: Any) -> Any:
    if all(axis is None for axis in axes):
        return _push_p.bind(*arrays, **call), axes[1:]
    return jax.vmap(partial(_push, **call), tuple(axes))(*arrays), [0] * len(arrays[1:])


def _transpose_push(cotangents: Sequence[Any], tangent: Any, *results: Any, **call: Any) -> Any:
    return *_pull(cotangents, [tangent], results, **call), *[None] * len(results)


_push_p.def_impl(_push)
_push_p.def_abstract_eval(lambda _, *results, **call: results)
mlir.register_lowering(_push_p, mlir.lower_fun(_push, multiple_results=True))
batching.fancy_primitive_batchers[_push_p] = _map_push
ad.primitive_jvps[_push_p] = lambda *pair, **call: _jvp_through(partial(_push, **call), *pair)
ad.primitive_transposes[_push_p] = _transpose_push
