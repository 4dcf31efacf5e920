//! A framework's allocator as the source of scratch, so that the two share one cache.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::{null_mut, with_exposed_provenance, with_exposed_provenance_mut};

use latite_device::{Lender, Memory};
use pyo3::prelude::*;

/// Each returns 0 for success, and works on the thread's current card and stream.
type Allocate = unsafe extern "C" fn(bytes: u64, address: &mut *mut c_void) -> i32;
type Free = unsafe extern "C" fn(address: *mut c_void) -> i32;

/// The addresses of an [`Allocate`] and a [`Free`], which need no GIL and live as long as the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromPyObject)]
pub struct Allocator(usize, usize);

impl Lender for Allocator {
    fn lend(&self, bytes: usize) -> Option<Memory> {
        let mut address = null_mut();
        // SAFETY: the package has found such a function at this address.
        let status = unsafe {
            transmute::<*const (), Allocate>(with_exposed_provenance(self.0))(
                bytes as u64,
                &mut address,
            )
        };
        (status == 0).then(|| Memory(address.expose_provenance()))
    }

    fn take_back(&self, Memory(address): Memory, _: usize) {
        // SAFETY: likewise, and the memory came from its counterpart.
        unsafe {
            let free = transmute::<*const (), Free>(with_exposed_provenance(self.1));
            free(with_exposed_provenance_mut(address));
        }
    }
}
