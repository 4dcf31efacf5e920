//! Batches of mixed sizes.

use std::ffi::c_void;

use latite_core::base::{Error, ErrorKind, ScalarType, host_with_capacity};
use latite_core::plan::{Device, DeviceKind};
use latite_core::view::{self, Batch, Layout};

use crate::argument::{extent, scalar_type};
use crate::code::{Code, Outcome, bad, create, destroy};
use crate::matrix::{LATITE_LISTED, Matrix, Type, latite_col_major};

/// The size and the place of each matrix of a batch, which may all differ. Threads may share a list.
///
/// The first call with some lists sorts their matrices by size, and waits. The lists remember that, so
/// keep them for as long as the sizes hold.
pub struct List {
    list: view::List,
    /// For a list of pointers, the address from which the offsets count, and the size of an element.
    origin: Option<(*mut c_void, usize)>,
}

impl List {
    pub(crate) fn is_square(&self) -> bool {
        self.list.layouts().all(|layout| layout.rows() == layout.cols())
    }

    /// The matrices of a descriptor that has these fields.
    pub(crate) unsafe fn batch<'a>(
        &'a self,
        device: &'a Device,
        data: *mut c_void,
        scalar: ScalarType,
        [offset, count]: [usize; 2],
    ) -> Outcome<Batch<'a>> {
        let listed = self.list.layouts().len();
        if count != listed {
            return bad(format!("count is {count}, and the list has {listed} matrices"));
        }
        let data = match self.origin {
            None => data,
            Some(_) if device.kind() == DeviceKind::OpenCl => {
                let message = "OpenCL's buffers have no addresses: use latite_list_create";
                return Err(Error::new(ErrorKind::Unsupported, message).into());
            }
            Some((origin, size)) if data.is_null() && size == scalar.size() => origin,
            Some(_) => return bad("a list of pointers takes no data, and only its own type"),
        };
        let span = Layout::column_major(self.list.span(), 1).with_offset(offset);
        // SAFETY: the crate's contract, and only the elements that the list names are used.
        Ok(unsafe { Batch::from_raw(device, data, scalar, span) }?.listed(&self.list)?)
    }
}

/// Entry `index` of one of the caller's arrays, unless that is null.
unsafe fn entry(name: &str, array: *const i64, index: usize) -> Outcome<Option<usize>> {
    // SAFETY: the crate's contract.
    let read = || extent(name, unsafe { array.add(index).read() });
    let entry = (!array.is_null()).then(read).transpose();
    entry.map_err(|failure| failure.of(&format!("matrix {index}")))
}

/// Gives `place` the index and the layout of each matrix, and collects what it returns.
unsafe fn collect<T>(
    count: i64,
    [rows, cols, ld]: [*const i64; 3],
    mut place: impl FnMut(usize, Layout) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let count = extent("count", count)?;
    let mut all = host_with_capacity(count)?;
    for index in 0..count {
        // SAFETY: the crate's contract.
        let entry = |name, array| unsafe { entry(name, array, index) };
        let Some(rows) = entry("rows", rows)? else { return bad("the array of rows is null") };
        let (cols, ld) = (entry("cols", cols)?.unwrap_or(1), entry("ld", ld)?.unwrap_or(rows));
        if ld < rows {
            return bad(format!("matrix {index}: ld is {ld}, and must be at least {rows}"));
        }
        all.push(place(index, Layout::column_major(rows, cols).with_strides(1, ld as isize))?);
    }
    Ok(all)
}

/// Makes a list of `count` column-major matrices in one buffer. It suits any buffer, type and queue.
///
/// The four arrays are the host's, have an entry for each matrix, and are copied. If `cols` is NULL,
/// each matrix is a vector. If `ld` is NULL, it is `rows`. The `offsets` count elements; if they are
/// NULL, each matrix starts ld * cols elements after the one before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_list_create(
    count: i64,
    rows: *const i64,
    cols: *const i64,
    ld: *const i64,
    offsets: *const i64,
    list: *mut *mut List,
) -> Code {
    let mut next = 0usize;
    // SAFETY: the crate's contract.
    unsafe {
        create(list, || {
            let layouts = collect(count, [rows, cols, ld], |index, layout| {
                let offset = entry("offset", offsets, index)?.unwrap_or(next);
                let length = layout.cols().saturating_mul(layout.col_stride() as usize);
                next = offset.saturating_add(length);
                Ok(layout.with_offset(offset))
            })?;
            Ok(List { list: view::List::new(layouts)?, origin: None })
        })
    }
}

/// Like `latite_list_create`, for matrices of this type that each have their own address on the device.
/// The array of those is the host's. OpenCL has no addresses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_list_of_pointers(
    count: i64,
    rows: *const i64,
    cols: *const i64,
    ld: *const i64,
    r#type: Type,
    pointers: *const *mut c_void,
    list: *mut *mut List,
) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        create(list, || {
            let size = scalar_type(r#type)?.size();
            let matrices = collect(count, [rows, cols, ld], |index, layout| {
                let address =
                    if pointers.is_null() { std::ptr::null_mut() } else { *pointers.add(index) };
                match address.is_null() && layout.rows().min(layout.cols()) > 0 {
                    true => bad(format!("matrix {index}: its pointer is null")),
                    false => Ok((address, layout)),
                }
            })?;
            let (origin, list) = view::List::of_addresses(&matrices, size)?;
            Ok(List { list, origin: Some((origin, size)) })
        })
    }
}

/// Destroys a list, unless it is NULL. Work that is enqueued with it still completes. A stream or an
/// OpenCL queue of yours must outlive the lists that were used on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_list_destroy(list: *mut List) {
    // SAFETY: the crate's contract.
    unsafe { destroy(list) }
}

/// The batch that a list places in `data`, which is NULL for a list of pointers. Any operand may be
/// such a batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_listed(
    r#type: Type,
    data: *const c_void,
    list: *const List,
) -> Matrix {
    Matrix {
        flags: LATITE_LISTED,
        // SAFETY: the crate's contract.
        count: unsafe { list.as_ref() }.map_or(0, |own| own.list.layouts().len() as i64),
        batch_stride: list.expose_provenance() as i64,
        // No routine takes these extents, should the flag be lost.
        ..latite_col_major(r#type, data, -1, -1, 0)
    }
}
