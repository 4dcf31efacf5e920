"""Descriptors, bad arguments, long arrays of pointers, and the Krylov solvers."""

import numpy as np
import pytest
from binding import (
    CAN_SIMULATE,
    NONE,
    TYPES,
    address,
    changed,
    describe,
    ffi,
    lib,
    message,
    number,
    open_queue,
)

QUEUE, ONE = open_queue(), lib.latite_real(1)


def test_descriptors_place_the_elements_as_blas_does():
    elements, copy = np.arange(12.0), np.zeros((1, 2, 3))

    def read(matrix):
        result = copy[:, : matrix.rows, : matrix.cols]
        assert lib.latite_copy(QUEUE, matrix, describe(result)) == lib.LATITE_OK
        return result[0].tolist()

    start = (lib.LATITE_F64, address(elements))
    assert read(lib.latite_col_major(*start, 2, 3, 4)) == [[0, 4, 8], [1, 5, 9]]
    assert read(lib.latite_offset(lib.latite_row_major(*start, 2, 3, 4), 1)) == [
        [1, 2, 3],
        [5, 6, 7],
    ]
    assert read(lib.latite_vector(*start, 2, -3)) == [[3], [0]]
    assert lib.latite_queue_handle(QUEUE) == ffi.NULL
    assert lib.latite_queue_synchronize(QUEUE) == lib.latite_queue_release_memory(QUEUE) == 0


def test_rotations_are_found_on_the_host():
    results = ffi.new("latite_number[3]")
    assert lib.latite_rotg(lib.LATITE_F64, number(3), number(-4), results) == lib.LATITE_OK
    assert [own.re for own in results] == pytest.approx([-0.6, 0.8, -5])
    state, matrix = ffi.new("double[]", [2, 3, 4]), ffi.new("double[4]")
    assert lib.latite_rotmg(state, 1, matrix) == lib.LATITE_OK
    assert np.reshape(list(matrix), (2, 2)) @ [4, 1] == pytest.approx([state[2], 0])
    assert state[0] * state[2] ** 2 == pytest.approx(2 * 16 + 3)


def test_a_bad_argument_is_named_and_nothing_is_written():
    square, column, integers = np.ones((2, 3, 3)), np.ones((2, 3, 1)), np.ones((2, 3, 1), "i")
    a, b, pivots = map(describe, (square, column, integers))
    lower, unit = lib.latite_lower(a), lib.latite_unit_diagonal(lib.latite_lower(a))
    for words, routine, *arguments in [
        ("A is missing", lib.latite_getrf, NONE, pivots, NONE),
        ("the pivots are missing", lib.latite_getrs, 0, a, NONE, b),
        ("must be a whole matrix", lib.latite_getrf, lower, pivots, NONE),
        ("must be a triangle", lib.latite_potrf, a, NONE),
        ("unit diagonal", lib.latite_potrf, unit, NONE),
        ("unit diagonal", lib.latite_spmv, ONE, unit, b, ONE, b),
        ("must be a triangle", lib.latite_tbsv, 0, a, b),
        ("must be a whole matrix", lib.latite_gbmv, 0, ONE, lower, 3, 1, b, ONE, b),
        ("of f64, and must be of i32", lib.latite_getrf, a, b, NONE),
        ("the pivots are 2×1, and must be 3×1", lib.latite_getrf, a, changed(pivots, rows=2), NONE),
        ("info is 3×1, and must be 1×1", lib.latite_getrf, a, pivots, pivots),
        ("overlap", lib.latite_getrf, changed(a, row_stride=2), pivots, NONE),
        ("negative", lib.latite_getrf, changed(a, rows=-1), pivots, NONE),
        ("reaches", lib.latite_getrf, changed(a, count=2**40, batch_stride=2**40), pivots, NONE),
        ("no type", lib.latite_getrf, changed(a, type=99), pivots, NONE),
        ("flags", lib.latite_getrf, changed(a, flags=6), pivots, NONE),
        ("non-zero", lib.latite_getrf, changed(a, data=ffi.NULL), pivots, NONE),
        ("no array of pointers", lib.latite_scal, ONE, changed(a, data=ffi.NULL, flags=16)),
        ("i32", lib.latite_getrf, changed(a, type=lib.LATITE_I32), pivots, NONE),
        ("B is 2×1, and must be 3×1", lib.latite_gesv, a, pivots, changed(b, rows=2), NONE),
        ("trans is 3", lib.latite_getrs, 3, a, pivots, b),
        ("must be 3×1", lib.latite_check_factors, a, changed(pivots, rows=2), pivots),
        ("must be real", lib.latite_scal, number(1j), a),
        ("of f32, and must be of f64", lib.latite_axpy, ONE, b, changed(b, type=lib.LATITE_F32)),
        ("the norm is 0", lib.latite_lange, 0, a, ffi.NULL),
        ("null", lib.latite_iamax, b, ffi.NULL),
        ("together or not at all", lib.latite_gesdd, a, b, a, NONE, NONE),
        ("the values are 3×3", lib.latite_syevd, lower, a, NONE, NONE),
        ("X is 3×3", lib.latite_gelsd, a, b, -1, a, NONE, NONE, NONE),
        ("itype is 4", lib.latite_sygst, 4, lower, lower),
    ]:
        assert routine(QUEUE, *arguments) == lib.LATITE_BAD_ARGUMENT, words
        assert words in message()
    assert all((own == 1).all() for own in (square, column, integers))
    halves = changed(a, type=lib.LATITE_F16)
    assert lib.latite_getrf(QUEUE, halves, pivots, NONE) == lib.LATITE_UNSUPPORTED
    assert lib.latite_scal(ffi.NULL, ONE, a) == lib.LATITE_BAD_ARGUMENT
    assert (
        lib.latite_queue_open(b"tpu", queue := ffi.new("latite_queue**")) == lib.LATITE_BAD_ARGUMENT
    )
    assert queue[0] == ffi.NULL


@pytest.mark.parametrize("flags", [0, lib.LATITE_POINTERS])
def test_empty_problems_succeed_without_memory(flags):
    for count, order in [(0, 3), (2, 0)]:
        a = changed(
            lib.latite_col_major(lib.LATITE_F32, ffi.NULL, order, order, 3),
            count=count,
            flags=flags,
        )
        column = changed(a, cols=1)
        for routine, *arguments in [
            (lib.latite_gesv, a, changed(column, type=lib.LATITE_I32), column, NONE),
            (lib.latite_potri, lib.latite_lower(a)),
            (lib.latite_gemm, ONE, a, a, ONE, a),
            (lib.latite_gesdd, a, column, a, a, NONE),
        ]:
            assert routine(QUEUE, *arguments) == lib.LATITE_OK, message()


@pytest.mark.skipif(not CAN_SIMULATE, reason="a release build injects no faults")
def test_an_array_of_pointers_larger_than_the_memory_goes_in_chunks(monkeypatch):
    monkeypatch.setenv("LATITE_SIMULATE", "memory=16000")
    queue, count = open_queue(), 1000
    a = np.arange(1.0, count + 1)[:, None, None] * np.eye(4)
    x, norms, table = (
        np.ones((count, 4, 1)),
        np.zeros(count),
        np.array([own.ctypes.data for own in a[::-1]]),
    )
    batch = lib.latite_pointers(changed(describe(a), data=address(table)), count)
    assert lib.latite_posv(queue, lib.latite_lower(batch), describe(x), NONE) == 0, message()
    assert lib.latite_lange(queue, lib.LATITE_MAX_NORM, batch, address(norms, "double")) == 0
    assert x[:, 3, 0] == pytest.approx(1 / np.arange(count, 0, -1))
    assert norms == pytest.approx(np.sqrt(np.arange(count, 0, -1)))
    assert lib.latite_scal(queue, ONE, changed(batch, count=0)) == 0
    assert (
        lib.latite_axpy(queue, ONE, batch, changed(describe(a), count=7)) == lib.LATITE_BAD_ARGUMENT
    )


def elements(matrix):
    (letter,) = (letter for letter, own in TYPES.items() if own == matrix.type)
    return np.frombuffer(ffi.buffer(matrix.data, matrix.rows * np.dtype(letter).itemsize), letter)


class System:
    """A is real and diagonal, so it takes the parts of a complex vector alike."""

    def __init__(self, letter, **fields):
        self.diagonal, self.types = np.linspace(1, 9, 50), set()
        self.b, self.x = (
            np.full((1, 50, 1), 1 + 2j if letter in "FD" else 1, letter),
            np.zeros((1, 50, 2), letter),
        )
        self.progress = ffi.new("latite_progress[2]")
        self.apply = ffi.callback(
            "latite_operator", lambda _, x, y: self.scale(self.diagonal, x, y)
        )
        self.solver = ffi.new("latite_solver*", {"apply": self.apply} | fields)

    def scale(self, factors, x, y):
        self.types.add(x.type)
        elements(y)[:] = elements(x) * factors.repeat(x.rows // 50)
        return 0

    def solve(self, method):
        return method(
            QUEUE, self.solver, describe(self.b), describe(self.x[..., :1]), self.progress
        )

    def error(self, col=0, shift=0):
        residual = self.b[0, :, 0] - (self.diagonal + shift) * self.x[0, :, col]
        return np.linalg.norm(residual) / np.linalg.norm(self.b)


@pytest.mark.parametrize("method", [lib.latite_cg, lib.latite_bicgstab])
@pytest.mark.parametrize(("outer", "inner"), ["ff", "dd", "FF", "DD", "df", "DF", "de", "Fe"])
def test_a_krylov_solver_calls_back_in_each_precision(method, outer, inner):
    tolerance = 1e-5 if outer in "fF" else 1e-12
    system = System(outer, tolerance=tolerance, inner_type=TYPES[inner] * (inner != outer))
    assert system.solve(method) == lib.LATITE_OK, message()
    assert system.error() < tolerance
    assert system.progress[0].residual < tolerance
    assert system.types == {TYPES[outer], TYPES[inner]}


def test_shifts_a_preconditioner_and_a_global_sum_take_effect():
    system, sums = System("d", tolerance=1e-10), []
    assert (
        lib.latite_multi_shift_cg(
            QUEUE,
            system.solver,
            [3.0, 0.5],
            describe(system.b),
            describe(system.x),
            system.progress,
        )
        == 0
    )
    assert max(system.error(0, 3), system.error(1, 0.5)) < 1e-10

    system.x[...] = 0
    inverse = ffi.callback(
        "latite_operator", lambda _, x, y: system.scale(1 / system.diagonal, x, y)
    )
    alone = ffi.callback("latite_global_sum", lambda _, numbers, count: sums.append(count) or 0)
    system.solver.precondition, system.solver.global_sum = inverse, alone
    assert system.solve(lib.latite_cg) == lib.LATITE_OK
    assert system.progress[0].iterations < 5
    assert sums


def test_a_failing_solver_says_why_and_keeps_its_best_iterate():
    system = System("d", max_iterations=8)
    assert system.solve(lib.latite_cg) == lib.LATITE_ITERATION_LIMIT
    assert system.error() == pytest.approx(system.progress[0].residual)
    assert system.error() < 0.1
    system.diagonal *= -1
    assert system.solve(lib.latite_cg) == lib.LATITE_BREAKDOWN
    system.solver.apply = failing = ffi.callback("latite_operator", lambda *_: 42)
    assert (system.solve(lib.latite_cg), message()) == (
        lib.LATITE_CALLBACK_FAILED,
        "a callback returned 42",
    )
    del failing
    for fields in [
        {"apply": ffi.NULL},
        {"inner_type": lib.LATITE_C32},
        {"tolerance": -1},
        {"reserved": [1]},
    ]:
        assert System("d", **fields).solve(lib.latite_cg) == lib.LATITE_BAD_ARGUMENT
