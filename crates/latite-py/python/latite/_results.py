"""The tuples that `numpy.linalg` returns, for any kind of array."""

from typing import Generic, NamedTuple, TypeVar

__all__ = ["EigResult", "EighResult", "QRResult", "SVDResult", "SlogdetResult"]

A = TypeVar("A")


class EigResult(NamedTuple, Generic[A]):
    """The named tuple that `eig` returns.

    Attributes
    ----------
    eigenvalues : (..., n) array
        The complex eigenvalues, in no particular order.
    eigenvectors : (..., n, n) array
        A right eigenvector of unit length in each column.

    Examples
    --------
    >>> latite.eig([[2.0]]).eigenvalues
    array([2.+0.j])
    """

    eigenvalues: A
    eigenvectors: A


class EighResult(NamedTuple, Generic[A]):
    """The named tuple that `eigh` returns.

    Attributes
    ----------
    eigenvalues : (..., n) array
        The real eigenvalues, in ascending order.
    eigenvectors : (..., n, n) array
        The orthonormal eigenvectors, one in each column.

    Examples
    --------
    >>> latite.eigh(np.diag([3.0, 1.0])).eigenvalues
    array([1., 3.])
    """

    eigenvalues: A
    eigenvectors: A


class QRResult(NamedTuple, Generic[A]):
    """The named tuple that `qr` returns.

    Attributes
    ----------
    Q : (..., m, k) array
        The factor with orthonormal columns.
    R : (..., k, n) array
        The upper triangular factor.

    Examples
    --------
    >>> latite.qr(np.ones((5, 2))).R.shape
    (2, 2)
    """

    Q: A
    R: A


class SlogdetResult(NamedTuple, Generic[A]):
    """The named tuple that `slogdet` returns.

    Attributes
    ----------
    sign : (...) array
        The determinant over its modulus, or 0 for a singular matrix.
    logabsdet : (...) array
        The natural logarithm of the modulus, or -inf for a singular matrix.

    Examples
    --------
    >>> print(latite.slogdet([[-1.0]]).sign)
    -1.0
    """

    sign: A
    logabsdet: A


class SVDResult(NamedTuple, Generic[A]):
    """The named tuple that `svd` returns.

    Attributes
    ----------
    U : (..., m, m) or (..., m, k) array
        The left singular vectors, one in each column. Here k is min(m, n).
    S : (..., k) array
        The singular values, in descending order.
    Vh : (..., n, n) or (..., k, n) array
        The conjugates of the right singular vectors, one in each row.

    Examples
    --------
    >>> latite.svd(np.diag([1.0, -3.0])).S
    array([3., 1.])
    """

    U: A
    S: A
    Vh: A
