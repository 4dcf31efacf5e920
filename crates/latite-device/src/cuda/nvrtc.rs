//! NVIDIA's run-time compiler.
//!
//! It is asked for CUBIN, not PTX: a driver refuses PTX newer than itself, but loads any CUBIN of
//! its own or an earlier major version.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use libloading::Library;

use super::locate;
use crate::lock;
use crate::{Error, Result, Source};

const MIN_MAJOR: u32 = 12;
/// The latest major version of CUDA that is looked for where no driver names its own.
pub const NEWEST_MAJOR: u32 = 13;
/// CUDA 13 dropped the cards below this compute capability.
const MIN_SM_OF_CUDA_13: u32 = 75;

/// Each option, with the first version that has it.
const OPTIONS: [((c_int, c_int), &str); 4] = [
    ((12, 0), "--std=c++17"),
    ((12, 0), "--ptxas-options=-v"),
    // Fewer built-in declarations shorten the front end, which runs on one thread at a time.
    ((12, 4), "--minimal"),
    // NVRTC's own cache would start the driver, and only repeat ours.
    ((12, 9), "--no-cache"),
];

type Program = *mut c_void;
type Strings = *const *const c_char;
type Create = unsafe extern "C" fn(
    *mut Program,
    *const c_char,
    *const c_char,
    c_int,
    Strings,
    Strings,
) -> c_int;
/// The pair of calls that give the size of an output, and then its bytes.
type Output = (
    unsafe extern "C" fn(Program, *mut usize) -> c_int,
    unsafe extern "C" fn(Program, *mut u8) -> c_int,
);

/// A loaded NVRTC library. It needs no driver.
pub struct Nvrtc {
    path: PathBuf,
    version: (c_int, c_int),
    architectures: Vec<u32>,
    create: Create,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: Output,
    cubin: Output,
    _libraries: Vec<Library>,
}

impl Nvrtc {
    /// Finds an NVRTC whose output a driver of this major CUDA version can load on this card.
    pub fn find(driver_major: u32, capability: u32) -> Result<&'static Self> {
        static LOADED: Mutex<Vec<&Nvrtc>> = Mutex::new(Vec::new());
        let suits = |nvrtc: &Nvrtc| {
            nvrtc.version.0 as u32 <= driver_major && nvrtc.architecture(capability).is_some()
        };
        let mut loaded = lock(&LOADED);
        if let Some(nvrtc) = loaded.iter().find(|nvrtc| suits(nvrtc)) {
            return Ok(nvrtc);
        }
        let majors: Vec<u32> = (MIN_MAJOR..=driver_major).rev().collect();
        let mut unsuitable = String::new();
        for path in locate::candidates(&majors) {
            // SAFETY: a file of this name in these places is NVIDIA's library.
            let Ok(nvrtc) = (unsafe { Self::load(&path) }) else { continue };
            let nvrtc: &Self = Box::leak(Box::new(nvrtc));
            loaded.push(nvrtc);
            if suits(nvrtc) {
                return Ok(nvrtc);
            }
            unsuitable = format!(" ({nvrtc} at {} does not suit)", nvrtc.path.display());
        }
        let package = if driver_major >= 13 && capability >= MIN_SM_OF_CUDA_13 {
            "'nvidia-cuda-nvrtc==13.*'"
        } else {
            "nvidia-cuda-nvrtc-cu12"
        };
        Err(Error::Unavailable(format!(
            "found no NVRTC for sm_{capability} and a CUDA {driver_major} driver{unsuitable}. \
             Run `pip install {package}`, install the CUDA toolkit, or set LATITE_NVRTC to the \
             library's path"
        )))
    }

    /// # Safety
    /// `path` is NVRTC or is absent.
    unsafe fn load(path: &Path) -> std::result::Result<Self, libloading::Error> {
        // NVRTC opens its builtins by bare name, which works only if they are already loaded.
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let pattern = if cfg!(windows) { "nvrtc-builtins64_*" } else { "libnvrtc-builtins.so.*" };
        let builtins = folder.map(|folder| locate::matches(folder, pattern));
        // SAFETY: the caller vouches for the library, and the signatures are those of nvrtc.h.
        unsafe {
            let mut libraries: Vec<Library> =
                builtins.iter().flatten().filter_map(|file| Library::new(file).ok()).collect();
            let library = Library::new(path)?;
            type Query = unsafe extern "C" fn(*mut c_int) -> c_int;
            type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
            let (mut version, mut count) = ((0, 0), 0);
            library.get::<Version>("nvrtcVersion")?(&mut version.0, &mut version.1);
            library.get::<Query>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0u32; count as usize];
            library.get::<Query>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr().cast());
            Ok(Self {
                path: path.to_owned(),
                version,
                architectures,
                create: *library.get("nvrtcCreateProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                cubin: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
                _libraries: {
                    libraries.push(library);
                    libraries
                },
            })
        }
    }

    /// The nearest target whose CUBIN runs on this card: the same major version, and no newer.
    fn architecture(&self, capability: u32) -> Option<u32> {
        let runs = |target: &u32| target / 10 == capability / 10 && *target <= capability;
        self.architectures.iter().copied().filter(runs).max()
    }

    /// All but the text that decides a CUBIN. The driver has no part in that.
    pub(super) fn fingerprint(&self, capability: u32) -> String {
        format!("{self} {:?}", self.options(capability))
    }

    fn options(&self, capability: u32) -> Vec<String> {
        let target = self.architecture(capability).unwrap_or(capability);
        // The suffix unlocks Hopper's own instructions.
        let suffix = if target == 90 { "a" } else { "" };
        let known = OPTIONS.iter().filter(|(since, _)| self.version >= *since);
        let known = known.map(|(_, option)| option.to_string());
        [format!("--gpu-architecture=sm_{target}{suffix}")].into_iter().chain(known).collect()
    }

    /// Returns the CUBIN, and the report of its registers, stack frame and spills.
    pub fn compile(&self, source: &Source, capability: u32) -> Result<(Vec<u8>, String)> {
        let rejected = |reason: String| Error::Rejected { kernel: source.entry, reason };
        let terminated = |text: &str| CString::new(text).map_err(|nul| rejected(nul.to_string()));
        let (text, name) = (terminated(&source.text)?, terminated(source.entry)?);
        let options = self.options(capability);
        let options: Vec<CString> = options.iter().map(|o| terminated(o)).collect::<Result<_>>()?;
        let pointers: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();

        let mut program = null_mut();
        // SAFETY: the strings outlive the program, and each output gets the size that NVRTC names.
        let (status, log, cubin) = unsafe {
            let status =
                (self.create)(&mut program, text.as_ptr(), name.as_ptr(), 0, null(), null());
            if status != 0 {
                return Err(rejected(format!("NVRTC failed with code {status}")));
            }
            let status = (self.compile)(program, pointers.len() as c_int, pointers.as_ptr());
            let [log, cubin] = [self.log, self.cubin].map(|(get_size, get_bytes)| {
                let mut size = 0;
                get_size(program, &mut size);
                let mut bytes = vec![0; size];
                if size > 0 {
                    get_bytes(program, bytes.as_mut_ptr());
                }
                bytes
            });
            (self.destroy)(&mut program);
            (status, log, cubin)
        };
        let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
        if status == 0 { Ok((cubin, log)) } else { Err(rejected(log)) }
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "NVRTC {}.{}", self.version.0, self.version.1)
    }
}
