"""Functions with a derivative, on any library's arrays. None depends on a basis that is free."""

import numpy as np

import latite


def adjoint(a):
    return a.conj().mT


def spectral(values, vectors):
    return values, (vectors * (values**3)[..., None, :]) @ adjoint(vectors), abs(vectors) ** 2


def singular(u, values, vh):
    steps = values.shape[-1]
    rests = (
        u[..., steps:] @ adjoint(u[..., steps:]),
        adjoint(vh[..., steps:, :]) @ vh[..., steps:, :],
    )
    return values, u[..., :steps] @ vh[..., :steps, :], abs(u[..., :steps]) ** 2, *rests


def general(values, vectors):
    """The order of the values is free too."""
    return (values**2).sum(-1), (abs(vectors) ** 2 * values[..., None, :] ** 2).sum(-1)


def both_sides(values, left, right):
    return (*general(values, left), *general(values, right))


def stable_projector(a, output):
    """The subspace of the least eigenvalue does not depend on a basis."""
    t, z, _ = latite.schur(a / 6, output, sort="iuc")
    return z[..., :1] @ adjoint(z[..., :1]), t[..., 0, 0]


def with_a_pair(a):
    """A real matrix whose Schur form has a block of order 2."""
    return a.real + 4 * a.real[..., [1, 0, 2], :] * (a.real[..., :1] - a.real[..., 1:2]) / 5


def with_real_diagonal(a):
    """A Cholesky factor has one."""
    return a - (a - a.conj()) / 2 * (abs(a) > 3)


#: Each takes a matrix and a right-hand side.
SYSTEMS = {
    "solve": latite.solve,
    "unchecked solve": lambda a, b: latite.solve(a, b, check=False)[0],
    "matmul": latite.matmul,
    "lower cho_solve": lambda a, b: latite.cho_solve((with_real_diagonal(a), True), b),
    "upper cho_solve": lambda a, b: latite.cho_solve(latite.cho_factor(a), b),
    "upper triangle": latite.solve_triangular,
    "unit adjoint": lambda a, b: latite.solve_triangular(a, b, "C", True, True),
    "transposed triangle": lambda a, b: latite.solve_triangular(a, b, "T", check=False)[0],
    **{
        f"lu_solve {trans}": lambda a, b, trans=trans: latite.lu_solve(
            latite.lu_factor(a[..., [1, 2, 0], :]), b, trans
        )
        for trans in "NTC"
    },
}
#: Each takes a square matrix.
SQUARES = {
    "inv": latite.inv,
    "det": latite.det,
    "slogdet": lambda a: tuple(latite.slogdet(a)),
    "unchecked slogdet": lambda a: latite.slogdet(adjoint(a), check=False)[0].logabsdet,
    "cholesky": latite.cholesky,
    "upper cholesky": lambda a: latite.cholesky(a, upper=True, check=False)[0],
    "eigh": lambda a: spectral(*latite.eigh(a)),
    "upper eigvalsh": lambda a: latite.eigvalsh(a, "U"),
    "generalized eigh": lambda a: spectral(*latite.eigh(a * a, b=a.mT)),
    "upper generalized eigvalsh": lambda a: latite.eigvalsh(a * a, "U", b=a.mT),
    "eig": lambda a: general(*latite.eig(a)),
    "eigvals": lambda a: (latite.eigvals(a) ** 3).sum(-1),
    "left eig": lambda a: both_sides(*latite.eig(a, left=True)),
    "sorted schur": lambda a: stable_projector(a, "real"),
    "complex schur": lambda a: stable_projector(a, "complex"),
    "real schur": lambda a: tuple(own**2 for own in latite.schur(with_a_pair(a))),
    "hessenberg": lambda a: latite.hessenberg(a, calc_q=True),
    "expm": lambda a: latite.expm(a / 4),
    "expm_frechet": lambda a: latite.expm_frechet(a / 4, a.mT),
    "sqrtm": latite.sqrtm,
    "logm": latite.logm,
    "sylvester": lambda a: latite.solve_sylvester(a, a[..., :2, :2], a[..., :, 1:]),
    "lyapunov": lambda a: latite.solve_continuous_lyapunov(a, a * a),
    "hermitian_power": lambda a: latite.hermitian_power(a, -0.25, "U", shift=0.5),
    "hermitian svd": lambda a: singular(*latite.svd(a, hermitian=True))[:3],
    "hermitian pinv": lambda a: latite.pinv(a, hermitian=True),
    "matrix_power": lambda a: latite.matrix_power(a, -3),
    "cond": lambda a: (latite.cond(a), latite.cond(a, "fro")),
}
#: Each takes a matrix of any shape.
OBLONGS = {
    "lu_factor": lambda a: latite.lu_factor(a[..., [1, 0, *range(2, a.shape[-2])], :])[0],
    "qr": lambda a: tuple(latite.qr(a)),
    "q alone": lambda a: latite.qr(a).Q,
    "r alone": lambda a: latite.qr(a, "r", check=False)[0],
    "complete qr": lambda a: tuple(latite.qr(a, "complete")),
    "qr_factor": latite.qr_factor,
    "svd": lambda a: singular(*latite.svd(a)),
    "thin svd": lambda a: singular(*latite.svd(a, False))[:3],
    "left vectors": lambda a: abs(latite.svd(a, False).U) ** 2,
    "right vectors": lambda a: abs(latite.svd(a, False).Vh) ** 2,
    "polar": latite.polar,
    "left polar": lambda a: latite.polar(a, "left"),
    "svdvals": latite.svdvals,
    "nuclear norm": lambda a: latite.matrix_norm(a, ord="nuc"),
    "pinv": latite.pinv,
    "truncated pinv": lambda a: latite.pinv(a, rtol=0.9),
    "pinv of rank 1": lambda a: latite.pinv(a[..., :, :1] * a[..., :1, :]),
}
#: Each takes a matrix of any shape and a right-hand side.
FITS = {
    "lstsq": lambda a, b: tuple(latite.lstsq(a, b, check=False)[0][at] for at in (0, 1, 3)),
    "truncated lstsq": lambda a, b: latite.lstsq(a, b, 0.9, check=False)[0][:2],
    "lstsq of rank 1": lambda a, b: latite.lstsq(a[..., :, :1] * a[..., :1, :], b)[0],
}


def cases():
    """Each function's name, itself, and the shapes of its operands."""
    batches = [((), (3, 2)), ((2,), (3,)), ((1,), (2, 3, 1)), ((2, 1), (2, 3, 1))]
    for name, function in SYSTEMS.items():
        yield name, function, [((*batch, 3, 3), b) for batch, b in batches]
    yield "few right-hand sides", SYSTEMS["lower cho_solve"], [((5, 5), (5,)), ((5, 5), (2, 5, 1))]
    vectors = [((3,), (3,)), ((3,), (2, 3, 4)), ((2, 4, 3), (3, 2))]
    yield "vectors", latite.matmul, vectors
    for name, function in SQUARES.items():
        yield name, function, [((2, 1, 3, 3),), ((3, 3),)]
    for name, function in OBLONGS.items():
        yield name, function, [((2, 4, 2),), ((2, 3),), ((3, 3),)]
    for name, function in FITS.items():
        yield name, function, [((4, 2), (2, 4, 1)), ((2, 2, 3), (2,))]
    tall = [((2, 4, 2), (4,)), ((3, 3), (2, 3, 1))]
    yield "qr_solve", lambda a, b: latite.qr_solve(latite.qr_factor(a), b), tall


CASES = {name: rest for name, *rest in cases()}


def operand(random, shape, dtype):
    """Values whose matrices are regular, and have singular values that are well apart."""
    values = random.random(shape) + (1j * random.random(shape) if "complex" in dtype else 0)
    if len(shape) > 1:
        values += np.eye(*shape[-2:]) * (4 + 3 * np.arange(shape[-1]))
    return values


def _spectral_losses():
    """Each case's name, its loss, a matrix, the loss's gradient there, and a relative tolerance."""
    random = np.random.default_rng(1)
    order = 300
    q, weights = (
        np.linalg.qr(random.normal(size=(order, order))).Q,
        random.normal(size=(order, order)),
    )

    def weighted(a):
        return (a * (a.new_tensor(weights) if hasattr(a, "new_tensor") else weights)).sum()

    def polar(a):
        u, _, vh = latite.svd(a)
        return weighted(u @ vh)

    yield "many equal singular values", polar, q, q @ (q.T @ weights - weights.T @ q) / 2, 1e-12

    def projector(a):
        vectors = latite.eigh((a + a.mT) / 2).eigenvectors[:, :100]
        return weighted(vectors @ vectors.mT)

    lower, upper = q[:, :100] @ q[:, :100].T, q[:, 100:] @ q[:, 100:].T
    across = lower @ (weights + weights.T) @ upper
    yield "many equal eigenvalues", projector, lower + 2 * upper, -(across + across.T) / 2, 1e-12

    def inverse_root(a):
        return weighted(latite.hermitian_power((a + a.mT) / 2, -0.5))

    yield "a power at equal values", inverse_root, 4 * q @ q.T, -(weights + weights.T) / 32, 1e-12

    near = np.float32(np.linalg.qr(q[:3, :3]).Q)
    near += np.float32(1e-6 * weights[:3, :3])
    corner = np.outer([1, 0, 0], [0, 1, 0])
    exact = near @ (near.T @ corner - corner.T @ near) / 2
    yield "polar near a rotation", lambda a: latite.polar(a)[0][0, 1], near, exact, 1e-4

    def shifted_root(a):
        return latite.hermitian_power(a, 0.5, shift=2.0**-20)[1, 1]

    yield (
        "a power of rounding",
        shifted_root,
        np.diag(np.float32([1e3, -1e-5])),
        np.diag([0, 512]),
        1e-4,
    )
    tiny = np.float32(1e-6 * np.array([[-1, 0.5], [-0.5, -1]]))
    yield "a tiny logarithm", lambda a: latite.logm(a).trace(), tiny, np.linalg.inv(tiny).T, 1e-4

    def turn(decompose, place):
        def loss(a):
            vectors = decompose((a + a.mT) / 2)
            return (vectors[0, place] * vectors[1, place]).real

        return loss

    graded, exact = np.diag(np.float32([1, 2, 1e9])), np.zeros((3, 3))
    exact[0, 1] = exact[1, 0] = -0.5
    yield "graded eigh", turn(lambda a: latite.eigh(a)[1], 0), graded, exact, 1e-5
    yield "graded svd", turn(lambda a: latite.svd(a).U, 2), graded, exact, 1e-5

    # Eight epsilons apart, these count as equal unless the loss tells their vectors apart.
    close = np.diag([1, 1 + 2**-49, 5])
    yield "close eigh", turn(lambda a: latite.eigh(a)[1], 0), close, exact * 2**49, 1e-9


SPECTRAL_LOSSES = {name: rest for name, *rest in _spectral_losses()}
