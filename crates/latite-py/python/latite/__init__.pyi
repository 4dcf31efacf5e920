from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, Unpack, overload

from numpy.typing import NDArray
from typing_extensions import TypeVar

from ._devices import assign_devices, devices, release_memory, using
from ._errors import LinAlgError
from ._hints import Hints
from ._results import EighResult, EigResult, QRResult, SlogdetResult, SVDResult
from ._tuning import tune

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "assign_devices",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "det",
    "devices",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "pinv",
    "qr",
    "qr_factor",
    "qr_solve",
    "release_memory",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "tune",
    "using",
]
__version__: str

class _Array(Protocol):
    @property
    def ndim(self) -> int: ...

# Results are the operands' kind of array, and NumPy's for lists.
_A = TypeVar("_A", bound=_Array, default=NDArray[Any])
_Like: TypeAlias = _A | Sequence[Any]
_Trans: TypeAlias = Literal[0, 1, 2, "N", "T", "C"]
_Uplo: TypeAlias = Literal["L", "U", "l", "u"]

def matmul(x1: _Like[_A], x2: _Like[_A], /) -> _A: ...
@overload
def solve(
    a: _Like[_A], b: _Like[_A], *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> _A: ...
@overload
def solve(
    a: _Like[_A], b: _Like[_A], *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[_A, _A]: ...
@overload
def inv(a: _Like[_A], *, check: Literal[True] = True, **hints: Unpack[Hints]) -> _A: ...
@overload
def inv(a: _Like[_A], *, check: Literal[False], **hints: Unpack[Hints]) -> tuple[_A, _A]: ...
@overload
def det(a: _Like[_A], *, check: Literal[True] = True, **hints: Unpack[Hints]) -> _A: ...
@overload
def det(a: _Like[_A], *, check: Literal[False], **hints: Unpack[Hints]) -> tuple[_A, _A]: ...
@overload
def slogdet(a: _Like[_A], *, check: Literal[True] = True) -> SlogdetResult[_A]: ...
@overload
def slogdet(a: _Like[_A], *, check: Literal[False]) -> tuple[SlogdetResult[_A], _A]: ...
@overload
def cholesky(
    a: _Like[_A], /, *, upper: bool = False, check: Literal[True] = True, **hints: Unpack[Hints]
) -> _A: ...
@overload
def cholesky(
    a: _Like[_A], /, *, upper: bool = False, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[_A, _A]: ...
@overload
def qr(
    a: _Like[_A],
    mode: Literal["reduced", "complete"] = "reduced",
    *,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> QRResult[_A]: ...
@overload
def qr(
    a: _Like[_A],
    mode: Literal["reduced", "complete"] = "reduced",
    *,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[QRResult[_A], _A]: ...
@overload
def qr(
    a: _Like[_A], mode: Literal["r"], *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> _A: ...
@overload
def qr(
    a: _Like[_A], mode: Literal["r"], *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[_A, _A]: ...
@overload
def qr(
    a: _Like[_A], mode: Literal["raw"], *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> tuple[_A, _A]: ...
@overload
def qr(
    a: _Like[_A], mode: Literal["raw"], *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[tuple[_A, _A], _A]: ...
@overload
def lstsq(
    a: _Like[_A],
    b: _Like[_A],
    rcond: float | None = None,
    *,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> tuple[_A, _A, _A, _A]: ...
@overload
def lstsq(
    a: _Like[_A],
    b: _Like[_A],
    rcond: float | None = None,
    *,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[tuple[_A, _A, _A, _A], _A]: ...
@overload
def pinv(
    a: _Like[_A],
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> _A: ...
@overload
def pinv(
    a: _Like[_A],
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[_A, _A]: ...
@overload
def eigh(
    a: _Like[_A], UPLO: _Uplo = "L", *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> EighResult[_A]: ...
@overload
def eigh(
    a: _Like[_A], UPLO: _Uplo = "L", *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[EighResult[_A], _A]: ...
@overload
def eigvalsh(
    a: _Like[_A], UPLO: _Uplo = "L", *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> _A: ...
@overload
def eigvalsh(
    a: _Like[_A], UPLO: _Uplo = "L", *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[_A, _A]: ...
@overload
def eig(
    a: _Like[_A], *, balance: bool = True, check: Literal[True] = True, **hints: Unpack[Hints]
) -> EigResult[_A]: ...
@overload
def eig(
    a: _Like[_A], *, balance: bool = True, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[EigResult[_A], _A]: ...
@overload
def eigvals(
    a: _Like[_A], *, balance: bool = True, check: Literal[True] = True, **hints: Unpack[Hints]
) -> _A: ...
@overload
def eigvals(
    a: _Like[_A], *, balance: bool = True, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[_A, _A]: ...
@overload
def svd(
    a: _Like[_A],
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    *,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> SVDResult[_A]: ...
@overload
def svd(
    a: _Like[_A],
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    *,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[SVDResult[_A], _A]: ...
@overload
def svd(
    a: _Like[_A],
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> _A: ...
@overload
def svd(
    a: _Like[_A],
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[_A, _A]: ...
@overload
def svdvals(x: _Like[_A], /, *, check: Literal[True] = True, **hints: Unpack[Hints]) -> _A: ...
@overload
def svdvals(x: _Like[_A], /, *, check: Literal[False], **hints: Unpack[Hints]) -> tuple[_A, _A]: ...
@overload
def lu_factor(
    a: _Like[_A],
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> tuple[_A, _A]: ...
@overload
def lu_factor(
    a: _Like[_A], overwrite_a: bool = False, check_finite: bool = True, *, check: Literal[False]
) -> tuple[tuple[_A, _A], _A]: ...
@overload
def lu_solve(
    lu_and_piv: tuple[_A, _A],
    b: _Like[_A],
    trans: _Trans = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> _A: ...
@overload
def lu_solve(
    lu_and_piv: tuple[_A, _A],
    b: _Like[_A],
    trans: _Trans = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[_A, _A]: ...
@overload
def cho_factor(
    a: _Like[_A],
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> tuple[_A, bool]: ...
@overload
def cho_factor(
    a: _Like[_A],
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[tuple[_A, bool], _A]: ...
@overload
def cho_solve(
    c_and_lower: tuple[_A, bool],
    b: _Like[_A],
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> _A: ...
@overload
def cho_solve(
    c_and_lower: tuple[_A, bool],
    b: _Like[_A],
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[_A, _A]: ...
@overload
def qr_factor(a: _Like[_A], *, check: Literal[True] = True) -> tuple[_A, _A]: ...
@overload
def qr_factor(a: _Like[_A], *, check: Literal[False]) -> tuple[tuple[_A, _A], _A]: ...
@overload
def qr_solve(qr_and_taus: tuple[_A, _A], b: _Like[_A], *, check: Literal[True] = True) -> _A: ...
@overload
def qr_solve(
    qr_and_taus: tuple[_A, _A], b: _Like[_A], *, check: Literal[False]
) -> tuple[_A, _A]: ...
@overload
def solve_triangular(
    a: _Like[_A],
    b: _Like[_A],
    trans: _Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> _A: ...
@overload
def solve_triangular(
    a: _Like[_A],
    b: _Like[_A],
    trans: _Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[_A, _A]: ...
