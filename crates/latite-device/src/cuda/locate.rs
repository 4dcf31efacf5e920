//! Lists the places where NVRTC may be: CUDA installations and NVIDIA's pip packages.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static PYTHON_SITES: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Tells where the Python that hosts this process keeps its packages. The environment may not reveal
/// that.
pub fn set_python_sites(folders: Vec<PathBuf>) {
    PYTHON_SITES.get_or_init(|| folders.into_iter().filter(|path| path.is_absolute()).collect());
}

/// NVRTC's file name for one major version of CUDA.
fn file_name(major: u32) -> String {
    if cfg!(windows) { format!("nvrtc64_{major}0_0.dll") } else { format!("libnvrtc.so.{major}") }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn path_list(name: &str) -> Vec<PathBuf> {
    // An empty or relative entry means the working folder, which is no place to load code from.
    let list = env::var_os(name).unwrap_or_default();
    env::split_paths(&list).filter(|path| path.is_absolute()).collect()
}

/// The paths under `root` that match `pattern`, last name first, which puts new versions first.
pub fn matches(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{pattern}", glob::Pattern::escape(&root.to_string_lossy()));
    let mut paths: Vec<PathBuf> = glob::glob(&pattern).into_iter().flatten().flatten().collect();
    paths.reverse();
    paths
}

/// What to try, in order, for these major versions. `LATITE_NVRTC` names the only file to try.
pub fn candidates(majors: &[u32]) -> Box<dyn Iterator<Item = PathBuf>> {
    if let Some(chosen) = variable("LATITE_NVRTC") {
        return Box::new([chosen].into_iter());
    }
    let names: Vec<String> = majors.iter().copied().map(file_name).collect();
    // Each place is listed only if the earlier ones have failed, since every process pays for that.
    let places: [fn() -> Vec<PathBuf>; 5] = [
        || {
            toolkit_folders(
                ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().filter_map(variable),
            )
        },
        // A bare name leaves the search to the system's loader.
        || vec![PathBuf::new()],
        || {
            toolkit_folders(
                matches(Path::new("/usr/local"), "cuda*").into_iter().chain(["/opt/cuda".into()]),
            )
        },
        || pip_folders(PYTHON_SITES.get().cloned().unwrap_or_else(|| path_list("PYTHONPATH")), &[]),
        || pip_folders(Vec::new(), &python_prefixes()),
    ];
    Box::new(places.into_iter().flat_map(|place| place()).flat_map(move |folder| {
        let files = names.iter().map(|name| folder.join(name));
        Vec::from_iter(files.filter(|file| folder.as_os_str().is_empty() || file.is_file()))
    }))
}

fn toolkit_folders(toolkits: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    toolkits.flat_map(|root| ["lib64", "lib", "bin", "bin/x64"].map(|sub| root.join(sub))).collect()
}

fn python_prefixes() -> Vec<PathBuf> {
    let mut prefixes: Vec<PathBuf> =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).collect();
    prefixes.extend(path_list("PATH").iter().filter_map(|bin| Some(bin.parent()?.to_owned())));
    if let Some(home) = dirs::home_dir() {
        prefixes.push(home.join(".local"));
        prefixes.extend(matches(&home, ".pyenv/versions/*"));
    }
    prefixes
}

fn pip_folders(mut sites: Vec<PathBuf>, prefixes: &[PathBuf]) -> Vec<PathBuf> {
    for prefix in prefixes {
        sites.extend(matches(prefix, "lib/python3*/*-packages"));
        sites.push(prefix.join("Lib/site-packages"));
    }
    // CUDA 13's packages share `nvidia/cu13`; CUDA 12's NVRTC has `nvidia/cuda_nvrtc`.
    let patterns = ["nvidia/cu*/lib", "nvidia/cu*/bin", "nvidia/cu*/bin/x86_64"];
    sites.iter().flat_map(|site| patterns.iter().flat_map(|sub| matches(site, sub))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_pip_layouts_are_found_under_a_prefix_with_odd_characters() {
        let root = tempfile::tempdir().unwrap();
        let prefix = root.path().join("my [env]");
        let site = prefix.join("lib/python3.12/site-packages");
        let expected = ["nvidia/cuda_nvrtc/lib", "nvidia/cu13/lib"].map(|sub| site.join(sub));
        expected.iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        assert_eq!(pip_folders(Vec::new(), &[prefix]), expected);
        assert_eq!(pip_folders(vec![site], &[]), expected);
    }
}
