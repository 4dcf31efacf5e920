//! Prints matrices.

use std::fmt;
use std::ops::Range;

use super::owned::Mat;
use super::views::{MatMut, MatRef};
use crate::base::{Element, Result};

/// With more than twice this many matrices, rows or columns, only this many at each end are printed.
const EDGE: usize = 5;
const GAP: &str = "…";

/// Waits, and prints each matrix by rows. The middle of a large one is left out, and is not read.
///
/// A precision applies to each element. If the device fails, its error is printed instead.
///
/// ```
/// let a = latite::Mat::from_slice(&latite::Device::best()?, 2, 2, &[1.0f32, -20.0, 0.5, 4.0])?;
/// assert_eq!(format!("{a:.1}"), "[  1.0  0.5]\n[-20.0  4.0]");
/// # Ok::<(), latite::Error>(())
/// ```
impl<T: Element> fmt::Display for MatRef<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `to_string` would panic if this returned an error.
        let text = batch_text(*self, formatter.precision());
        formatter.write_str(&text.unwrap_or_else(|error| format!("<{error}>")))
    }
}

impl<T: Element> fmt::Display for MatMut<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(formatter)
    }
}

impl<T: Element> fmt::Display for Mat<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(formatter)
    }
}

/// The ranges of indices that are printed, with `None` for the gap between them.
fn shown(length: usize) -> Vec<Option<Range<usize>>> {
    if length <= 2 * EDGE {
        vec![Some(0..length)]
    } else {
        vec![Some(0..EDGE), None, Some(length - EDGE..length)]
    }
}

fn batch_text<T: Element>(batch: MatRef<T>, precision: Option<usize>) -> Result<String> {
    if batch.count() == 0 {
        return Ok("[]".into());
    }
    if batch.matrices(..1).is_err() {
        // Only the device knows where the matrices of an array of pointers are.
        return batch_text(batch.to_mat()?.view(), precision);
    }
    let mut texts = Vec::new();
    for run in shown(batch.count()) {
        texts.extend(run.is_none().then(|| GAP.to_string()));
        for index in run.unwrap_or_default() {
            texts.push(matrix_text(batch.matrices(index..=index)?, precision)?);
        }
    }
    Ok(texts.join("\n\n"))
}

fn matrix_text<T: Element>(matrix: MatRef<T>, precision: Option<usize>) -> Result<String> {
    if matrix.rows().min(matrix.cols()) == 0 {
        return Ok("[]".into());
    }
    let text =
        |value: &T| precision.map_or(value.to_string(), |digits| format!("{value:.digits$}"));
    let mut lines = Vec::new();
    for rows in shown(matrix.rows()) {
        let mut band = vec![Vec::new(); rows.as_ref().map_or(1, Range::len)];
        for cols in shown(matrix.cols()) {
            let width = cols.as_ref().map_or(1, Range::len);
            let texts = match (&rows, cols) {
                (Some(rows), Some(cols)) => {
                    let block = matrix.block(rows.clone(), cols)?;
                    block.transpose().to_vec()?.iter().map(text).collect()
                }
                _ => vec![GAP.to_string(); band.len() * width],
            };
            band.iter_mut()
                .zip(texts.chunks(width))
                .for_each(|(line, own)| line.extend_from_slice(own));
        }
        lines.append(&mut band);
    }
    let width = |col: usize| lines.iter().map(|line| line[col].chars().count()).max().unwrap_or(0);
    let aligned = |line: &Vec<String>| {
        let texts = line.iter().enumerate().map(|(col, text)| format!("{text:>0$}", width(col)));
        format!("[{}]", Vec::from_iter(texts).join("  "))
    };
    Ok(Vec::from_iter(lines.iter().map(aligned)).join("\n"))
}
