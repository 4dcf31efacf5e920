//! Vectors in the host's memory, which give an error where `Vec`'s own methods would abort.
//!
//! Every vector that grows with a problem comes from here. Memory that another crate allocates is
//! covered by a [`room::claim`] instead.

use latite_device::room;

use super::Result;

/// A vector of zeros.
pub fn host_zeros<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>> {
    with_room_for::<T, _>(length, || bytemuck::try_zeroed_vec(length).ok())
}

/// An empty vector that takes this many values without growing.
pub fn host_with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    with_room_for::<T, _>(capacity, || values.try_reserve_exact(capacity).ok())?;
    Ok(values)
}

/// A vector of an iterator's values.
#[inline]
pub fn host_collect<T>(values: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let values = values.into_iter();
    let (min, max) = values.size_hint();
    let mut all = host_with_capacity(min)?;
    if max == Some(min) {
        all.extend(values);
        return Ok(all);
    }
    for value in values {
        host_push(&mut all, value)?;
    }
    Ok(all)
}

/// A vector that repeats `values` this many times.
pub fn host_repeated<T: Copy>(values: &[T], times: usize) -> Result<Vec<T>> {
    host_collect((0..values.len().saturating_mul(times)).map(|index| values[index % values.len()]))
}

/// Appends a value to a vector.
#[inline]
pub fn host_push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    if values.len() == values.capacity() {
        with_room_for::<T, _>(2 * values.len(), || values.try_reserve(1).ok())?;
    }
    values.push(value);
    Ok(())
}

fn with_room_for<T, R>(length: usize, allocate: impl FnOnce() -> Option<R>) -> Result<R> {
    let bytes = length.saturating_mul(size_of::<T>());
    let _claim = room::claim(bytes)?;
    allocate().ok_or_else(|| latite_device::Error::NoRoom { requested: bytes as u64 }.into())
}
