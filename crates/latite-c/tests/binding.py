"""The library through its own header, on `cpu`, and NumPy's arrays as its operands."""

import os
import re
from pathlib import Path

import cffi
import numpy as np

CRATE = Path(__file__).parent.parent
HEADER = (CRATE / "include/latite.h").read_text()
ffi = cffi.FFI()
ffi.cdef(
    re.sub(
        r"#ifdef __cplusplus.*?#endif[^\n]*|#(ifndef|endif|include|define LATITE_H\b)[^\n]*",
        "",
        HEADER,
        flags=re.S,
    )
)
LIBRARY = Path(os.environ.get("LATITE_C_LIBRARY") or CRATE / "../../target/debug/liblatite_c.so")
CAN_SIMULATE = b"LATITE_SIMULATE" in LIBRARY.read_bytes()
lib = ffi.dlopen(str(LIBRARY))

NONE = lib.latite_none()
TYPES = {
    "f": lib.LATITE_F32,
    "d": lib.LATITE_F64,
    "F": lib.LATITE_C32,
    "D": lib.LATITE_C64,
    "e": lib.LATITE_F16,
    "i": lib.LATITE_I32,
}


def open_queue():
    queue = ffi.new("latite_queue**")
    assert lib.latite_queue_open(b"cpu", queue) == lib.LATITE_OK
    return ffi.gc(queue[0], lib.latite_queue_close)


def message():
    return ffi.string(lib.latite_error_message()).decode()


def address(array, kind="void"):
    return ffi.cast(f"{kind}*", array.ctypes.data)


def number(value):
    return {"re": np.real(value), "im": np.imag(value)}


def changed(matrix, **fields):
    copy = lib.latite_offset(matrix, 0)
    for name, value in fields.items():
        setattr(copy, name, value)
    return copy


def make_list(create, *arguments):
    handle = ffi.new("latite_list**")
    assert create(*arguments, handle) == lib.LATITE_OK, message()
    return ffi.gc(handle[0], lib.latite_list_destroy)


def describe(batch):
    """An array of three axes, whatever its strides."""
    matrix = lib.latite_col_major(TYPES[batch.dtype.char], address(batch), *batch.shape[1:], 0)
    matrix.batch_stride, matrix.row_stride, matrix.col_stride = (
        step // batch.itemsize for step in batch.strides
    )
    matrix.count = len(batch)
    return matrix
