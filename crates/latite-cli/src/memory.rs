//! Vectors whose size depends on the input. Where Rust's own would abort the process, these fail.

use latite_device::room;

#[derive(Debug, thiserror::Error)]
#[error("out of memory: {0} bytes cannot be allocated")]
pub struct OutOfMemory(usize);

/// Makes room for so many more elements. A vector that must grow at least doubles.
pub fn reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    if more <= vector.capacity() - vector.len() {
        return Ok(());
    }
    let length = vector.len().saturating_add(more.max(vector.len()));
    let bytes = length.saturating_mul(size_of::<T>());
    let _claim = room::claim(bytes).map_err(|_| OutOfMemory(bytes))?;
    vector.try_reserve_exact(length - vector.len()).map_err(|_| OutOfMemory(bytes))
}

pub fn push<T>(vector: &mut Vec<T>, element: T) -> Result<(), OutOfMemory> {
    reserve(vector, 1).map(|()| vector.push(element))
}

pub fn collect<T>(elements: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut vector = Vec::new();
    reserve(&mut vector, elements.len())?;
    vector.extend(elements);
    Ok(vector)
}

pub fn filled<T: Clone>(element: T, length: usize) -> Result<Vec<T>, OutOfMemory> {
    collect(std::iter::repeat_n(element, length))
}

pub fn repeated<T: Copy>(elements: &[T], times: usize) -> Result<Vec<T>, OutOfMemory> {
    collect((0..elements.len().saturating_mul(times)).map(|index| elements[index % elements.len()]))
}
