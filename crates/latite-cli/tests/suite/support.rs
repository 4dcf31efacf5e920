//! Devices, matrices and processes for the tests.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Once};

use latite::{Device, DeviceKind, Mat, MatRef, Scalar, ScalarType, c64, internal};
use npyz::WriterBuilder;
use serde_json::Value;

/// Keeps the tests' kernels out of the user's own cache. It comes before anything opens a device.
pub fn isolate() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        if std::env::var_os("LATITE_HOME").is_none() {
            // SAFETY: no driver is loaded yet, so only Rust reads the environment, under its lock.
            unsafe {
                std::env::set_var(
                    "LATITE_HOME",
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join("home"),
                )
            };
        }
    });
}

/// The device that `LATITE_DEVICE` names, else all.
pub fn device_names() -> &'static [String] {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        isolate();
        let names =
            std::env::var("LATITE_DEVICE").map_or_else(|_| Device::names(), |name| vec![name]);
        let has_opencl = names.iter().any(|name| name.starts_with("opencl"));
        assert!(
            has_opencl || std::env::var_os("LATITE_REQUIRE_OPENCL").is_none(),
            "no OpenCL device"
        );
        names
    });
    &NAMES
}

/// A new queue on each device.
pub fn devices() -> impl Iterator<Item = Device> {
    device_names().iter().map(|name| Device::open(name).unwrap())
}

/// Those that run kernels.
pub fn accelerators() -> impl Iterator<Item = Device> {
    devices().filter(|device| device.kind() != DeviceKind::Cpu)
}

pub fn cpu() -> Device {
    isolate();
    Device::cpu().unwrap()
}

/// The pose of the environment, and this one.
pub fn pose(more: &str) -> String {
    format!("{},{more}", std::env::var("LATITE_POSE").unwrap_or_default())
}

/// The pose of the environment, for a process that is to fill the kernel cache.
pub fn caching_pose() -> String {
    pose("").replace("uncached", "")
}

/// Another queue on the same card, under this pose as well as that of the environment.
pub fn posed(device: &Device, more: &str) -> Device {
    internal::open_posed(&device.name(), pose(more).parse().unwrap()).unwrap()
}

/// Those of these types that a test is to take on this device.
///
/// With `LATITE_SHARE_TYPES` set, a second run under the `laptop` pose takes those without `f64`, and
/// OpenCL is spared compiling them twice.
pub fn due(device: &Device, types: &[ScalarType]) -> Vec<ScalarType> {
    let is_shared = std::env::var_os("LATITE_SHARE_TYPES").is_some()
        && device.kind() == DeviceKind::OpenCl
        && !internal::queue(device).info().is_gpu;
    let is_due =
        |scalar: &ScalarType| device.supports(*scalar) && (scalar.is_double() || !is_shared);
    types.iter().copied().filter(is_due).collect()
}

/// Defines a test whose body runs for each device and each type `T` that it has.
macro_rules! test_everywhere {
    ($(#[$attribute:meta])* fn $name:ident<$scalar:ident>($device:ident) $body:block) => {
        $(#[$attribute])*
        #[test]
        fn $name() {
            fn body<$scalar: latite::Scalar>($device: &latite::Device) $body
            for device in $crate::support::devices() {
                for scalar in $crate::support::due(&device, latite::ScalarType::ALL) {
                    println!("{scalar} on {device}");
                    latite::with_scalar!(scalar, T => body::<T>(&device));
                }
                assert_eq!(latite::internal::fallbacks(&device), 0);
            }
        }
    };
}
pub(crate) use test_everywhere;

pub fn real<T: Scalar>(value: f64) -> T {
    T::from_c64(value.into())
}

pub fn reals<T: Scalar>(values: &[f64]) -> Vec<T> {
    values.iter().map(|&value| real(value)).collect()
}

/// A batch of real square matrices, each written by rows.
pub fn squares<T: Scalar, const CELLS: usize>(
    device: &Device,
    matrices: &[[f64; CELLS]],
) -> Mat<T> {
    let order = CELLS.isqrt();
    let element = |matrix: usize, row, col| real(matrices[matrix][row * order + col]);
    Mat::batch_from_fn(device, matrices.len(), order, order, element).unwrap()
}

pub fn column<T: Scalar>(device: &Device, values: &[f64]) -> Mat<T> {
    Mat::from_slice(device, values.len(), 1, &reals(values)).unwrap()
}

/// Seeded values in (−1, 1), complex if the type is, and exact in it.
pub fn random_values<T: Scalar>(length: usize, seed: u64) -> Vec<c64> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut part = move || 2.0 * random.f64() - 1.0;
    (0..length).map(|_| T::from_c64(c64::new(part(), part())).to_c64()).collect()
}

pub fn upload<T: Scalar>(device: &Device, rows: usize, values: &[c64]) -> Mat<T> {
    Mat::from_fn(device, rows, values.len() / rows, |row, col| {
        T::from_c64(values[col * rows + row])
    })
    .unwrap()
}

pub fn download<T: Scalar>(view: MatRef<T>) -> Vec<c64> {
    view.to_vec().unwrap().into_iter().map(Scalar::to_c64).collect()
}

pub fn bits<T: Scalar>(view: MatRef<T>) -> Vec<[u64; 2]> {
    download(view).iter().map(|value| [value.re.to_bits(), value.im.to_bits()]).collect()
}

#[track_caller]
pub fn assert_close(actual: impl Into<c64>, expected: impl Into<c64>, relative_error: f64) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!(
        (actual - expected).norm() <= relative_error * expected.norm(),
        "{actual} is not {expected}"
    );
}

/// The `latite` program.
pub fn latite(arguments: &[&str]) -> Command {
    isolate();
    let mut command = Command::new(env!("CARGO_BIN_EXE_latite"));
    command.args(arguments);
    command
}

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl From<std::process::Output> for Finished {
    fn from(ended: std::process::Output) -> Self {
        let [output, errors] =
            [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: ended.status.code(), output, errors }
    }
}

impl Finished {
    #[track_caller]
    pub fn expect(self, status: i32, in_errors: &str) -> Self {
        assert!(self.status == Some(status) && self.errors.contains(in_errors), "{self:#?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.output).unwrap()
    }

    pub fn warnings(&self) -> usize {
        self.errors.matches("warning:").count()
    }
}

pub fn finish(command: &mut Command) -> Finished {
    command.output().unwrap().into()
}

/// Writes a real square matrix, given by rows, as a Matrix Market file.
pub fn write_matrix(folder: &Path, name: &str, by_rows: &[f64]) -> PathBuf {
    let order = by_rows.len().isqrt();
    let entries: String = (0..by_rows.len())
        .map(|n| format!("{:e}\n", by_rows[n % order * order + n / order]))
        .collect();
    let path = folder.join(name);
    std::fs::write(
        &path,
        format!("%%MatrixMarket matrix array real general\n{order} {order}\n{entries}"),
    )
    .unwrap();
    path
}

/// Runs the calling test again, alone in a new process with these variables, and there runs `body`.
pub fn in_own_process(variables: &[(&str, &str)], body: impl FnOnce()) {
    const MARK: &str = "LATITE_TEST_IS_ALONE";
    isolate();
    if std::env::var_os(MARK).is_some() {
        return body();
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    let finished =
        finish(command.args(["--exact", &name]).env(MARK, "1").envs(variables.iter().copied()));
    assert!(
        finished.status == Some(0) && finished.output.contains("1 passed"),
        "{}",
        finished.output
    );
}

pub fn write_npy(path: &Path, shape: &[u64], values: &[f32]) {
    let options = npyz::WriteOptions::new().default_dtype().shape(shape);
    let mut writer = options.writer(std::fs::File::create(path).unwrap()).begin_nd().unwrap();
    writer.extend(values.iter().copied()).unwrap();
    writer.finish().unwrap();
}

pub fn read_npy<T: npyz::Deserialize>(path: &Path) -> (Vec<u64>, Vec<T>) {
    let file = npyz::NpyFile::new(std::fs::File::open(path).unwrap()).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}
