//! Writes an array of the matrix's own type.

use std::io::{self, Write};

use latite::Scalar;
use latite_core::with_scalar;
use npyz::{AutoSerialize, Order, WriteOptions, WriterBuilder};

use crate::files::HostMatrix;

pub fn write<T: Scalar>(
    output: &mut impl Write,
    shape: &[usize],
    matrix: &HostMatrix<T>,
) -> io::Result<()> {
    with_scalar!(T::TYPE, Stored => write_as::<Stored, T>(output, shape, matrix))
}

/// `Stored` is `T` again, as a type that npyz is known to write.
fn write_as<Stored: Scalar + AutoSerialize, T: Scalar>(
    output: &mut impl Write,
    shape: &[usize],
    &HostMatrix { rows, cols, count, ref values, .. }: &HostMatrix<T>,
) -> io::Result<()> {
    // One matrix is in Fortran's order already, but that order would interleave a batch.
    let order = if count == 1 && cols > 1 { Order::Fortran } else { Order::C };
    let shape: Vec<_> = shape.iter().map(|&extent| extent as u64).collect();
    let options = WriteOptions::new().default_dtype().order(order).shape(&shape);
    let mut writer = options.writer(output).begin_nd()?;
    let mut push = |value: &T| writer.push(&Stored::from_c64(value.to_c64()));
    if order == Order::Fortran || values.is_empty() {
        values.iter().try_for_each(push)?;
    } else {
        for matrix in values.chunks(rows * cols) {
            (0..rows).flat_map(|row| matrix[row..].iter().step_by(rows)).try_for_each(&mut push)?;
        }
    }
    writer.finish()
}
