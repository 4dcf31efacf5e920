"""The primitive that stands for Latite's calls under JAX's transforms."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice, repeat
from string import ascii_letters
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import config, core, dispatch
from jax._src.custom_partitioning_sharding_rule import (
    sdy_sharding_rule_to_mlir,
    str_to_sdy_sharding_rule,
)
from jax._src.interpreters import batching
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import ad, mlir
from jax.sharding import PartitionSpec

from ... import _devices, _native
from ..._derivatives import COMPOSITES, RULES, Algebra
from ..base import Results
from ..signatures import (
    SIGNATURES,
    Operand,
    Options,
    Signature,
    in_core,
    options_as_text,
    options_from_text,
)
from ..transforms import inferred, mapped

TARGET = "latite"
for _platform in ("cpu", "CUDA"):
    jax.ffi.register_ffi_target(TARGET, _native.xla_handler(_platform == "CUDA"), _platform)
jax.ffi.register_ffi_target_as_batch_partitionable(TARGET)

# Its parameters are the routine, the options as text, `check` as False or None, and the device for
# arrays of the host.
_call_p = Primitive("latite")
_call_p.multiple_results = True
_call_p.def_impl(partial(dispatch.apply_primitive, _call_p))


def bind(
    routine: str,
    options: Options,
    arrays: Sequence[Any],
    check: bool | None,
    device: str | None = None,
) -> Results:
    """Makes a call on matrices that have their working types. It raises for no failure."""
    # Under `shard_map`, all operands must vary along the same axes of the mesh.
    varying = [jax.typeof(own).manual_axis_type.varying for own in arrays]
    lacking = [tuple(frozenset().union(*varying) - own) for own in varying]
    pairs = zip(arrays, lacking, strict=True)
    arrays = [jax.lax.pcast(own, axes, to="varying") if axes else own for own, axes in pairs]
    device = (_devices.chosen.get() or "") if device is None else device
    text = options_as_text(options)
    return tuple(_call_p.bind(*arrays, routine=routine, options=text, check=check, device=device))


def _batch_specs(routine: str, avals: Sequence[Any]) -> list[tuple[Any, ...]]:
    """How each operand's batch is sharded, where the mesh's axes are explicit."""
    specs = []
    for operand, aval in zip(SIGNATURES[routine].inputs, avals, strict=True):
        spec, split = tuple(aval.sharding.spec), aval.ndim - operand.max_ndim
        if any(spec[split:]):
            raise ValueError(f"only the batch of {operand.name} may be sharded, and it has {spec}")
        specs.append(spec[:split])
    return specs


def _abstract(*avals: Any, routine: str, options: str, check: bool | None, device: str) -> Any:
    given, like = options_from_text(options), avals[0]
    outputs = inferred(routine, given, [own.shape for own in avals], like.dtype.name, check)
    specs = _batch_specs(routine, avals)
    rank = max(map(len, specs))
    padded = ((None,) * (rank - len(own)) + own for own in specs)
    common = tuple(next(filter(None, axis), None) for axis in zip(*padded, strict=True))
    sharding = max((own.sharding for own in avals), key=lambda own: not own.mesh.empty)

    results, signature = [], Signature(routine, given)
    for output, (shape, dtype) in zip(signature.outputs(check), outputs, strict=True):
        batch = specs[0] if output.follows_first else common
        placed = sharding.update(spec=PartitionSpec(*batch, *[None] * output.max_ndim))
        results.append(
            like.update(shape=shape, dtype=jnp.dtype(dtype), weak_type=False, sharding=placed)
        )
    return results


_call_p.def_abstract_eval(_abstract)


def _lower(
    ctx: Any, *values: Any, routine: str, options: str, check: bool | None, device: str
) -> Any:
    name, operands = in_core(routine, values)
    ctx = ctx.replace(avals_in=in_core(routine, ctx.avals_in)[1])
    signature = Signature(name, options_from_text(options))
    attributes = _partitioning(ctx, signature.inputs + signature.outputs(check))
    lowering = jax.ffi.ffi_lowering(TARGET, extra_attributes=attributes)
    return lowering(ctx, *operands, routine=name, options=options, device=device)


def _partitioning(ctx: Any, operands: Sequence[Operand]) -> dict[str, Any] | None:
    """The attributes that give each device its own part of a batch, which all must share."""
    avals, count = [*ctx.avals_in, *ctx.avals_out], len(ctx.avals_in)
    pairs = zip(operands, avals, strict=True)
    batch, *others = {aval.shape[: aval.ndim - own.max_ndim] for own, aval in pairs}
    if others or not batch or not all(core.is_constant_shape(own.shape) for own in avals):
        return None
    attributes = {
        "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(len(batch))})
    }
    if config.use_shardy_partitioner.value:
        # No two axes of the matrices are split alike, so each has a letter of its own.
        letters = iter(ascii_letters)
        terms = [" ".join(["...", *islice(letters, own.max_ndim)]) for own in operands]
        rule = str_to_sdy_sharding_rule(f"{', '.join(terms[:count])} -> {', '.join(terms[count:])}")
        types: list[Any] = [
            ir.RankedTensorType.get(own.shape, mlir.dtype_to_ir_type(own.dtype)) for own in avals
        ]
        attributes["sdy.sharding_rule"] = sdy_sharding_rule_to_mlir(
            rule, types[:count], types[count:]
        )
    return attributes


for _platform in ("cpu", "cuda"):
    mlir.register_lowering(_call_p, _lower, platform=_platform)


def _map(_: Any, arrays: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> Any:
    if all(axis is None for axis in axes):
        results = _call_p.bind(*arrays, **parameters)
        return results, [None] * len(results)
    signature = Signature(parameters["routine"], options_from_text(parameters["options"]))
    return mapped(
        jnp,
        signature,
        parameters["check"],
        arrays,
        axes,
        lambda own: _call_p.bind(*own, **parameters),
    )


batching.fancy_primitive_batchers[_call_p] = _map


class _Arrays(Algebra):
    xp = jnp

    def __init__(self, device: str) -> None:
        self.device = device

    def run(
        self, routine: str, options: Options, operands: Sequence[Any], check: bool | None
    ) -> Results:
        dtype = jnp.promote_types(operands[0].dtype, operands[-1].dtype)
        inexact = [jnp.issubdtype(own.dtype, jnp.inexact) for own in operands]
        arrays = [
            own.astype(dtype) if cast else own for own, cast in zip(operands, inexact, strict=True)
        ]
        return bind(routine, options, arrays, check, self.device)

    def is_sharded(self, a: Any) -> bool:
        return any(jax.typeof(a).sharding.spec)

    def constant(self, a: Any) -> Any:
        return jax.lax.stop_gradient(a)

    def eye(self, rows: int, cols: int, like: Any) -> Any:
        return jnp.eye(rows, cols, dtype=like.dtype)

    def arange(self, start: int, stop: int, like: Any) -> Any:
        return jnp.arange(start, stop, dtype=like.dtype)


def _zero(primal: Any) -> Any:
    return ad.Zero(jax.typeof(primal).to_tangent_aval())


def _jvp(
    primals: Sequence[Any],
    tangents: Sequence[Any],
    *,
    routine: str,
    options: str,
    check: bool | None,
    device: str,
) -> Any:
    ops, given = _Arrays(device), options_from_text(options)
    known = [None if type(own) is ad.Zero else own for own in tangents]
    if routine in COMPOSITES:
        places = [place for place, own in enumerate(known) if own is not None]

        def composite(*varied: Any) -> Results:
            operands = dict(enumerate(primals)) | dict(zip(places, varied, strict=True))
            return tuple(COMPOSITES[routine](ops, check, *operands.values(), **given))

        varied, directions = ([own[place] for place in places] for own in (primals, known))
        outputs, pushed = jax.jvp(composite, varied, directions)
    else:
        outputs = _call_p.bind(
            *primals, routine=routine, options=options, check=check, device=device
        )
        results = outputs[: len(Signature(routine, given).results)]
        shapes = [own.shape for own in primals]
        pushed = RULES[routine](ops, routine, given, shapes, primals, results).push(*known)
    return outputs, list(map(_tangent, outputs, chain(pushed, repeat(None))))


def _tangent(primal: Any, pushed: Any) -> Any:
    if pushed is None or not jnp.issubdtype(primal.dtype, jnp.inexact):
        return _zero(primal)
    return jnp.broadcast_to(pushed, primal.shape)


def _transpose(
    cotangents: Sequence[Any],
    *operands: Any,
    routine: str,
    options: str,
    check: bool | None,
    device: str,
) -> Any:
    """JAX's transpose is the conjugate of a rule's adjoint."""
    wanted = [ad.is_undefined_primal(own) for own in operands]
    if type(cotangents[0]) is ad.Zero:
        return [None] * len(operands)
    shapes = [
        (own.aval if lacks else own).shape for own, lacks in zip(operands, wanted, strict=True)
    ]
    known = [None if lacks else own for own, lacks in zip(operands, wanted, strict=True)]
    rule: Any = RULES[routine](
        _Arrays(device), routine, options_from_text(options), shapes, known, ()
    )
    pulled = rule.pull(wanted, jnp.conj(cotangents[0]))
    return [
        _summed(own, shape).conj() if lacks else None
        for own, shape, lacks in zip(pulled, shapes, wanted, strict=True)
    ]


def _summed(array: Any, shape: Sequence[int]) -> Any:
    """The sum over the axes along which an array of this shape was broadcast."""
    array = array.sum(tuple(range(array.ndim - len(shape))))
    spread = (axis for axis, extent in enumerate(shape) if extent != array.shape[axis])
    return array.sum(tuple(spread), keepdims=True)


ad.primitive_jvps[_call_p] = _jvp
ad.primitive_transposes[_call_p] = _transpose
