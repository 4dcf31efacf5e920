//! Finds the definition of a symbol that the program would use without this library.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// The address of a function whose type the caller knows.
#[derive(Clone, Copy)]
pub struct Definition(pub NonNull<c_void>);

impl Definition {
    /// The first definition after ours, in the global scope or else in a library that was opened
    /// with `RTLD_LOCAL`. It never lies before ours, since one there may pass its calls to us.
    pub fn next(name: &CStr) -> Option<Self> {
        let found = Self::within(libc::RTLD_NEXT, name).or_else(|| {
            later_libraries().iter().find_map(|library| Self::in_library(library, name))
        });
        // This handle is never closed, so that the library outlives the program's `dlclose`.
        let _ = found.as_ref().and_then(Self::library).map(handle_of);
        // SAFETY: it only clears the error of a failed look-up, which the program must not see.
        unsafe { libc::dlerror() };
        found
    }

    /// The definition that the dynamic linker prefers. A direct call would always reach ours.
    pub fn first(name: &CStr) -> Option<Self> {
        Self::within(libc::RTLD_DEFAULT, name)
    }

    fn within(scope: *mut c_void, name: &CStr) -> Option<Self> {
        // SAFETY: the scope is a handle or one of the linker's own, and the name ends in a zero.
        NonNull::new(unsafe { libc::dlsym(scope, name.as_ptr()) }).map(Self)
    }

    fn in_library(library: &CStr, name: &CStr) -> Option<Self> {
        let handle = handle_of(library)?.as_ptr();
        // A handle's scope includes the library's dependencies, and we may be one.
        let found = Self::within(handle, name).filter(|found| found.library() == Some(library));
        // SAFETY: the handle is our own.
        unsafe { libc::dlclose(handle) };
        found
    }

    /// The path of the library that holds this definition.
    pub fn library(&self) -> Option<&CStr> {
        let mut info = MaybeUninit::uninit();
        // SAFETY: on success `dladdr` has filled `info`, whose path lives as long as the library.
        unsafe {
            let is_known = libc::dladdr(self.0.as_ptr(), info.as_mut_ptr()) != 0;
            is_known.then(|| CStr::from_ptr(info.assume_init().dli_fname))
        }
    }

    /// # Safety
    /// `F` is a pointer to a function of the symbol's type.
    pub unsafe fn typed<F: Copy>(self) -> F {
        // SAFETY: the caller vouches for the type.
        unsafe { std::mem::transmute_copy(&self.0) }
    }
}

/// A new reference to a library that is loaded already.
fn handle_of(library: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the path ends in a zero, and with these flags no code is loaded or run.
    NonNull::new(unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
}

/// The paths of the libraries that were loaded after this one, in order.
#[cfg(not(target_vendor = "apple"))]
fn later_libraries() -> Vec<CString> {
    unsafe extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: the linker describes a loaded library, and `to` is the vector below.
        unsafe { (*to.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).into()) };
        0
    }
    let mut paths = Vec::<CString>::new();
    // SAFETY: the vector outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    let ours = NonNull::new(note as *mut c_void).map(Definition);
    let ours = ours.as_ref().and_then(Definition::library);
    paths.into_iter().skip_while(|path| Some(path.as_c_str()) != ours).skip(1).collect()
}

/// Apple's linker binds each library's symbols to their own source, so no private one calls us.
#[cfg(target_vendor = "apple")]
fn later_libraries() -> Vec<CString> {
    Vec::new()
}
