//! Moves matrices that no single stride describes into a dense batch, and back.

mod host;

use std::ops::RangeInclusive;

use super::common::*;
use crate::view::{Axis, Part, offset_along};

/// The indices of a nested batch that one launch can follow.
const MAX_AXES: usize = 6;

kernel_family! {
    pub struct Gather { scalar: ScalarType, mixed: bool, pointers: bool }
    name = "gather";
    parameters {
        /// The columns that a thread moves.
        cols = [1, 2, 4, 8],
        threads = [4, 8, 16, 32, 64, 128, 256, 512],
    }
    model = |_, _| halving_from(256).map(|threads| Parameters { cols: 4, threads });
    entry = "gather";
    text = [ELEMENT, Fill::TEXT, Member::TEXT, Problem::TEXT, kernel_file!("gather.cl")];
    defines = |key, point| {
        COLS: point.cols,
        IS_MIXED: key.mixed,
        HAS_POINTERS: key.pointers,
        IS_INTEGER: key.scalar == ScalarType::I32,
    };
    host_cost = 16;
}

c_enum! {
    /// What a matrix is padded with.
    pub enum Fill {
        Zero,
        /// The identity. The matrix is square.
        Identity,
        /// Pivots that swap nothing. One of the matrix's own that leads into the padding is made plainly
        /// wrong on the way in. On the way out, where a NaN has put it, it becomes the last row.
        Pivots,
    }
}

c_struct! {
    /// Where one matrix lies, and its index in the caller's batch.
    pub struct Member {
        matrix: usize,
        offset: isize,
        row_stride: isize,
        col_stride: isize,
        rows: usize,
        cols: usize,
    }
}

impl Member {
    pub fn new(
        matrix: usize,
        Layout { offset, row_stride, col_stride, rows, cols, .. }: Layout,
    ) -> Self {
        Self { matrix, offset, row_stride, col_stride, rows, cols }
    }
}

c_struct! {
    struct Problem {
        /// The first matrix. With a table, this has only its place there and the dense extents.
        shared: Member,
        count: usize,
        dense_offset: isize,
        /// The range of row − col that is moved.
        min_below: isize,
        max_below: isize,
        extents: [usize; 6],
        strides: [isize; 6],
        axes: i32,
        fill: Fill,
        first_pivot: i32,
        is_outwards: i32,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Inwards,
    Outwards,
}

/// How the matrices are found, from the offset of [`Move::stored`] on.
#[derive(Clone, Copy)]
pub enum Places<'a> {
    /// The matrices share the view's layout, and lie along these axes, the fastest first.
    Axes(&'a [Axis]),
    /// A table of [`Member`]s describes them. None is larger than a dense matrix.
    Table(PerMatrix<'a>),
}

#[derive(Clone, Copy)]
pub struct Move<'a> {
    pub stored: View<'a>,
    pub places: Places<'a>,
    /// Whether the stored memory is an array with an address for each matrix. OpenCL has none.
    pub has_pointers: bool,
    /// The first matrix's place along the axes, or in the table.
    pub first: usize,
    /// A column-major batch. With a table, it has under 2³¹ elements.
    pub dense: View<'a>,
    pub part: Part,
    pub fill: Fill,
    /// The number that pivots give the first row.
    pub first_pivot: i32,
}

impl Move<'_> {
    pub fn run(self, way: Way) -> Result<()> {
        match self.places {
            _ if self.dense.is_empty() => Ok(()),
            _ if self.dense.device.is_host() => host::run(self, way),
            Places::Axes(axes) if axes.len() > MAX_AXES => self.launch_in_slabs(axes, way),
            Places::Axes(axes) => self.launch(axes, way),
            Places::Table(_) => self.launch(&[], way),
        }
    }

    /// The values of row − column whose elements are moved.
    fn diagonals(&self) -> RangeInclusive<isize> {
        let nearest = isize::from(matches!(self.part, Part::UnitTriangle(_)));
        match self.part {
            Part::Whole => isize::MIN..=isize::MAX,
            Part::Triangle(Triangle::Lower) | Part::UnitTriangle(Triangle::Lower) => {
                nearest..=isize::MAX
            }
            Part::Triangle(Triangle::Upper) | Part::UnitTriangle(Triangle::Upper) => {
                isize::MIN..=-nearest
            }
        }
    }

    /// The host walks along the axes that the kernel has no room for.
    fn launch_in_slabs(self, axes: &[Axis], way: Way) -> Result<()> {
        let (fast, slow) = axes.split_at(MAX_AXES);
        let (each, mut done) = (fast.iter().map(|axis| axis.extent).product::<usize>(), 0);
        while done < self.dense.count() {
            let (slab, first) = ((self.first + done) / each, (self.first + done) % each);
            let (mut stored, end) = (self.stored, self.dense.count().min(done + each - first));
            stored.layout.offset += offset_along(slow, slab);
            Self { stored, first, dense: self.dense.matrices(done..end), ..self }
                .launch(fast, way)?;
            done = end;
        }
        Ok(())
    }

    fn launch(self, axes: &[Axis], way: Way) -> Result<()> {
        let Self { stored, dense, fill, first_pivot, .. } = self;
        let (scalar, [rows, cols], count) = (dense.scalar, dense.shape(), dense.count());
        let problem = Problem {
            shared: Member::new(self.first, Layout { rows, cols, ..stored.layout }),
            count,
            dense_offset: dense.layout.offset,
            min_below: *self.diagonals().start(),
            max_below: *self.diagonals().end(),
            extents: std::array::from_fn(|axis| axes.get(axis).map_or(1, |own| own.extent)),
            strides: std::array::from_fn(|axis| axes.get(axis).map_or(0, |own| own.stride)),
            axes: axes.len() as i32,
            fill,
            first_pivot,
            is_outwards: (way == Way::Outwards).into(),
        };
        let (mixed, members) = match self.places {
            Places::Table(table) => (true, table.memory),
            Places::Axes(_) => (false, dense.memory),
        };
        let key = Gather { scalar, mixed, pointers: self.has_pointers };
        dense.device.launch(key, &[&problem, &members, &stored.memory, &dense.memory], |point| {
            Grid::moving(
                (rows * cols.div_ceil(point.cols) * count).div_ceil(point.threads),
                scalar,
                8 * point.cols * point.threads,
            )
        })
    }
}
