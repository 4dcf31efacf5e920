//! Hashes that are stored, and so must be the same in every build on every platform.

use std::cell::RefCell;
use std::collections::BTreeMap;

type Files = &'static [&'static str];

/// The hash of a family's kernel files, and of the prelude if it has any.
pub fn kernel_hash(prelude: Files, files: Files) -> String {
    thread_local! {
        /// Every plan needs a hash of some 40 KB. Static text is known by its address.
        static KNOWN: RefCell<BTreeMap<[*const [&'static str]; 2], u64>> = RefCell::default();
    }
    let prelude = if files.is_empty() { &[] } else { prelude };
    let bytes = || prelude.iter().chain(files).flat_map(|file| file.bytes());
    // A checkout on Windows may have other line endings.
    let compute = || fnv(bytes().filter(|byte| *byte != b'\r'));
    let known =
        KNOWN.try_with(|known| *known.borrow_mut().entry([prelude, files]).or_insert_with(compute));
    format!("{:016x}", known.unwrap_or_else(|_| compute()))
}

/// The 64-bit FNV-1a hash.
pub fn fnv(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
