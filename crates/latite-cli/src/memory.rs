//! Vectors whose size depends on the input. Where Rust's own would abort the process, these fail.

#[derive(Debug, thiserror::Error)]
#[error("out of memory: {0} bytes cannot be allocated")]
pub struct OutOfMemory(u128);

/// Makes room for so many more elements.
pub fn reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    let bytes = (vector.len() as u128 + more as u128) * size_of::<T>() as u128;
    vector.try_reserve(more).map_err(|_| OutOfMemory(bytes))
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
