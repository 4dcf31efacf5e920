//! Imports a Python array through DLPack 1.3: by its type's table of C functions, or else by a capsule.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

use latite_core::base::ScalarType;
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyString};
use smallvec::SmallVec;

use crate::capsule::Capsule;

/// A number for each axis. A small call would otherwise spend much of its time in the allocator.
pub type Axes<T = usize> = SmallVec<[T; 4]>;

const VERSION: (u32, u32) = (1, 3);
/// `__dlpack__` has this for the stream that CUDA calls null.
const DEFAULT_STREAM: usize = 1;
const CUDA: c_int = 2;
/// The flag of an export that is a copy of its array.
const IS_COPIED: u64 = 1 << 1;

/// A `DLTensor`.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: [c_int; 2],
    ndim: i32,
    code_and_bits: [u8; 2],
    lanes: u16,
    shape: *const usize,
    strides: *const isize,
    byte_offset: usize,
}

/// A `DLManagedTensorVersioned`. The older `DLManagedTensor` starts with its tensor.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context_and_deleter: [*mut c_void; 2],
    flags: u64,
    tensor: Tensor,
}

/// A `DLPackExchangeAPI`.
#[repr(C)]
struct Exchange {
    version: [u32; 2],
    older: *const Self,
    unused: [*const c_void; 3],
    describe: Option<unsafe extern "C" fn(*mut pyo3::ffi::PyObject, *mut Tensor) -> c_int>,
    current_stream: unsafe extern "C" fn(c_int, i32, *mut usize) -> c_int,
}

/// The memory that an array is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Host,
    Card(usize),
}

impl Place {
    fn of([kind, index]: [c_int; 2]) -> PyResult<Self> {
        match kind {
            // The second of each pair is pinned or managed memory.
            1 | 3 => Ok(Self::Host),
            CUDA | 13 => Ok(Self::Card(index as usize)),
            _ => Err(PyBufferError::new_err(format!(
                "the array is on DLPack's device {kind}, and must be on the host or a CUDA card"
            ))),
        }
    }
}

/// An array's memory, which stays valid for as long as this is kept.
pub struct Array {
    /// Unless the table described the array, the export that stops its library from reusing the memory.
    pub capsule: Option<Capsule>,
    _owner: Option<Py<PyAny>>,
    pub address: usize,
    pub place: Place,
    pub scalar: ScalarType,
    pub shape: Axes,
    /// The strides, in elements.
    pub strides: Axes<isize>,
    /// Whether the memory is that of a copy, so that the array would not see what is written there.
    pub is_copied: bool,
}

impl Array {
    /// A dense array whose memory the caller keeps.
    pub fn row_major(address: usize, place: Place, scalar: ScalarType, shape: Axes) -> Self {
        let strides = (0..shape.len()).map(|axis| dense_stride(&shape, axis) as isize).collect();
        let (capsule, _owner, is_copied) = (None, None, false);
        Self { capsule, _owner, address, place, scalar, shape, strides, is_copied }
    }

    /// An array like this one at another address, whose memory the caller keeps.
    pub fn moved_to(&self, address: usize) -> Self {
        let (shape, strides) = (self.shape.clone(), self.strides.clone());
        Self { capsule: None, _owner: None, address, shape, strides, ..*self }
    }

    /// The size of the array's distinct elements.
    pub fn bytes(&self) -> u64 {
        let axes = self.shape.iter().zip(&self.strides).filter(|(_, stride)| **stride != 0);
        (axes.map(|(extent, _)| extent).product::<usize>() * self.scalar.size()) as u64
    }

    /// # Safety
    /// The tensor is what the owner's library made.
    unsafe fn of(tensor: &Tensor, owner: &Bound<PyAny>) -> PyResult<Self> {
        let scalar = match (tensor.code_and_bits, tensor.lanes) {
            ([0, 32], 1) => ScalarType::I32,
            ([2, 16], 1) => ScalarType::F16,
            ([2, 32], 1) => ScalarType::F32,
            ([2, 64], 1) => ScalarType::F64,
            ([4, 16], 1) => ScalarType::Bf16,
            ([5, 64], 1) => ScalarType::C32,
            ([5, 128], 1) => ScalarType::C64,
            _ => return Err(PyTypeError::new_err("Latite does not compute in the array's type")),
        };
        let axes = 0..tensor.ndim as usize;
        // SAFETY: the shape has a number for each axis, and so have the strides unless they are null.
        let shape = Axes::from_iter(axes.clone().map(|axis| unsafe { *tensor.shape.add(axis) }));
        // CuPy divides a negative stride as if it had no sign, which this undoes.
        let size = scalar.size() as isize;
        let stride = |axis: usize| match tensor.strides.is_null() {
            true => dense_stride(&shape, axis) as isize,
            // SAFETY: as before.
            false => unsafe { *tensor.strides.add(axis) }.wrapping_mul(size) / size,
        };
        Ok(Self {
            capsule: None,
            _owner: Some(owner.clone().unbind()),
            address: tensor.data.expose_provenance().wrapping_add(tensor.byte_offset),
            place: Place::of(tensor.device)?,
            scalar,
            strides: axes.map(stride).collect(),
            shape,
            is_copied: false,
        })
    }

    fn in_capsule(capsule: &Bound<PyCapsule>, owner: &Bound<PyAny>) -> PyResult<Self> {
        // SAFETY: a capsule of either name holds that structure, whose version comes first.
        unsafe {
            if capsule.is_valid_checked(Some(c"dltensor")) {
                return Self::of(
                    capsule.pointer_checked(Some(c"dltensor"))?.cast().as_ref(),
                    owner,
                );
            }
            let versioned = capsule.pointer_checked(Some(c"dltensor_versioned"))?;
            match versioned.cast::<u32>().read() {
                major if major == VERSION.0 => {
                    let Versioned { flags, tensor, .. } = versioned.cast().as_ref();
                    Ok(Self { is_copied: flags & IS_COPIED != 0, ..Self::of(tensor, owner)? })
                }
                major => {
                    Err(PyBufferError::new_err(format!("the array has DLPack {major}, not 1")))
                }
            }
        }
    }
}

/// NumPy's name for a type.
pub fn type_name(py: Python<'_>, scalar: ScalarType) -> &Bound<'_, PyString> {
    match scalar {
        ScalarType::I32 => intern!(py, "int32"),
        ScalarType::F16 => intern!(py, "float16"),
        ScalarType::Bf16 => intern!(py, "bfloat16"),
        ScalarType::F32 => intern!(py, "float32"),
        ScalarType::F64 => intern!(py, "float64"),
        ScalarType::C32 => intern!(py, "complex64"),
        ScalarType::C64 => intern!(py, "complex128"),
        _ => unreachable!("no array is imported as {scalar}"),
    }
}

/// The stride along one axis of a row-major array.
pub fn dense_stride(shape: &[usize], axis: usize) -> usize {
    shape[axis + 1..].iter().map(|&extent| extent.max(1)).product()
}

/// Imports the arrays of one call, which share a library and a device.
pub struct Importer {
    exchange: Option<&'static Exchange>,
    pub place: Place,
    /// On a card, the stream that will use the arrays.
    pub stream: Option<usize>,
}

impl Importer {
    /// An importer for arrays like this one. It has the framework's current stream, if the table tells that.
    pub fn like(array: &Bound<PyAny>) -> PyResult<Self> {
        let (py, mut stream) = (array.py(), 0);
        let Some(exchange) = exchange_of(array)? else {
            let device = array.call_method0(intern!(py, "__dlpack_device__"))?;
            let place = Place::of(device.extract::<(c_int, c_int)>()?.into())?;
            return Ok(Self { exchange: None, place, stream: None });
        };
        let place = Place::of(describe(exchange, array)?.device)?;
        let Place::Card(card) = place else {
            return Ok(Self { exchange: Some(exchange), place, stream: None });
        };
        // SAFETY: the function writes one pointer, or sets an exception.
        if unsafe { (exchange.current_stream)(CUDA, card as i32, &mut stream) } != 0 {
            return Err(PyErr::fetch(py));
        }
        Ok(Self { exchange: Some(exchange), place, stream: Some(stream) })
    }

    /// Imports an array of the same library as the first.
    pub fn import(&self, array: &Bound<PyAny>) -> PyResult<Array> {
        let imported = match self.exchange {
            // SAFETY: the description is the library's, and no Python has run since it was made.
            Some(exchange) => unsafe { Array::of(&describe(exchange, array)?, array) },
            None => self.through_capsule(array),
        }?;
        if imported.place != self.place {
            let [first, other] = [self.place, imported.place].map(|place| match place {
                Place::Host => "the host".into(),
                Place::Card(card) => format!("cuda:{card}"),
            });
            let message = format!("the arrays are on {first} and on {other}");
            return Err(pyo3::exceptions::PyValueError::new_err(message));
        }
        Ok(imported)
    }

    /// Imports through `__dlpack__`.
    fn through_capsule(&self, array: &Bound<PyAny>) -> PyResult<Array> {
        let stream = self.stream.map(|stream| stream.max(DEFAULT_STREAM));
        let capsule = Capsule::of(array, VERSION, stream)?;
        let imported = Array::in_capsule(capsule.bind(array.py()), array)?;
        Ok(Array { capsule: Some(capsule), ..imported })
    }
}

fn exchange_of(array: &Bound<PyAny>) -> PyResult<Option<&'static Exchange>> {
    let name = intern!(array.py(), "__dlpack_c_exchange_api__");
    let Some(capsule) = array.get_type().getattr_opt(name)? else { return Ok(None) };
    let Ok(capsule) = capsule.cast::<PyCapsule>() else { return Ok(None) };
    let mut table = capsule
        .pointer_checked(Some(c"dlpack_exchange_api"))?
        .cast::<Exchange>()
        .as_ptr()
        .cast_const();
    // SAFETY: each table lives as long as the process, and every version starts with these two fields.
    unsafe {
        while !table.is_null() && (*table).version[0] != VERSION.0 {
            table = (*table).older;
        }
        Ok(table.as_ref().filter(|table| table.describe.is_some()))
    }
}

fn describe(exchange: &Exchange, array: &Bound<PyAny>) -> PyResult<Tensor> {
    let (describe, mut tensor) =
        (exchange.describe.expect("tables without it go unused"), MaybeUninit::uninit());
    // SAFETY: the array is of the table's library. The function fills the tensor, or sets an exception.
    unsafe {
        if describe(array.as_ptr(), tensor.as_mut_ptr()) != 0 {
            return Err(PyErr::fetch(array.py()));
        }
        Ok(tensor.assume_init())
    }
}
