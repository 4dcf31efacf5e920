//! Moves a matrix between double and single precision, times a weight for each column.

use crate::kernels::common::*;

kernel_family! {
    pub struct Convert {
        /// The wider type.
        scalar: ScalarType,
        narrows: bool,
        elements: Bucket,
    }
    name = "convert";
    parameters { threads = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512] }
    model = |_, _| halving_from(256).map(|threads| Parameters { threads });
    entry = "convert";
    text = [kernel_file!("convert.cl")];
    defines = |key, _| { NARROWS: key.narrows };
    host_cost = 16;
}

#[derive(Clone, Copy)]
pub struct Conversion<'a> {
    pub double: View<'a>,
    /// A dense batch that fills its buffer.
    pub single: View<'a>,
    /// A row of `f64` for each matrix.
    pub weights: View<'a>,
}

impl Conversion<'_> {
    /// single = double · weights
    pub fn narrow(self) -> Result<()> {
        self.run(true)
    }

    /// double += single · weights. A column whose weight is zero keeps its bits.
    pub fn widen_and_add(self) -> Result<()> {
        self.run(false)
    }

    fn run(self, narrows: bool) -> Result<()> {
        let Self { double, single, weights } = self;
        let (device, scalar, elements) = (double.device, double.scalar, double.layout.elements());
        if double.is_empty() {
            return Ok(());
        }
        if device.is_host() {
            return host::spread_columns(
                Convert::NAME,
                &single,
                Convert::HOST_COST,
                |matrix, col| {
                    // SAFETY: this task alone has the column.
                    unsafe {
                        match scalar.is_complex() {
                            true => self.convert_column::<c64, c32>(narrows, matrix, col),
                            false => self.convert_column::<f64, f32>(narrows, matrix, col),
                        }
                    }
                },
            );
        }
        let key = Convert { scalar, narrows, elements: Bucket::of(elements) };
        let [rows, cols, count] = &[double.rows(), double.cols(), double.count()];
        let conjugates = &i32::from(double.is_conjugated);
        let arguments: Arguments =
            &[rows, cols, count, conjugates, &double, &single.memory, &weights];
        device.launch(key, arguments, |Parameters { threads }| {
            let groups = elements.div_ceil(threads);
            Grid { groups, scalar, multiply_adds: threads, elements_moved: 3 * threads }
        })
    }

    /// # Safety
    /// This call alone uses the column of the view that it writes.
    unsafe fn convert_column<Double: Scalar, Single: Scalar>(
        &self,
        narrows: bool,
        matrix: usize,
        col: usize,
    ) {
        let Self { double, single, weights } = self;
        let as_stored = |value: c64| value.conjugate_if(double.is_conjugated);
        // SAFETY: these are elements of the views.
        unsafe {
            let weight = *weights.address::<f64>(matrix, 0, col);
            for row in 0..double.rows() {
                let wide = double.address::<Double>(matrix, row, col);
                let narrow = single.address::<Single>(matrix, row, col);
                if narrows {
                    *narrow = Single::from_c64(as_stored((*wide).to_c64()) * weight);
                } else if weight != 0.0 {
                    let step = as_stored((*narrow).to_c64()) * weight;
                    *wide = Double::from_c64((*wide).to_c64() + step);
                }
            }
        }
    }
}
