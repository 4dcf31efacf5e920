//! Moves a view's elements to and from the host, where they are dense and column-major.

use super::common::*;
use super::elementwise::copy;
use crate::base::Element;

/// The view's offset in bytes, if its elements are one run of bytes.
fn contiguous_start(view: &View) -> Option<usize> {
    (view.is_dense() && !view.is_conjugated)
        .then(|| view.layout.offset().wrapping_mul(view.scalar.size()))
}

/// On `cpu`, a dense batch like `other` whose elements start here.
fn over<'a>(first: *const u8, other: &View<'a>) -> View<'a> {
    let layout = Layout::dense(other.count(), other.rows(), other.cols());
    View::new(other.device, Memory(first.expose_provenance()), other.scalar, layout)
}

/// The bytes are those of a slice of the view's type.
pub fn upload(bytes: &[u8], to: View) -> Result<()> {
    let (given, needed) = (bytes.len() / to.scalar.size(), to.layout.elements());
    if given != needed {
        let (count, [rows, cols]) = (to.count(), to.shape());
        return Err(Error::shape(format!(
            "{count} × {rows}×{cols} takes {needed} values, not {given}"
        )));
    }
    match contiguous_start(&to) {
        // SAFETY: the range is exactly the view's elements.
        Some(start) => Ok(unsafe { to.device.queue().write(to.memory, start, bytes) }?),
        None if to.device.is_host() => copy::plain(over(bytes.as_ptr(), &to), to),
        None => {
            let dense = Scratch::like(&to, to.rows(), to.cols())?;
            upload(bytes, dense.view())?;
            copy::plain(dense.view(), to)
        }
    }
}

pub fn download(from: View, bytes: &mut [u8]) -> Result<()> {
    assert_eq!(bytes.len(), from.layout.elements() * from.scalar.size());
    match contiguous_start(&from) {
        // SAFETY: the range is exactly the view's elements.
        Some(start) => Ok(unsafe { from.device.queue().read(from.memory, start, bytes) }?),
        None if from.device.is_host() => copy::plain(from, over(bytes.as_mut_ptr(), &from)),
        None => {
            let dense = Scratch::like(&from, from.rows(), from.cols())?;
            copy::plain(from, dense.view())?;
            download(dense.view(), bytes)
        }
    }
}

pub fn download_vec<T: Element>(from: View) -> Result<Vec<T>> {
    let mut values = host_zeros(from.layout.elements())?;
    download(from, bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

impl View<'_> {
    /// Downloads a few values of any type, for a stage on the host.
    pub fn to_c64(self) -> Result<Vec<c64>> {
        with_any_scalar!(self.scalar, T => {
            host_collect(download_vec::<T>(self)?.into_iter().map(Scalar::to_c64))
        })
    }

    /// The reverse of [`View::to_c64`].
    pub fn set_from_c64(self, values: &[c64]) -> Result<()> {
        with_any_scalar!(self.scalar, T => {
            let rounded = host_collect(values.iter().map(|&value| T::from_c64(value)))?;
            upload(bytemuck::cast_slice(&rounded), self)
        })
    }
}
