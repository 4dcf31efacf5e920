//! `latite._native`, which only the Python package calls. `_native.pyi` declares it.

mod call;
mod compute;
mod devices;
mod dlpack;
mod errors;
mod holding;
mod routine;
mod stack;
mod warnings;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use latite::internal::queue;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::call::run;
    use crate::errors::Outcome;
    use crate::{devices, holding};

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
    fn forget_parameters() {
        devices::forget();
    }

    /// Makes a stream wait for what our own on that card holds now.
    #[pyfunction]
    fn order_before(py: Python, card: usize, stream: usize) -> Outcome<()> {
        let [ours, theirs] = [None, Some(stream)].map(|stream| devices::on_card(py, card, stream));
        Ok(queue(&theirs?).follow(queue(&ours?)).map_err(latite::Error::from)?)
    }

    /// Waits for the calls that hold inputs, lets those go, and empties the pools.
    #[pyfunction]
    fn release_memory(py: Python) -> Outcome<()> {
        holding::release_all(py)?;
        let open = devices::all();
        py.detach(|| open.iter().for_each(latite::Device::release_idle_memory));
        Ok(())
    }

    /// To be called as Python exits.
    #[pyfunction]
    fn close(py: Python) {
        holding::close(py);
    }

    /// Runs the `latite` command, and returns its exit status. `program` starts it again.
    #[pyfunction]
    fn main(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| latite_cli::run_as(program, arguments))
    }
}
