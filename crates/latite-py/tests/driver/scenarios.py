"""What Latite asks of the stand-in driver. `test_driver.py` runs these in a process that has it."""

import ctypes
import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import latite
from latite._libraries.base import Hooks, each

DRIVER = ctypes.CDLL("libcuda.so.1")
OURS, THEIRS, SIDE = 100, 7, 200
pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.restype, pointer_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


def state(name):
    return ctypes.c_int.in_dll(DRIVER, name)


def calls():
    """The calls that the driver has had since this was last asked."""
    log = (ctypes.c_char * 2**20).in_dll(DRIVER, "calls")
    made, log.value = log.value.decode().split(), b""
    return made


class OnCard:
    """An array of a library that does not tell its stream, as JAX's are."""

    device = None

    def __init__(self, array):
        self.array, self.dtype, self.size, self.ndim = array, array.dtype, array.size, array.ndim
        self.streams = []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, **_):
        self.streams.append(stream)
        capsule = self.array.__dlpack__()
        ctypes.c_int.from_address(pointer_of(capsule, b"dltensor") + 8).value = 2
        return capsule

    def __array_namespace__(self):
        def from_dlpack(unfinished):
            unfinished.__dlpack__(stream=THEIRS)
            return unfinished.array

        namespace = types.SimpleNamespace(**vars(np))
        namespace.astype = namespace.reshape = lambda array, *_, **__: array
        namespace.empty = lambda shape, dtype, device: type(self)(np.zeros(shape, dtype))
        namespace.from_dlpack = from_dlpack
        return namespace


#: The hooks of a library that tells its stream, as PyTorch and CuPy do.
KNOWN_STREAM = Hooks(lambda shape, _, dtype: OnCard(np.zeros(shape, dtype)), lambda _: THEIRS)


def run(routine, *arrays, check=False):
    inputs = [each(OnCard, own) for own in arrays]
    return latite._native.run(routine, {}, inputs, 0, check, KNOWN_STREAM, None)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@pytest.fixture(autouse=True)
def _clean_card():
    calls()
    yield
    state("is_busy").value = state("is_capturing").value = 0
    latite.release_memory()
    assert [state(name).value for name in ("allocations", "events", "graphs")] == [0, 0, 0]


@pytest.mark.parametrize("routine", ["solve", "matmul", "inv", "cholesky", "lu_factor"])
def test_a_small_call_is_one_launch_on_the_librarys_stream(routine):
    vectors = [np.ones(4)] * (routine in ("solve", "matmul"))
    run(routine, np.ones((9, 4, 4)), *vectors)
    assert calls() == [f"launch:{THEIRS}", f"record:{THEIRS}"]


def test_a_checked_call_that_succeeds_is_one_launch_too():
    run("solve", np.ones((9, 4, 4)), np.ones(4), check=True)
    assert calls().count(f"launch:{THEIRS}") == 1


def test_a_large_batch_is_searched_for_failures_on_the_card():
    run("inv", np.ones((100_000, 2, 2)), check=True)
    made = [own for own in calls() if own.startswith(("launch", "copy"))]
    assert made == [f"{own}:{THEIRS}" for own in ("launch", "copy", "launch", "copy")]


def test_the_launches_of_a_list_do_not_grow_with_its_length():
    def launches(length):
        run("inv", [np.ones((3, 3)), np.ones((4, 4))] * length)
        return calls().count(f"launch:{THEIRS}")

    assert launches(500) <= launches(5) <= 8


def kinds_of_calls():
    return {own.partition(":")[0] for own in calls()}


@pytest.mark.parametrize(
    ("routine", "shape"),
    [
        *(
            (own, shape)
            for own in ("det", "cholesky", "qr", "eigh", "svd")
            for shape in [(9, 4, 4), (150, 150)]
        ),
        *((own, (9, 128, 128)) for own in ("eig", "schur", "sqrtm")),
    ],
)
def test_a_call_that_repeats_is_one_graph_with_one_piece_of_scratch(routine, shape):
    for _ in range(2):
        run(routine, np.ones(shape))
        assert "graph" not in kinds_of_calls()
    run(routine, np.ones(shape))
    scratch = {f"{own}:{THEIRS}" for own in ("allocate", "free")}
    made = calls()
    assert [own for own in made if own not in scratch] == [f"graph:{THEIRS}", f"record:{THEIRS}"]
    assert len(made) <= 4


def test_a_graph_is_updated_just_when_its_memory_has_moved():
    a, other, result = (np.ones((9, 4, 4)) for _ in range(3))
    hooks = KNOWN_STREAM._replace(empty=lambda *_: OnCard(result))

    def updates(array):
        before = state("updates").value
        latite._native.run("matmul", {}, [OnCard(array)] * 2, 0, False, hooks, None)
        return state("updates").value - before

    assert [updates(own) for own in (a, a, a, a, other, other)] == [0, 0, 1, 0, 1, 0]


def test_a_graph_serves_only_the_stream_the_layout_and_the_options_that_it_recorded():
    def is_graph(array, conjugated=0, stream=THEIRS, **options):
        hooks = KNOWN_STREAM._replace(stream=lambda _: stream)
        latite._native.run("cholesky", options, [OnCard(array)], conjugated, False, hooks, None)
        return "graph" in kinds_of_calls()

    a = np.ones((4, 4), np.complex64)
    assert [is_graph(a) for _ in range(3)] == [False, False, True]
    shifted = np.ones(17, np.complex64)[1:].reshape(4, 4)
    assert not any(map(is_graph, [a.T, shifted, a[None], a.astype(np.complex128)]))
    assert not any([is_graph(a, conjugated=1), is_graph(a, stream=9), is_graph(a, upper=True)])
    state("is_capturing").value = 1
    assert not is_graph(a)
    state("is_capturing").value = 0
    assert is_graph(a.copy())


def test_an_array_whose_memory_is_gone_is_refused_even_where_a_graph_would_fit():
    class Freed(OnCard):
        def __dlpack__(self, **options):
            capsule = super().__dlpack__(**options)
            ctypes.c_void_p.from_address(pointer_of(capsule, b"dltensor")).value = None
            return capsule

    a = np.ones((9, 4, 4))
    for _ in range(3):
        run("inv", a)
    for _ in range(4):
        with pytest.raises(ValueError, match="non-zero"):
            latite._native.run("inv", {}, [Freed(a)], 0, False, KNOWN_STREAM, None)


def test_a_graph_is_not_made_in_a_capture_and_one_that_is_refused_gives_way_to_launches():
    a = np.ones((9, 4, 4))
    state("is_capturing").value = 1
    for _ in range(4):
        run("inv", a)
    assert state("graphs").value == 0
    state("is_capturing").value = 0
    run("inv", a)
    assert "graph" in kinds_of_calls()
    state("refuses_graphs").value = 1
    run("inv", a)
    state("refuses_graphs").value = 0
    assert (kinds_of_calls(), state("graphs").value) == ({"launch", "record"}, 0)


@pytest.mark.parametrize(
    ("routine", "a"),
    [("logm", np.eye(4)), ("lu_factor", np.ones((3000, 3000))), ("inv", [np.eye(3), np.eye(4)])],
    ids=["a stage on the host", "a side stream", "a list"],
)
def test_a_call_that_does_more_than_launch_is_repeated_as_it_is(routine, a):
    made = [run(routine, a) and calls() for _ in range(5)]
    assert made[1] == made[2] == made[4]


def test_only_a_checked_call_waits():
    run("inv", np.ones((9, 4, 4)))
    assert {call.partition(":")[2] for call in calls()} == {str(THEIRS)}
    run("inv", np.ones((9, 4, 4)))
    assert f"wait:{THEIRS}" not in calls()
    run("inv", np.ones((9, 4, 4)), check=True)
    assert f"wait:{THEIRS}" in calls()


def test_an_input_is_held_for_just_as_long_as_the_card_is_busy():
    state("is_busy").value, a = 1, np.ones((9, 4, 4))
    alive = weakref.ref(a)
    results = run("inv", a)
    result = weakref.ref(results[0].array)
    del a, results
    time.sleep(0.2)
    assert (alive() is not None, result()) == (True, None)
    state("is_busy").value = 0
    assert eventually(lambda: alive() is None)


def test_a_loop_that_outruns_the_card_waits_before_it_fills_the_memory():
    state("is_busy").value = 1
    waits = [run("inv", np.zeros((2**19, 4, 4))) and "wait:0" in calls() for _ in range(4)]
    assert waits == [False, False, False, True]
    latite.release_memory()
    state("is_busy").value, same = 1, np.zeros((2**19, 4, 4))
    calls()
    assert not any(run("det", same) and "wait:0" in calls() for _ in range(4))


@pytest.mark.parametrize("is_checked", [True, False])
def test_ctrl_c_ends_a_wait_and_the_card_keeps_its_input(is_checked):
    patience, a = state("patience").value, np.ones((9, 4, 4))
    state("is_busy").value, state("patience").value, alive = 1, 2**31 - 1, weakref.ref(a)
    # A job in the background starts with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        if not is_checked:
            run("inv", a)
        run("inv", a, check=True) if is_checked else latite.release_memory()
        pytest.fail("the wait has ended by itself")
    except KeyboardInterrupt:
        del a
    assert alive() is not None
    state("is_busy").value, state("patience").value = 0, patience
    assert eventually(lambda: alive() is None)


def test_statuses_follow_their_kernel_into_one_block_unless_a_copy_may_still_land_there():
    def new_blocks():
        before = state("locked_blocks").value
        run("inv", np.ones((9, 4, 4)), check=True)
        return state("locked_blocks").value - before

    def interrupt():
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            new_blocks()

    new_blocks(), calls()
    assert new_blocks() == 0
    made = [own.partition(":")[0] for own in calls()]
    assert made[:5] == ["allocate", "launch", "copy", "record", "wait"]

    patience, blocks = state("patience").value, state("locked_blocks").value
    state("is_busy").value, state("patience").value = 1, 2**31 - 1
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for _ in range(blocks + 1):
        interrupt()
    assert state("locked_blocks").value == blocks + 1
    state("is_busy").value, state("patience").value = 0, patience
    assert new_blocks() == 0


def test_a_wait_leaves_the_capture_of_another_thread_alone():
    state("others_capture").value = 1
    calls()
    run("inv", np.ones((9, 4, 4)), check=True)
    state("others_capture").value = 0
    assert f"wait:{THEIRS}" in calls()


def test_a_block_is_not_reused_while_the_copy_of_a_refused_wait_may_land():
    blocks = state("locked_blocks").value
    state("refuses_waits").value = 1
    for _ in range(blocks + 1):
        with pytest.raises(RuntimeError):
            run("inv", np.ones((9, 4, 4)), check=True)
    state("refuses_waits").value, state("is_busy").value = 0, 0
    assert state("locked_blocks").value == blocks + 1


def test_a_kernel_of_a_framework_is_a_launch_and_no_more():
    hooks = KNOWN_STREAM._replace(holds_inputs=False)
    latite._native.run("inv", {}, [OnCard(np.ones((9, 4, 4)))], 0, False, hooks, None)
    assert calls() == [f"launch:{THEIRS}"]


def test_a_frameworks_allocator_gives_the_scratch():
    blocks, sizes = {}, []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint64, ctypes.POINTER(ctypes.c_void_p))
    def allocate(size, address):
        block = np.zeros(size, np.uint8)
        address[0], blocks[block.ctypes.data] = block.ctypes.data, block
        sizes.append(size)
        return size > 10**6

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
    def free(address):
        return blocks.pop(address) is None

    addresses = tuple(ctypes.cast(own, ctypes.c_void_p).value for own in (allocate, free))
    hooks = KNOWN_STREAM._replace(holds_inputs=False, allocator=addresses)
    latite._native.run("det", {}, [OnCard(np.ones((9, 4, 4)))], 0, True, hooks, None)
    assert (max(sizes) >= 9 * 4 * 4 * 8, blocks) == (True, {})
    assert f"allocate:{THEIRS}" not in calls()
    with pytest.raises(MemoryError):
        latite._native.run("det", {}, [OnCard(np.ones((10**5, 4, 4)))], 0, True, hooks, None)


def test_a_later_call_lets_go_of_a_small_view_of_anything():
    a = np.ones((9, 4, 4))
    alive = weakref.ref(a)
    run("inv", a[:1])
    del a
    time.sleep(0.001)
    run("inv", np.ones((1, 4, 4)))
    assert alive() is None


def test_strides_may_have_lost_their_sign_and_a_producer_may_know_no_versions():
    class Careless(OnCard):
        def __dlpack__(self, *, stream):
            capsule = super().__dlpack__(stream=stream)
            strides = ctypes.c_void_p.from_address(pointer_of(capsule, b"dltensor") + 32).value
            ctypes.c_int64.from_address(strides).value %= 2**61
            return capsule

    a = Careless(np.ones((4, 4))[::-1])
    latite._native.run("inv", {}, [a], 0, False, KNOWN_STREAM, None)
    assert f"launch:{THEIRS}" in calls()


def test_a_capture_takes_a_large_solve_and_holds_nothing():
    state("is_busy").value = 1
    run("inv", np.ones((9, 4, 4)))
    state("is_capturing").value, a = 1, np.ones((3000, 3000))
    alive = weakref.ref(a)
    run("solve", a, np.ones(3000))
    del a
    assert alive() is None
    assert {f"cluster:{SIDE}", f"follow:{SIDE}", f"follow:{THEIRS}"} <= set(calls())
    # The thread asks about the first call meanwhile.
    time.sleep(0.2)


def test_a_library_that_hides_its_stream_is_ordered_both_ways():
    a = OnCard(np.ones((9, 4, 4)))
    inverse, _ = latite.inv(a, check=False)
    assert (a.streams, inverse.streams) == ([OURS], [OURS, THEIRS])
    made = calls()
    assert made.count(f"follow:{THEIRS}") == 2
    assert made[-2:] == [f"record:{OURS}", f"follow:{THEIRS}"]
    assert f"wait:{OURS}" not in made


@pytest.mark.parametrize("threads", [1, 4])
def test_no_two_threads_export_or_release_one_array_at_once(threads):
    clashes = []

    class Unlocked(OnCard):
        """Like JAX's arrays, these count their exports with no lock and without the GIL."""

        is_counting = False

        def count(self):
            clashes.append(self.is_counting)
            self.is_counting = True
            time.sleep(0.01)
            self.is_counting = False

        def __dlpack__(self, **options):
            self.count()
            view = self.array[...]
            weakref.finalize(view, self.count)
            return OnCard(view).__dlpack__(**options)

    a, count = Unlocked(np.ones((9, 4, 4))), 12
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda _: latite.inv(a, check=False), range(count)))
    # A call exports A once, and its inverse and statuses twice each.
    assert eventually(lambda: len(clashes) == count * 5 * 2)
    assert not any(clashes)


def test_a_result_that_its_library_has_dropped_is_held_until_it_is_written():
    state("is_busy").value = 1
    result = weakref.ref(latite.inv(OnCard(np.ones((9, 4, 4))), check=False)[0].array)
    time.sleep(0.2)
    assert result() is not None
    state("is_busy").value = 0
    assert eventually(lambda: result() is None)


@pytest.fixture
def xla(tmp_path):
    """The stand-in for XLA, and a function that solves a system through it."""
    jaxlib = importlib.util.find_spec("jaxlib") or pytest.skip("needs XLA's header")
    build = ["c++", "-shared", "-fPIC", "-Werror", f"-I{Path(jaxlib.origin).parent / 'include'}"]
    subprocess.run(
        [*build, Path(__file__).with_name("xla.cc"), "-o", tmp_path / "xla.so"], check=True
    )
    library, handler = ctypes.CDLL(tmp_path / "xla.so"), latite._native.xla_handler(True)
    library.solve.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64, ctypes.c_int64]
    return library, partial(library.solve, pointer_of(handler, None), THEIRS)


def test_a_custom_call_works_on_xlas_stream_and_in_its_memory(xla):
    library, solve = xla
    has_room, loans, outstanding = (
        ctypes.c_int.in_dll(library, name) for name in ("has_room", "loans", "outstanding")
    )
    message = (ctypes.c_char * 1000).in_dll(library, "message")
    assert solve(300, 1)
    assert b"memory" in message.value
    has_room.value = 1
    assert solve(300, 2)
    assert b"do not suit" in message.value

    calls()
    assert not solve(300, 1)
    assert (loans.value > 0, outstanding.value) == (True, 0)
    made = set(calls())
    assert f"launch:{THEIRS}" in made
    assert not made & {f"allocate:{THEIRS}", f"wait:{THEIRS}", "wait:0"}


def exit_during_a_sweep():
    """Like a tensor's, these arrays give up the GIL as they are freed."""
    state("is_busy").value, is_sweeping = 1, threading.Event()
    for _ in range(20):
        a = np.ones((9, 4, 4))
        weakref.finalize(a, lambda: is_sweeping.set() or time.sleep(0.01)).atexit = False
        run("inv", a)
    del a
    state("is_busy").value = 0
    is_sweeping.wait()


if __name__ == "__main__":
    status = pytest.main(
        ["-q", "--noconftest", "-p", "no:cacheprovider", "--capture=sys", __file__]
    )
    exit_during_a_sweep()
    sys.exit(status)
