//! The library's messages, on standard error.

use std::fmt::Display;
use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// Writes one line. Unlike `eprintln!`, it neither panics on a closed stream nor takes a lock that a
/// fork may hold. It allocates nothing, since the message may be that memory has run out.
pub fn say(message: impl Display) {
    let mut line = Cursor::new([0; 4096]);
    let _ = writeln!(line, "latite: {message}");
    // SAFETY: the cursor has written that many of its own bytes.
    unsafe {
        libc::write(libc::STDERR_FILENO, line.get_ref().as_ptr().cast(), line.position() as usize)
    };
}

/// Says, once in a process, that a device has failed and where its call goes.
pub fn fall_back(can_forward: bool, cause: &dyn Display) {
    static HAS_SAID: AtomicBool = AtomicBool::new(false);
    if !HAS_SAID.swap(true, Ordering::Relaxed) {
        let fate = if can_forward { "is forwarded" } else { "runs on cpu" };
        say(format_args!("warning: a call {fate}, because its device failed: {cause}"));
    }
}
