//! Writes the array format.

use std::io::{self, Write};

use latite::{Scalar, c64};

use crate::files::HostMatrix;

pub fn write<T: Scalar>(output: &mut impl Write, matrix: &HostMatrix<T>) -> io::Result<()> {
    let field = if T::TYPE.is_complex() { "complex" } else { "real" };
    writeln!(output, "%%MatrixMarket matrix array {field} general")?;
    writeln!(output, "{} {}", matrix.rows, matrix.cols)?;
    for value in &matrix.values {
        // The format names no precision, so an `f32` gets the digits that are exact as `f64` too.
        let c64 { re, im } = value.to_c64();
        if T::TYPE.is_complex() {
            writeln!(output, "{re:?} {im:?}")?;
        } else {
            writeln!(output, "{re:?}")?;
        }
    }
    Ok(())
}
