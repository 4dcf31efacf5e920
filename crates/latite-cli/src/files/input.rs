//! Opens a file of either format, and reads it.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use latite::Scalar;

use super::{Cause, FileError, Format, Header, HostMatrix, market, npy};

/// An open file whose header is valid, and asks for no more than the file can hold.
#[derive(Debug)]
pub struct MatrixFile {
    path: PathBuf,
    header: Header,
    body: Body,
}

#[derive(Debug)]
enum Body {
    Market(market::Lines, market::Layout),
    Npy(BufReader<File>, npy::Layout),
}

impl MatrixFile {
    /// Reads the header of a `.mtx` or `.npy` file. Allocates nothing large.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let in_file = |cause: Cause| cause.at(path, None);
        let (mut input, size) = open_regular(path).map_err(in_file)?;
        let (header, body) = match Format::of(path).map_err(in_file)? {
            Format::Market => {
                let mut lines = market::Lines::new(input, size);
                let (header, layout) = market::read_header(&mut lines)
                    .map_err(|cause| cause.at(path, lines.number()))?;
                (header, Body::Market(lines, layout))
            }
            Format::Npy => {
                let (header, layout) = npy::read_header(&mut input, size).map_err(in_file)?;
                (header, Body::Npy(input, layout))
            }
        };
        Ok(Self { path: path.to_owned(), header, body })
    }

    /// The shape and the type of what the file holds.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Reads the values as `T`, and fills in the triangle that a symmetry leaves out.
    ///
    /// A matrix of more than `memory_limit` bytes is refused before anything is allocated. Complex
    /// values for a real `T` are an error, and so is a finite value that is too large for `T`.
    pub fn read<T: Scalar>(mut self, memory_limit: u64) -> Result<HostMatrix<T>, FileError> {
        if self.header.scalar.is_complex() && !T::TYPE.is_complex() {
            return Err(Cause::ComplexAsReal(T::TYPE).at(&self.path, None));
        }
        let matrix = self.header.allocate(memory_limit).and_then(|mut matrix| {
            match &mut self.body {
                Body::Market(lines, layout) => market::read_values(lines, *layout, &mut matrix)?,
                Body::Npy(input, layout) => npy::read_values(input, layout, &mut matrix)?,
            }
            Ok(matrix)
        });
        matrix.map_err(|cause| match &self.body {
            Body::Market(lines, _) => cause.at(&self.path, lines.number()),
            Body::Npy(..) => cause.at(&self.path, None),
        })
    }
}

/// Only a regular file has a size to check its header against, and opening a pipe could block.
fn open_regular(path: &Path) -> Result<(BufReader<File>, u64), Cause> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(Cause::NotRegular);
    }
    Ok((BufReader::with_capacity(1 << 16, File::open(path)?), metadata.len()))
}
