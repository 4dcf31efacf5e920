//! All the kernel text that depends on a vendor. Assembly and tests of the compiler stand only here.
//!
//! Each header in this folder describes a set of primitives, and has what all targets share of it.
//! The header of the same name in `cuda/` or `opencl/` implements the set. OpenCL emulates what it
//! lacks, so that the kernels' logic is tested without a GPU.
//!
//! A new target needs such a folder, a branch in `for_each_target!`, and its own
//! [`Features`](latite_device::Features), which tell the host what it may ask of a kernel.

/// The text of a header, named so that a compiler's messages point into it.
macro_rules! header {
    ($($path:literal),+) => {
        concat!("#line 1 \"target/", $($path,)+ "\"\n", include_str!(concat!($($path),+)))
    };
}

/// Every target's header of this name. The preprocessor keeps that of its own target.
macro_rules! for_each_target {
    ($name:literal) => {
        concat!(
            "#if defined(__OPENCL_VERSION__)\n",
            header!("opencl/", $name),
            "#elif defined(__CUDA_ARCH__)\n",
            header!("cuda/", $name),
            "#else\n#error this target has no primitives\n#endif\n",
        )
    };
}

pub const LANGUAGE: &str = concat!(for_each_target!("language.h"), header!("language.h"));
pub const ARITHMETIC: &str = concat!(header!("arithmetic.h"), for_each_target!("arithmetic.h"));
pub const UNCONTRACTED: &str =
    concat!(header!("uncontracted.h"), for_each_target!("uncontracted.h"));
pub const WARP: &str = concat!(header!("warp.h"), for_each_target!("warp.h"));
pub const TEAM_EXCHANGES: &str = concat!(header!("team.h"), for_each_target!("team.h"));
pub const ASYNC_COPY: &str = concat!(for_each_target!("async_copy.h"), header!("async_copy.h"));
pub const F64_MMA: &str =
    concat!(header!("mma_layout.h"), header!("f64_mma.h"), for_each_target!("f64_mma.h"));
pub const LANES: &str =
    concat!(header!("mma_layout.h"), header!("lanes.h"), for_each_target!("lanes.h"));
pub const HALF_MMA: &str =
    concat!(header!("mma_layout.h"), header!("half_mma.h"), for_each_target!("half_mma.h"));
pub const GROUP_SYNC: &str = concat!(for_each_target!("group_sync.h"), header!("group_sync.h"));
pub const ALL_GATHER: &str = concat!(header!("all_gather.h"), for_each_target!("all_gather.h"));

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    fn files_outside_target(folder: &Path) -> Vec<PathBuf> {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let paths = paths.filter(|path| !path.ends_with("target"));
        paths
            .flat_map(|path| if path.is_dir() { files_outside_target(&path) } else { vec![path] })
            .collect()
    }

    /// Compilers' own macros and intrinsics all start with two underscores.
    #[test]
    fn no_other_folder_has_assembly_or_names_a_target() {
        let files =
            files_outside_target(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/kernels"));
        assert!(files.iter().any(|path| path.ends_with("prelude/scalar.h")));
        for path in files {
            let text = fs::read_to_string(&path).unwrap();
            for word in text.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
                let is_reserved = word.starts_with("__")
                    || ["asm", "OPENCL", "IS_GPU", "Cuda", "OpenCl"].contains(&word);
                assert!(!is_reserved, "{} has `{word}`", path.display());
            }
        }
    }
}
