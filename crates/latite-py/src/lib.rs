//! `latite._native`, which only the Python package calls. `_native.pyi` declares it.
//!
//! It knows no routine. It gets an operation by its name, and reads all else from the signature.

mod allocator;
mod argument;
mod call;
mod capsule;
mod describe;
mod devices;
mod dlpack;
mod errors;
mod graphs;
mod job;
mod keep_alive;
mod plan;
mod routine;
mod signals;
mod warnings;
mod xla;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use latite_core::plan::Device;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::call::run;
    #[pymodule_export]
    use crate::describe::{describe, infer, multiply_adds, raise_failure, routines};
    use crate::errors::Outcome;
    #[pymodule_export]
    use crate::xla::xla_handler;
    use crate::{devices, keep_alive, plan, xla};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Tells where NVIDIA's pip packages may be.
    #[pyfunction]
    fn set_sites(folders: Vec<PathBuf>) {
        latite_device::set_python_sites(folders);
    }

    /// The name of each device that can be opened, and whether it is a GPU.
    #[pyfunction]
    fn list_devices(py: Python) -> Vec<(String, bool)> {
        let listings = py.detach(latite_device::list).into_iter();
        let usable = listings.filter_map(|listing| listing.device.ok());
        usable.map(|info| (info.name.to_string(), info.is_gpu)).collect()
    }

    /// Fails unless the device can be opened.
    #[pyfunction]
    fn open_device(py: Python, name: &str) -> Outcome<()> {
        devices::named(py, Some(name)).map(drop)
    }

    /// Makes later calls read the tuning database again.
    #[pyfunction]
    fn forget_parameters(py: Python) {
        plan::forget(py);
        devices::forget();
        xla::forget_devices();
    }

    /// Makes a stream wait for the work that Latite's own stream on that card has been given.
    #[pyfunction]
    fn order_before(py: Python, card: usize, stream: usize) -> Outcome<()> {
        let [ours, theirs] =
            [None, Some(stream)].map(|stream| devices::on_card(py, card, stream, None));
        Ok(theirs?.queue().follow(ours?.queue())?)
    }

    /// Waits for the calls that hold inputs, lets those go, and frees the graphs and the pools.
    #[pyfunction]
    fn release_memory(py: Python) -> Outcome<()> {
        keep_alive::release_all(py)?;
        plan::forget(py);
        let open = devices::all();
        py.detach(|| open.iter().for_each(Device::release_idle_memory));
        Ok(())
    }

    /// Stops the thread that releases inputs. The package calls this as Python exits.
    #[pyfunction]
    fn close(py: Python) {
        keep_alive::close(py);
    }

    /// Runs the `latite` command, and returns its exit status. `program` starts it again.
    #[pyfunction]
    fn main(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| latite_cli::run_as(program, arguments))
    }
}
