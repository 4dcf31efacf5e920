//! A workload as the arguments of BLAS and LAPACK.

use std::ffi::{c_int, c_void};

use latite::{Layout, c32};
use latite_core::ops::Transposition;
use latite_harness::workload::{Matrices, Options, RawOperand};

use crate::prelude::*;

/// BLAS's letter for a type, as a capital.
pub fn letter(scalar: ScalarType) -> char {
    match scalar {
        ScalarType::F32 => 'S',
        ScalarType::F64 => 'D',
        ScalarType::C32 => 'C',
        ScalarType::C64 => 'Z',
        _ => 'H',
    }
}

/// A coefficient that a library takes by its address. CUDA aligns a complex number to its size.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Coefficient(c64, f64, c32, f32);

impl Coefficient {
    pub fn new(value: c64) -> Self {
        Self(value, value.re, c32::from_c64(value), value.re as f32)
    }

    /// The value's address in this type, valid during the borrow. A 16-bit type takes an `f32`.
    pub fn address(&self, scalar: ScalarType) -> *const c_void {
        match letter(scalar) {
            'S' | 'H' => (&raw const self.3).cast(),
            'D' => (&raw const self.1).cast(),
            'C' => (&raw const self.2).cast(),
            _ => (&raw const self.0).cast(),
        }
    }
}

/// A column-major operand.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub buffer: *mut c_void,
    pub offset: usize,
    /// The address of the first element. It has no meaning for an OpenCL buffer.
    pub start: *mut c_void,
    pub rows: c_int,
    pub cols: c_int,
    pub ld: c_int,
    pub batch_stride: i64,
}

impl Matrix {
    fn new(&RawOperand { buffer, scalar, layout }: &RawOperand) -> Option<Self> {
        let positive = |value: usize| c_int::try_from(value).ok().filter(|value| *value > 0);
        (layout.row_stride() == 1).then_some(Self {
            buffer,
            offset: layout.offset(),
            start: buffer.wrapping_byte_add(layout.offset() * scalar.size()),
            rows: positive(layout.rows())?,
            cols: positive(layout.cols())?,
            ld: positive(layout.col_stride() as usize)
                .filter(|ld| *ld as usize >= layout.rows())?,
            batch_stride: if layout.count() > 1 { layout.batch_stride() as i64 } else { 0 },
        })
    }

    /// The layout of one matrix, from `start`.
    pub fn layout(self) -> Layout {
        Layout::column_major(self.rows as usize, self.cols as usize)
            .with_strides(1, self.ld as isize)
    }

    /// This operand, with `start` moved to one matrix of the batch.
    pub fn nth(self, matrix: usize, scalar: ScalarType) -> Self {
        let bytes = self.batch_stride as isize * (matrix * scalar.size()) as isize;
        Self { start: self.start.wrapping_byte_offset(bytes), ..self }
    }
}

/// A workload on matrices, with its operands in the order of Latite's operation.
#[derive(Clone)]
pub struct Call {
    pub routine: &'static str,
    pub scalar: ScalarType,
    pub count: c_int,
    pub options: Options,
    /// The options `unit` and `full`. Looking them up by name would count in the peer's time.
    pub has_unit_diagonal: bool,
    pub has_full_vectors: bool,
    pub matrices: Vec<Matrix>,
    /// The pivots of a solve's factors, counted from 1.
    pub pivots: Vec<c_int>,
    coefficients: [Coefficient; 2],
}

impl Call {
    /// The call, or `None` if no peer is given this layout or these options, or the problem is empty.
    pub fn new(workload: &Workload, instance: &Matrices) -> Outcome<Option<Self>> {
        let (scalar, operands, options) =
            (workload.scalar(), instance.raw_operands(), *instance.options());
        let is_staged = options.is_mixed || options.has_pointers;
        let does_less = options.has("no-pivoting") || options.has("values-only");
        let count =
            c_int::try_from(workload.batch_count()).ok().filter(|_| !is_staged && !does_less);
        let matrices = operands.iter().map(Matrix::new);
        let (Some(matrices), Some(count @ 1..)) = (matrices.collect(), count) else {
            return Ok(None);
        };
        let pivots = host_collect(instance.pivots()?.iter().map(|pivot| pivot + 1))?;
        let coefficients = [options.alpha, options.beta].map(Coefficient::new);
        let routine = workload.routine();
        let [has_unit_diagonal, has_full_vectors] = ["unit", "full"].map(|name| options.has(name));
        Ok(Some(Self {
            routine,
            scalar,
            count,
            options,
            has_unit_diagonal,
            has_full_vectors,
            matrices,
            pivots,
            coefficients,
        }))
    }

    /// The first operand and the last, which may be the same.
    pub fn ends(&self) -> (Matrix, Matrix) {
        (self.matrices[0], self.matrices[self.matrices.len() - 1])
    }

    pub fn letter(&self) -> char {
        letter(self.scalar)
    }

    /// The addresses of alpha and beta in the call's type. They last as long as the borrow.
    pub fn coefficients(&self) -> [*const c_void; 2] {
        self.coefficients.each_ref().map(|coefficient| coefficient.address(self.scalar))
    }

    /// 0 for none, 1 for a transpose and 2 for an adjoint, for each input.
    pub fn transpositions(&self) -> [c_int; 2] {
        self.options.transpositions.map(|transposition| transposition as c_int)
    }

    /// A product's inner dimension.
    pub fn depth(&self) -> c_int {
        let a = self.matrices[0];
        if self.options.transpositions[0] == Transposition::None { a.cols } else { a.rows }
    }
}
