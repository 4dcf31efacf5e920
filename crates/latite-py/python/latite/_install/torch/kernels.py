"""PyTorch's kernels, in Latite's operations.

Each gives the strides of PyTorch's own, on which compiled code relies. Matrices are stored by
columns unless a comment says otherwise, and pivots count from 1.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..._derivatives.algebra import ADJOINT, PLAIN, TRANSPOSE
from ..._libraries.base import Hooks, Results
from ..._libraries.torch import native
from ..calls import FACTORED_TYPES, require

#: Each kernel by its operator's name, with the names of that operator's arguments.
KERNELS: dict[str, tuple[Callable[..., Any], list[str]]] = {}
#: Whether an operator gives the LU of Aᵀ for a real A that is stored by rows. That changes between
#: releases, and PyTorch's backward passes rely on it.
FACTORS_TRANSPOSE: dict[str, bool] = {}
_TYPES = {native.TYPES[name] for name in FACTORED_TYPES}
_BY_ROWS, _BY_COLUMNS = 0, 0b1111


def _kernel(name: str, arguments: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        KERNELS[name] = function, arguments.split()
        return function

    return register


@cache
def allocator() -> tuple[int, int]:
    """PyTorch's C functions for memory on the current card. With them there is no second cache."""
    library = ctypes.CDLL(torch._C.__file__)
    allocate, free = (
        ctypes.cast(library[f"aoti_torch_cuda_caching_allocator_raw_{name}"], ctypes.c_void_p).value
        for name in ("alloc", "delete")
    )
    return allocate or 0, free or 0


@cache
def _hooks_on_current_card(layouts: int) -> Hooks:
    return _for_kernel(native.ON_CURRENT_CARD, layouts)._replace(allocator=allocator())


def _for_kernel(hooks: Hooks, layouts: int) -> Hooks:
    # PyTorch's allocator reuses an input's memory only in the order of the stream.
    return hooks._replace(by_columns=layouts, holds_inputs=False)


def run(
    routine: str,
    *tensors: Tensor,
    check: bool | None = None,
    layouts: int = _BY_COLUMNS,
    **options: float,
) -> Results:
    """Bit i of `layouts` says that result i is stored by columns."""
    require(tensors[0].dtype in _TYPES, "Latite lacks its type")
    require(all(map(Tensor.numel, tensors)), "it is empty")
    # A kernel gives plain tensors, also for a subclass such as `nn.Parameter`.
    hooks = native.hooks_for(tensors[0], keeps_subclass=False)
    is_usual = hooks is native.ON_CURRENT_CARD
    hooks = _hooks_on_current_card(layouts) if is_usual else _for_kernel(hooks, layouts)
    try:
        return native.compute(routine, options, tensors, check, hooks)
    except torch.OutOfMemoryError as error:
        raise MemoryError from error


def _require_matrices(*tensors: Tensor) -> None:
    require(all(own.ndim >= 2 for own in tensors))


def _is_vector(a: Tensor, b: Tensor) -> bool:
    return b.ndim == 1 or (b.ndim == a.ndim - 1 and b.shape == a.shape[:-1])


def _checked(info: Tensor, check_errors: bool) -> Tensor:
    require(not (check_errors and info.any()), "a matrix failed")
    return info


def _lu_info(statuses: Tensor, check_errors: bool) -> Tensor:
    """A NaN or an infinity is no failure of LAPACK's LU."""
    return _checked(statuses.clamp_min_(0), check_errors)


def _nothing(like: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    return like.new_empty(0, dtype=dtype)


@_kernel("linalg_cholesky_ex", "self upper check_errors")
def _cholesky(a: Tensor, *, upper: bool = False, check_errors: bool = False) -> Results:
    factor, statuses = run("cholesky", a, check=False, upper=upper)
    return factor, _checked(statuses.abs_(), check_errors)


@_kernel("_cholesky_solve_helper", "self A upper")
def _cholesky_solve(b: Tensor, factor: Tensor, upper: bool) -> Tensor:
    _require_matrices(b)
    x: Tensor = run("cho_solve", factor, b, upper=upper)[0]
    return x


@_kernel("cholesky_inverse", "self upper")
def _cholesky_inverse(factor: Tensor, upper: bool = False) -> Tensor:
    # PyTorch raises for a singular factor only on the host.
    require(factor.is_cuda or factor.diagonal(0, -2, -1).all(), "a matrix failed")
    inverse: Tensor = run("cho_inv", factor, upper=upper)[0]
    return inverse


@_kernel("linalg_solve_triangular", "self B upper left unitriangular")
def _solve_triangular(
    a: Tensor, b: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    _require_matrices(a, b)
    # The result is stored by rows if a whole batch of A is the adjoint of such matrices.
    is_by_rows = (
        a.is_conj()
        and a.mT.is_contiguous()
        and a.shape[:-2].numel() == prod(np.broadcast_shapes(a.shape[:-2], b.shape[:-2]))
    )
    x: Tensor = run(
        "solve_triangular",
        a,
        b if left else b.mT,
        layouts=_BY_ROWS if is_by_rows == left else _BY_COLUMNS,
        upper=upper,
        trans=PLAIN if left else TRANSPOSE,
        unit_diagonal=unitriangular,
    )[0]
    return x if left else x.mT


@_kernel("linalg_lu_factor_ex", "A pivot check_errors")
def _lu_factor(a: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Results:
    require(pivot, "it does not pivot")
    factors, pivots, statuses = run("lu_factor", a, check=False, from_one=True)
    return factors, pivots, _lu_info(statuses, check_errors)


@_kernel("linalg_lu", "A pivot")
def _lu(a: Tensor, *, pivot: bool = True) -> Results:
    require(pivot, "it does not pivot")
    return tuple(torch.lu_unpack(*run("lu_factor", a, from_one=True)))


def _solve_with_lu(factors: Tensor, pivots: Tensor, b: Tensor, left: bool, trans: int) -> Tensor:
    """From the right, the result is the adjoint of a matrix that is stored by columns."""
    if left:
        x: Tensor = run("lu_solve", factors, pivots, b, from_one=True, trans=trans)[0]
        return x
    return _solve_with_lu(factors, pivots, b.mH, True, ADJOINT - trans).mH


@_kernel("linalg_lu_solve", "LU pivots B left adjoint")
def _lu_solve(
    factors: Tensor, pivots: Tensor, b: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    _require_matrices(factors, b)
    if pivots.is_cpu:
        # PyTorch raises for a pivot outside its range only on the host.
        require(((pivots >= 1) & (pivots <= factors.shape[-1])).all())
    return _solve_with_lu(factors, pivots, b, left, ADJOINT if adjoint else PLAIN)


def _factored(name: str, a: Tensor) -> Tensor:
    """The matrix whose LU this operator gives."""
    require(a.ndim >= 2 and a.shape[-2] == a.shape[-1])
    return a.mT if FACTORS_TRANSPOSE[name] and a.is_contiguous() and not a.is_complex() else a


@_kernel("_linalg_solve_ex", "A B left check_errors")
def _solve(a: Tensor, b: Tensor, *, left: bool = True, check_errors: bool = False) -> Results:
    factored, is_vector = _factored("_linalg_solve_ex", a), _is_vector(a, b)
    require(b.ndim and (left or not is_vector))
    factors, pivots, info = _lu_factor(factored, check_errors=check_errors)
    trans = PLAIN if factored is a else ADJOINT
    x = _solve_with_lu(factors, pivots, b[..., None] if is_vector else b, left, trans)
    if is_vector:
        # Vectors are stored as if they were the rows of matrices.
        x = x[..., 0] if x.ndim == 2 else x[..., 0].mT.contiguous().mT
    return x, factors, pivots, info


@_kernel("linalg_inv_ex", "A check_errors")
def _inv(a: Tensor, *, check_errors: bool = False) -> Results:
    inverse, statuses = run("inv", a, check=False)
    return inverse, _lu_info(statuses, check_errors)


@_kernel("_linalg_det", "A")
def _det(a: Tensor) -> Results:
    factors = run("lu_factor", _factored("_linalg_det", a), from_one=True)
    return *run("lu_det", *factors, from_one=True), *factors


@_kernel("_linalg_slogdet", "A")
def _slogdet(a: Tensor) -> Results:
    factors = run("lu_factor", _factored("_linalg_slogdet", a), from_one=True)
    return *run("lu_slogdet", *factors, from_one=True), *factors


@_kernel("linalg_qr", "A mode")
def _qr(a: Tensor, mode: str = "reduced") -> Results:
    require(mode in ("reduced", "complete", "r"))
    if mode == "r":
        return _nothing(a), *run("qr", a, r_only=True)
    return run("qr", a, complete=mode == "complete")


@_kernel("geqrf", "self")
def _geqrf(a: Tensor) -> Results:
    return run("qr_factor", a)


@_kernel("linalg_householder_product", "input tau")
def _householder_product(factors: Tensor, taus: Tensor) -> Tensor:
    require(factors.shape[-2] >= factors.shape[-1])
    q: Tensor = run("qr_q", factors, taus)[0]
    return q


@_kernel("ormqr", "self input2 input3 left transpose")
def _ormqr(
    factors: Tensor, taus: Tensor, x: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    require(x.ndim == factors.ndim and x.shape[:-2] == factors.shape[:-2])
    require(taus.shape[-1] == min(factors.shape[-2:]))
    trans = ADJOINT if transpose == left else PLAIN
    layouts = _BY_COLUMNS if left else _BY_ROWS
    product: Tensor = run(
        "qr_multiply", factors, taus, x if left else x.mH, layouts=layouts, trans=trans
    )[0]
    return product if left else product.mH.resolve_conj()


@_kernel("linalg_lstsq", "self b rcond driver")
def _lstsq(
    a: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None
) -> Results:
    require(
        (driver or ("gels" if a.is_cuda else "gelsy")).lower() == "gels", "its driver is not gels"
    )
    (rows, cols), is_vector = a.shape[-2:], _is_vector(a, b)
    require(a.ndim == b.ndim + is_vector)
    b, residuals = b[..., None] if is_vector else b, _nothing(a, a.dtype.to_real())
    if rows >= cols:
        # PyTorch's solution is the top of such an array too.
        x, rest = run("qr_fit", a, b, check=True)[0].split([cols, rows - cols], -2)
        if rows > cols:
            residuals = (rest.abs() if rest.is_complex() else rest).square().sum(-2)
    else:
        factors, taus = run("qr_factor", a.mH)
        r = factors[..., :rows, :]
        (y,) = run("solve_triangular", r, b, check=True, upper=True, trans=ADJOINT)
        (x,) = run("qr_multiply", factors, taus, torch.nn.functional.pad(y, (0, 0, 0, cols - rows)))
    no_rank, no_values = _nothing(a, torch.int64), _nothing(a, a.dtype.to_real())
    return x[..., 0] if is_vector else x, residuals, no_rank, no_values


# PyTorch's spectral kernels have no `info`, so they wait too.
@_kernel("_linalg_eigh", "A UPLO compute_v")
def _eigh(a: Tensor, uplo: str = "L", compute_v: bool = True) -> Results:
    require(uplo in ("L", "U", "l", "u"))
    results = run("eigh" if compute_v else "eigvalsh", a, check=True, upper=uplo in "Uu")
    return results if compute_v else (*results, _nothing(a))


@_kernel("_linalg_svd", "A full_matrices compute_uv driver")
def _svd(
    a: Tensor, full_matrices: bool = False, compute_uv: bool = True, *, driver: str | None = None
) -> Results:
    require(driver is None, "it names an algorithm")
    if not compute_uv:
        return _nothing(a), *run("svdvals", a, check=True), _nothing(a)
    layouts = 0b001 if a.is_cuda else _BY_COLUMNS
    u, values, vh = run("svd", a, check=True, layouts=layouts, full=full_matrices)
    # On a card, Vh is the adjoint view of a V that is stored by columns.
    return u, values, vh.conj_physical_().conj() if a.is_cuda and a.is_complex() else vh


@_kernel("linalg_eig", "self")
def _eig(a: Tensor) -> Results:
    # On a card, the vectors are stored by rows.
    return run("eig", a, check=True, layouts=_BY_ROWS if a.is_cuda else _BY_COLUMNS, balance=True)


@_kernel("_linalg_eigvals", "self")
def _eigvals(a: Tensor) -> Tensor:
    values: Tensor = run("eigvals", a, check=True, balance=True)[0]
    return values


@_kernel("linalg_matrix_exp", "self")
def _matrix_exp(a: Tensor) -> Tensor:
    # The result is stored by rows.
    result: Tensor = run("expm", a, check=True, layouts=_BY_ROWS)[0]
    return result
