"""The primitive that stands for Latite's calls under JAX's transforms."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from string import ascii_letters
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import config, core, dispatch
from jax._src.custom_partitioning_sharding_rule import (
    sdy_sharding_rule_to_mlir,
    str_to_sdy_sharding_rule,
)
from jax._src.interpreters import batching
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import mlir
from jax.sharding import PartitionSpec

from ... import _devices, _native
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

# Its parameters are the routine, the options as text, `check`, and the device for arrays of the
# host.
call_p = Primitive("latite")
call_p.multiple_results = True


@contextmanager
def lenient() -> Iterator[None]:
    """A program's strict modes are for its own arithmetic, and not for ours."""
    with jax.numpy_dtype_promotion("standard"), jax.numpy_rank_promotion("allow"):
        yield


def bind(
    routine: str,
    options: Options,
    arrays: Sequence[Any],
    check: bool | None,
    device: str | None = None,
) -> Results:
    """Makes a call on matrices that have their working types.

    A checked call raises if its values are known. In compiled code it gives NaN for a matrix that
    fails, or −1 in a result of integers.
    """
    # Under `shard_map`, all operands must vary along the same axes of the mesh.
    varying = [jax.typeof(own).manual_axis_type.varying for own in arrays]
    lacking = [tuple(frozenset().union(*varying) - own) for own in varying]
    pairs = zip(arrays, lacking, strict=True)
    arrays = [jax.lax.pcast(own, axes, to="varying") if axes else own for own, axes in pairs]
    device = (_devices.chosen.get() or "") if device is None else device
    text = options_as_text(options)
    check = check if SIGNATURES[routine].has_statuses else None
    return tuple(call_p.bind(*arrays, routine=routine, options=text, check=check, device=device))


def _evaluate(*arrays: Any, check: bool | None, **parameters: Any) -> Any:
    if not check or not all(own.is_fully_addressable for own in map(jnp.asarray, arrays)):
        return dispatch.apply_primitive(call_p, *arrays, check=check, **parameters)
    *results, on_device = dispatch.apply_primitive(call_p, *arrays, check=False, **parameters)
    statuses, (routine, _) = np.asarray(on_device), in_core(parameters["routine"], arrays)
    for index in np.argwhere(statuses)[:1].tolist():
        _native.raise_failure(routine, index, int(statuses[tuple(index)]))
    return results


call_p.def_impl(_evaluate)


def _blanked(*arrays: Any, **parameters: Any) -> list[Any]:
    *results, statuses = call_p.bind(*arrays, check=False, **parameters)
    outputs = Signature(parameters["routine"], options_from_text(parameters["options"])).results
    return [
        jnp.where(
            (statuses != 0)[(..., *[None] * output.max_ndim)],
            -1 if output.is_integer else jnp.nan,
            result,
        )
        for result, output in zip(results, outputs, strict=True)
    ]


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


call_p.def_abstract_eval(_abstract)


def _lower(
    ctx: Any, *values: Any, routine: str, options: str, check: bool | None, device: str
) -> Any:
    if check:
        lowering = mlir.lower_fun(_blanked, multiple_results=True)
        with lenient():
            return lowering(ctx, *values, routine=routine, options=options, device=device)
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
    mlir.register_lowering(call_p, _lower, platform=_platform)


def _map(_: Any, arrays: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> Any:
    if all(axis is None for axis in axes):
        results = call_p.bind(*arrays, **parameters)
        return results, [None] * len(results)
    signature = Signature(parameters["routine"], options_from_text(parameters["options"]))
    return mapped(
        jnp,
        signature,
        parameters["check"],
        arrays,
        axes,
        lambda own: call_p.bind(*own, **parameters),
    )


batching.fancy_primitive_batchers[call_p] = _map
