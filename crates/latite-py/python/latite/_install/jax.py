"""Replaces the lowerings of JAX's linear algebra primitives. Their other rules stay JAX's own."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import jax
from jax._src.interpreters import mlir
from jax._src.lax import linalg

from .._derivatives.algebra import ADJOINT, PLAIN, TRANSPOSE
from .._libraries.jax.primitive import bind
from .calls import FACTORED_TYPES, attempt, require

_LOWERINGS: dict[str, Callable[..., Sequence[Any]]] = {}


def _lowers(function: Callable[..., Sequence[Any]]) -> Callable[..., Sequence[Any]]:
    """Makes a function of arrays the lowering of the primitive whose name it has."""
    _LOWERINGS[function.__name__] = function
    return function


def _run(routine: str, *arrays: Any, **options: float) -> Sequence[Any]:
    return bind(routine, options, arrays, None)


def _run_or_blank(routine: str, a: Any, **options: float) -> Sequence[Any]:
    """JAX gives NaN for a matrix that fails."""
    return bind(routine, options, [a], True)


def _require_usual(a: Any, subset: Any, algorithm: Any) -> None:
    require(subset in (None, (0, min(a.shape[-2:]))), "Latite finds no subset of the values")
    require(algorithm is None or algorithm.name == "DEFAULT", "it names an algorithm")


@_lowers
def cholesky(a: Any) -> Sequence[Any]:
    return _run_or_blank("cholesky", a)


@_lowers
def lu(a: Any) -> Sequence[Any]:
    factors, pivots = _run("lu_factor", a)
    return factors, pivots, linalg.lu_pivots_to_permutation(pivots, a.shape[-2])


@_lowers
def triangular_solve(
    a: Any,
    b: Any,
    *,
    left_side: bool,
    lower: bool,
    transpose_a: bool,
    conjugate_a: bool,
    unit_diagonal: bool,
) -> Sequence[Any]:
    # A solve from the right is the transpose of one from the left.
    is_transposed = transpose_a == left_side
    trans = (ADJOINT if conjugate_a else TRANSPOSE) if is_transposed else PLAIN
    a = a.conj() if conjugate_a and not is_transposed else a
    options = {"upper": not lower, "trans": trans, "unit_diagonal": unit_diagonal}
    (x,) = _run("solve_triangular", a, b if left_side else b.mT, **options)
    return [x if left_side else x.mT]


@_lowers
def geqrf(a: Any) -> Sequence[Any]:
    return _run("qr_factor", a)


@_lowers
def householder_product(a: Any, taus: Any) -> Sequence[Any]:
    return _run("qr_q", a, taus)


@_lowers
def ormqr(a: Any, taus: Any, c: Any, *, left: bool, transpose: bool) -> Sequence[Any]:
    trans = ADJOINT if transpose == left else PLAIN
    (product,) = _run("qr_multiply", a, taus, c if left else c.conj().mT, trans=trans)
    return [product if left else product.conj().mT]


@_lowers
def eigh(
    a: Any, *, lower: bool, sort_eigenvalues: bool, subset_by_index: Any, algorithm: Any
) -> Sequence[Any]:
    _require_usual(a, subset_by_index, algorithm)
    return _run_or_blank("eigh", a, upper=not lower)[::-1]


@_lowers
def svd(
    a: Any, *, full_matrices: bool, compute_uv: bool, subset_by_index: Any, algorithm: Any
) -> Sequence[Any]:
    _require_usual(a, subset_by_index, algorithm)
    if not compute_uv:
        return _run_or_blank("svdvals", a)
    u, values, vh = _run_or_blank("svd", a, full=full_matrices)
    return values, u, vh


@_lowers
def eig(
    a: Any,
    *,
    compute_left_eigenvectors: bool,
    compute_right_eigenvectors: bool,
    implementation: Any,
    enable_eigvec_derivs: bool = False,
) -> Sequence[Any]:
    require(implementation is None, "it names an algorithm")
    routine = "eig" if compute_right_eigenvectors else "eigvals"
    return _run_or_blank(routine, a, balance=True, left=compute_left_eigenvectors)


@_lowers
def hessenberg(a: Any) -> Sequence[Any]:
    return _run_or_blank("hessenberg_factor", a)


@_lowers
def schur(
    a: Any, *, compute_schur_vectors: bool, sort_eig_vals: bool, select_callable: Any
) -> Sequence[Any]:
    require(not sort_eig_vals and select_callable is None, "JAX itself sorts no Schur form")
    return _run_or_blank("schur", a)[: 2 if compute_schur_vectors else 1]


def _lower(name: str, ctx: Any, *values: Any, **parameters: Any) -> Any:
    ours = _LOWERINGS[name]
    unknown = parameters.keys() - inspect.signature(ours).parameters
    require(not unknown, f"Latite does not know its option {min(unknown, default='')}")
    require(ctx.avals_in[0].dtype.name in FACTORED_TYPES, "Latite lacks its type")
    extents = [extent for aval in ctx.avals_in for extent in aval.shape]
    require(all(type(extent) is int for extent in extents), "its shape is symbolic")
    require(all(extents), "it is empty")
    # An exported program would not run where Latite is absent.
    require(not ctx.module_context.lowering_parameters.for_export, "it is being exported")
    return mlir.lower_fun(ours, multiple_results=True)(ctx, *values, **parameters)


def _either(name: str, theirs: Any, ctx: Any, *values: Any, **parameters: Any) -> Any:
    results = attempt(f"jax.{name}", _lower, name, ctx, *values, **parameters)
    if results is None and theirs is None:
        raise NotImplementedError(f"Latite declined this {name}, and JAX has none for the device")
    return theirs.rule(ctx, *values, **parameters) if results is None else results


@contextmanager
def installed(is_forced: bool) -> Iterator[None]:
    with ExitStack() as stack:
        # A program that JAX has compiled already would keep its old lowering.
        stack.callback(jax.clear_caches)
        for platform in ("cuda", "cpu") if is_forced else ("cuda",):
            table = mlir._platform_specific_lowerings[platform]
            for name in _LOWERINGS:
                primitive = getattr(linalg, f"{name}_p")
                entry = table.get(primitive)
                theirs = entry or mlir._lowerings.get(primitive)
                mlir.register_lowering(primitive, partial(_either, name, theirs), platform=platform)
                if entry:
                    stack.callback(table.__setitem__, primitive, entry)
                else:
                    stack.callback(table.pop, primitive)
        jax.clear_caches()
        yield
