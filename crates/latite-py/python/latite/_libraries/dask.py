"""Dask's arrays. Each task takes one chunk of the batch, and calls Latite where that chunk is."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import dask.array as da
import numpy as np

from .. import _devices, _native
from .._errors import LinAlgError, renumbered
from .base import Library, Results
from .kinds import leader
from .signatures import SIGNATURES, WORKING_TYPES, Check, Options


@dataclass(frozen=True)
class _Task:
    routine: str
    options: Options
    check: Check
    #: The device that was in use when the graph was built.
    chosen: str | None
    #: How many last axes of each operand make up one matrix. A task has those whole.
    core_ranks: tuple[int, ...]
    #: The shapes of one matrix's results.
    result_shapes: tuple[tuple[int, ...], ...]

    def __call__(self, *arguments: Any) -> Results:
        """Takes a chunk of each operand, and then A's indices along each axis of its batch."""
        chunks, indices = arguments[: len(self.core_ranks)], arguments[len(self.core_ranks) :]
        library, like = leader(chunks)
        chunks = tuple(library.adopt(chunk, like) for chunk in chunks)
        try:
            with self._device():
                results = library.run(self.routine, self.options, chunks, self.check)
        except LinAlgError as error:
            if error.index is None:
                raise
            index = [int(along[own]) for along, own in zip(indices, error.index, strict=True)]
            raise renumbered(error, index) from None
        cores = zip(chunks, self.core_ranks, strict=True)
        batch = np.broadcast_shapes(*(own.shape[: own.ndim - rank] for own, rank in cores))
        return tuple(map(_repeated, results, (batch + own for own in self.result_shapes)))

    def _device(self) -> AbstractContextManager[None]:
        name = self.chosen
        if name is None and "distributed" in sys.modules:
            with suppress(ValueError):  # The task runs on no worker.
                name = _devices.of_workers.get(sys.modules["distributed"].get_worker().address)
        return nullcontext() if name is None else _devices.using(name)


def _repeated(result: Any, shape: tuple[int, ...]) -> Any:
    return result if result.shape == shape else np.broadcast_to(result, shape).copy()


class Dask(Library):
    rank = 2
    stacks_lists = True

    def run_lists(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        raise TypeError("Latite takes no Dask arrays in or beside a list: call it for each matrix")

    def has_values(self, array: Any) -> bool:
        return False

    def namespace(self, like: Any) -> Any:
        return da

    def type_name(self, array: Any) -> str:
        return str(array.dtype.name)

    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, da.Array | type(like._meta))

    def convert(self, value: Any, like: Any) -> Any:
        return da.asarray(value)

    def run(self, routine: str, options: Options, operands: Sequence[Any], check: Check) -> Results:
        if any(np.isnan(extent) for array in operands for extent in array.shape):
            raise ValueError("the sizes of the chunks are unknown: call compute_chunk_sizes()")
        given = tuple(map(self.type_name, operands))
        dtype = WORKING_TYPES[routine, given, "float64"][0]
        extents, cores = _native.infer(routine, options, [own.shape for own in operands], dtype)
        if check and SIGNATURES[routine].has_statuses:
            cores.pop()
        ranks = tuple(len(shape) for shape, _ in cores[: len(operands)])
        shapes, dtypes = zip(
            *((tuple(own), name) for own, name in cores[len(ranks) :]), strict=True
        )
        batch = tuple(f"batch {axis}" for axis in range(len(extents)))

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
            meta = da.utils.meta_from_array(a._meta.real, len(axes), np.dtype(dtypes[place]))
            return da.blockwise(itemgetter(place), axes, packed, batch, new_axes=core, meta=meta)

        return tuple(map(unpacked, range(len(shapes))))


DASK = Dask()
