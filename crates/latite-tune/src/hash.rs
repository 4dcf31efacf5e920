//! Hashes that are stored, and so must be the same in every build on every platform.

/// The hash of a family's kernel files, and of the prelude if it has any.
pub fn kernel_hash(prelude: &[&str], files: &[&str]) -> String {
    let prelude = if files.is_empty() { &[] } else { prelude };
    let bytes = prelude.iter().chain(files).flat_map(|file| file.bytes());
    // A checkout on Windows may have other line endings.
    format!("{:016x}", fnv(bytes.filter(|byte| *byte != b'\r')))
}

/// The 64-bit FNV-1a hash.
pub fn fnv(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
