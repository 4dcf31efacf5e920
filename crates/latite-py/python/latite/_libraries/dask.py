"""Dask's arrays. Each task takes one chunk of the batch, and calls Latite where that chunk is."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import dask.array as da
import numpy as np

from .. import _devices
from .._errors import LinAlgError, failure
from . import run
from .base import Library


@dataclass(frozen=True)
class _Task:
    routine: str
    options: object
    check: bool
    #: The device that was in use when the graph was built.
    chosen: str | None
    #: The last axes of each operand, which a task has whole.
    core_ranks: tuple[int, ...]
    #: The shapes of one matrix's results.
    result_shapes: tuple[tuple[int, ...], ...]

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        """Takes a chunk of each operand, and then A's indices along each axis of its batch."""
        chunks, indices = arguments[: len(self.core_ranks)], arguments[len(self.core_ranks) :]
        try:
            with self._device():
                results = run(self.routine, self.options, chunks, self.check)
        except LinAlgError as error:
            if error.index is None or error.status is None:
                raise
            index = [int(along[own]) for along, own in zip(indices, error.index, strict=True)]
            raise failure(self.routine, index, error.status) from None
        batch = _common_batch(chunks, self.core_ranks)
        return tuple(map(_repeated, results, (batch + own for own in self.result_shapes)))

    def _device(self) -> AbstractContextManager[None]:
        name = self.chosen
        if name is None and "distributed" in sys.modules:
            with suppress(ValueError):  # The task runs on no worker.
                name = _devices.of_workers.get(sys.modules["distributed"].get_worker().address)
        return nullcontext() if name is None else _devices.using(name)


def _repeated(result: Any, shape: tuple[int, ...]) -> Any:
    return result if result.shape == shape else np.broadcast_to(result, shape).copy()


def _common_batch(arrays: Sequence[Any], core_ranks: Sequence[int]) -> tuple[int, ...]:
    cores = zip(arrays, core_ranks, strict=True)
    return np.broadcast_shapes(*(array.shape[: array.ndim - rank] for array, rank in cores))


def _rehearse(
    routine: str, options: object, arrays: Sequence[Any], core_ranks: Sequence[int], check: bool
) -> list[tuple[tuple[int, ...], np.dtype[Any]]]:
    """The shapes and types of one matrix's results. An empty batch finds them, and any mistake."""
    samples = []
    for place, (array, rank) in enumerate(zip(arrays, core_ranks, strict=True)):
        is_batch = rank == 2 or place == 2
        samples.append(np.zeros((0,) * is_batch + array.shape[array.ndim - rank :], array.dtype))
    with _devices.using("cpu"):
        results = run(routine, options, samples, check)
    return [(result.shape[max(core_ranks) == 2 :], result.dtype) for result in results]


class Dask(Library):
    rank = 2

    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, da.Array | type(like._meta))

    def convert(self, value: Any, like: Any) -> Any:
        return da.asarray(value)

    def run(
        self, routine: str, options: object, operands: Sequence[Any], check: bool
    ) -> tuple[Any, ...]:
        if any(np.isnan(extent) for array in operands for extent in array.shape):
            raise ValueError("the sizes of the chunks are unknown: call compute_chunk_sizes()")
        # A third operand is a column of pivots or taus.
        ranks = tuple(min(own.ndim, most) for own, most in zip(operands, (2, 2, 1), strict=False))
        shapes, dtypes = zip(*_rehearse(routine, options, operands, ranks, check), strict=True)
        batch = tuple(f"batch {axis}" for axis in range(len(_common_batch(operands, ranks))))

        arguments: list[Any] = []
        for place, (array, rank) in enumerate(zip(operands, ranks, strict=True)):
            leading = array.ndim - rank
            whole = array.rechunk(dict.fromkeys(range(leading, array.ndim), -1))
            core = tuple(f"operand {place}, axis {axis}" for axis in range(rank))
            arguments += [whole, batch[len(batch) - leading :] + core]
        a, axes_of_a = arguments[:2]
        for chunks, axis in list(zip(a.chunks, axes_of_a, strict=True))[: a.ndim - ranks[0]]:
            arguments += [da.arange(sum(chunks), chunks=(chunks,)), (axis,)]

        task = _Task(routine, options, check, _devices.chosen.get(), ranks, shapes)
        meta = np.empty((0,) * len(batch), object)
        packed = da.blockwise(task, batch, *arguments, concatenate=True, meta=meta, token=routine)

        def unpacked(place: int) -> Any:
            core = {f"axis {axis}": extent for axis, extent in enumerate(shapes[place])}
            axes = (*batch, *core)
            # A cast from a complex sample would warn, though it is empty.
            meta = da.utils.meta_from_array(a._meta.real, len(axes), dtypes[place])
            return da.blockwise(itemgetter(place), axes, packed, batch, new_axes=core, meta=meta)

        return tuple(map(unpacked, range(len(shapes))))


DASK = Dask()
