//! All that the library says: bad arguments, a GPU's failure, and on request where calls run.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use latite::{Device, DeviceKind};

type FortranHandler = unsafe extern "C" fn(*const u8, *const c_int, usize);

/// Unlike `eprintln!`, it neither panics on a closed stream nor takes a lock that a fork may hold.
fn say(message: impl Display) {
    let mut line = Vec::new();
    let _ = writeln!(line, "latite: {message}");
    // SAFETY: the bytes are the vector's own.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// Says so once.
pub fn fall_back(cause: &impl Display) {
    static HAS_SAID: AtomicBool = AtomicBool::new(false);
    if !HAS_SAID.swap(true, Ordering::Relaxed) {
        say(format_args!("warning: a call runs on cpu, because its device failed: {cause}"));
    }
}

/// An exported routine.
pub struct Symbol {
    name: &'static str,
    /// On `cpu`, and elsewhere.
    is_announced: [AtomicBool; 2],
}

impl Symbol {
    pub const fn new(name: &'static str) -> Self {
        Self { name, is_announced: [const { AtomicBool::new(false) }; 2] }
    }

    pub fn announce(&self, device: &Device) {
        let is_announced = &self.is_announced[usize::from(device.kind() != DeviceKind::Cpu)];
        if !is_announced.swap(true, Ordering::Relaxed) {
            say(format_args!("{} runs on {device}", self.name));
        }
    }

    /// BLAS has no way to return a failure, and to go on would give a wrong result.
    pub fn give_up(&self, cause: &dyn Display) -> ! {
        say(format_args!("error: {} cannot be computed: {cause}", self.name));
        std::process::abort()
    }

    /// Calls the program's own handler if it has one. `place` is that in the Fortran call.
    pub fn reject(&self, place: c_int) {
        if let Some(routine) = self.name.strip_suffix('_') {
            let name = format!("{:<6}", routine.to_ascii_uppercase());
            // SAFETY: that is the type of every `xerbla_`.
            unsafe {
                first_named::<FortranHandler>(c"xerbla_").unwrap_or(xerbla_)(
                    name.as_ptr(),
                    &place,
                    name.len(),
                )
            }
        } else {
            type Handler = unsafe extern "C" fn(c_int, *const c_char, *const c_char, ...);
            let name = CString::new(self.name).unwrap_or_default();
            // SAFETY: that is the type of every `cblas_xerbla`, and the empty format takes no more.
            unsafe {
                match first_named::<Handler>(c"cblas_xerbla") {
                    Some(handler) => handler(place + 1, name.as_ptr(), c"".as_ptr()),
                    None => cblas_xerbla(place + 1, name.as_ptr()),
                }
            }
        }
    }
}

/// The definition that the dynamic linker prefers. A direct call would always reach ours.
///
/// # Safety
/// `F` is a pointer to a function of that symbol's type.
unsafe fn first_named<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: the name ends in a zero, and the caller vouches for the type.
    unsafe {
        let address: *mut c_void = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

fn say_invalid(routine: &[u8], place: c_int) {
    let routine = String::from_utf8_lossy(routine);
    say(format_args!(
        "error: argument {place} of {} is not valid",
        routine.trim_end_matches([' ', '\0'])
    ));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xerbla_(routine: *const u8, place: *const c_int, length: usize) {
    // A C caller may pass no length, or one of 32 bits. Its name then ends in a zero.
    const LONGEST_NAME: usize = 32;
    // SAFETY: the name has that many letters, or ends sooner.
    unsafe {
        let length = libc::strnlen(routine.cast(), (length as u32 as usize).min(LONGEST_NAME));
        say_invalid(std::slice::from_raw_parts(routine, length), place.read());
    }
}

/// For callers whose strings are not Fortran's.
#[unsafe(no_mangle)]
unsafe extern "C" fn xerbla_array_(routine: *const u8, length: *const c_int, place: *const c_int) {
    // SAFETY: the name has that many letters, and that is the type of every `xerbla_`.
    unsafe {
        let handler = first_named::<FortranHandler>(c"xerbla_").unwrap_or(xerbla_);
        handler(routine, place, length.read().max(0) as usize)
    }
}

/// It ignores the format and the values that follow these.
#[unsafe(no_mangle)]
unsafe extern "C" fn cblas_xerbla(place: c_int, routine: *const c_char) {
    // SAFETY: the name ends in a zero.
    say_invalid(unsafe { CStr::from_ptr(routine) }.to_bytes(), place);
}
