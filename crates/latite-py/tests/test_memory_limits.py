"""Under a limit on its memory, a call gives its usual result or `MemoryError`, and never aborts.

Each test runs this file as a program, which tries its calls with more and more room.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import latite

STEP = 1 << 20
# The field of /proc/self/statm that each limit bounds.
FIELDS = {"RLIMIT_AS": 0, "RLIMIT_DATA": 5}
CALLS = [
    (latite.inv, (500, 500)),
    (latite.inv, (200_000, 2, 2)),
    (latite.slogdet, (500_000, 1, 1)),
    (latite.qr, (400, 400)),
    (latite.qr, (400_000, 2)),
    (latite.qr, (2, 400_000)),
    (latite.qr, (100_000, 3, 2)),
    (latite.eigh, (200, 200)),
    (latite.eigvalsh, (2_000, 40, 40)),
    (latite.eig, (100_000, 2, 2)),
    (latite.pinv, (20_000, 20)),
]


def first_success(limit, routine, a):
    kind = getattr(resource, limit)
    before = resource.getrlimit(kind)
    for room in range(0, 1000 * STEP, STEP):
        pages = int(Path("/proc/self/statm").read_text().split()[FIELDS[limit]])
        resource.setrlimit(kind, (pages * resource.getpagesize() + room, before[1]))
        try:
            return room, routine(a)
        except MemoryError:
            pass
        finally:
            resource.setrlimit(kind, before)
    raise AssertionError("no room is enough")


def sweep(limit):
    # This starts the workers while there is room for them.
    latite.qr(np.ones((100_000, 2, 2)))
    rooms = []
    for routine, shape in CALLS:
        print(routine.__name__, shape, flush=True)
        a = np.random.default_rng(0).random(shape)
        room, result = first_success(limit, routine, a)
        rooms.append(room)
        np.testing.assert_equal(result, routine(a))
    assert max(rooms) > 0, "no call met the limit"


@pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")
@pytest.mark.parametrize(("limit", "threads"), [("RLIMIT_AS", "1"), ("RLIMIT_DATA", "4")])
def test_a_call_near_a_limit_succeeds_or_raises_memory_error(limit, threads):
    # With a fixed threshold glibc gives freed memory back, so that each call meets the limit.
    variables = {
        "LATITE_DEVICE": "cpu",
        "LATITE_NUM_THREADS": threads,
        "MALLOC_MMAP_THRESHOLD_": "65536",
    }
    command = [sys.executable, __file__, limit]
    ended = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert ended.returncode == 0, ended.stdout + ended.stderr


if __name__ == "__main__":
    sweep(sys.argv[1])
