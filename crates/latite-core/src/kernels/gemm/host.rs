//! The product on `cpu`. Each thread takes a block of C, and gives it to faer in slabs of A that
//! stay in its L2 cache.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Conj, MatMut, MatRef, Par};

use super::{Gemm, Product};
use crate::base::{bf16, f16};
use crate::kernels::common::*;

/// Blocks start at multiples of this, so that two threads seldom write to one cache line.
const BLOCK_UNIT: usize = 8;
/// Reading or writing an element takes as long as this many multiply-adds.
const ACCESS_COST: usize = 8;
/// With fewer columns than this, A is not reused enough for its slabs to matter.
const MIN_BLOCKED_COLS: usize = 16;
/// From this height of C, a copy of B is used often enough to pay. It takes this many columns at a time.
const MIN_PACKED_ROWS: usize = 96;
const PACKED_COLS: usize = 480;
/// The elements of a cache line of f64. As padding, they keep the copy's columns out of one another's sets.
const CACHE_LINE: usize = 8;
/// The largest diagonal block that is multiplied whole. A multiple of the microkernels' height.
const COPIED_ORDER: usize = 24;
/// Up to this order, a product with one column is too small to gain from its own code.
const SMALL_ORDER: usize = 64;

tuned_family! {
    pub struct Slabs { scalar: ScalarType, rows: Bucket, cols: Bucket, depth: Bucket }
    name = "slab";
    parameters Slab {
        /// The rows of a slab. They are multiples of the height of faer's microkernels.
        rows: usize = [48, 96, 192, 288, 384, 576, 768, 1536],
        depth: usize = [32, 64, 128, 192, 256, 384, 512],
    }
    model = |key, _| [Slab { rows: 1536 / key.scalar.computed().size(), depth: 256 }];
}

pub fn multiply(product: Product) -> Result<()> {
    let Product { a, b, c, triangle, .. } = product;
    let [rows, cols, depth] = [c.rows(), c.cols(), a.cols()].map(Bucket::of);
    let slab = c.device.parameters::<Slabs>(Slabs { scalar: c.scalar, rows, cols, depth })?;
    let (rows, cols, depth) = (c.rows(), c.cols(), a.cols());
    let accesses = (rows + cols).saturating_mul(depth).saturating_add(rows * cols);
    let work =
        (rows * cols).saturating_mul(depth).saturating_add(accesses.saturating_mul(ACCESS_COST));

    host::spread(Gemm::NAME, &c, work, &|matrix, piece| {
        let [a, b, c] = [a, b, c].map(|view| view.matrix(matrix));
        let product = Product { a, b, c, ..product };
        let share = match triangle {
            Some(triangle) => in_rows(product, share_of_triangle(triangle, rows, piece)),
            None => {
                let down = blocks_down(rows, cols, piece.of);
                let own_rows =
                    Piece { index: piece.index % down, of: down }.share(rows, BLOCK_UNIT);
                let own_cols = Piece { index: piece.index / down, of: piece.of / down }
                    .share(cols, BLOCK_UNIT);
                let (b, c) = (b.col_range(own_cols.clone()), c.col_range(own_cols));
                in_rows(Product { b, c, ..product }, own_rows)
            }
        };
        host::prepare_products()?;
        for block in share {
            // SAFETY: the blocks of C are disjoint, and C overlaps neither A nor B.
            unsafe {
                match c.scalar {
                    ScalarType::F16 => multiply_widened::<f16>(block, slab),
                    ScalarType::Bf16 => multiply_widened::<bf16>(block, slab),
                    full => with_scalar!(full, T => multiply_in_slabs::<T>(block, slab)),
                }
            }?;
        }
        Ok(())
    })
}

/// The products that make these rows of C: of a triangle, a rectangle and a block on the diagonal.
fn in_rows(product: Product, rows: Range<usize>) -> impl Iterator<Item = Product> {
    let Product { a, b, c, triangle, .. } = product;
    let (beside, diagonal) = match triangle {
        None => (0..c.cols(), 0..0),
        Some(Triangle::Lower) => (0..rows.start, rows.clone()),
        Some(Triangle::Upper) => (rows.end..c.cols(), rows.clone()),
    };
    let parts = [(beside, None), (diagonal, triangle)].into_iter();
    parts
        .map(move |(cols, triangle)| Product {
            a: a.row_range(rows.clone()),
            b: b.col_range(cols.clone()),
            c: c.block(rows.clone(), cols),
            triangle,
            ..product
        })
        .filter(|part| !part.c.is_empty())
}

/// Rows that hold an equal share of the triangle's area.
fn share_of_triangle(triangle: Triangle, order: usize, piece: Piece) -> Range<usize> {
    let start = |index: usize| {
        let above = index as f64 / piece.of as f64;
        let place =
            if triangle == Triangle::Lower { above.sqrt() } else { 1.0 - (1.0 - above).sqrt() };
        ((place * order as f64) as usize).next_multiple_of(BLOCK_UNIT).min(order)
    };
    start(piece.index)..start(piece.index + 1)
}

/// The products that make these columns of C, as [`in_rows`] has them for rows.
fn in_cols(product: Product, cols: Range<usize>) -> impl Iterator<Item = Product> {
    in_rows(product.transposed(), cols).map(Product::transposed)
}

/// # Safety
/// As for [`multiply_block`].
unsafe fn multiply_in_slabs<T: Element>(product: Product, slab: Slab) -> Result<()> {
    let Product { a, b, c, beta, .. } = product;
    let is_blocked = c.cols() >= MIN_BLOCKED_COLS;
    let [depth, height] = if is_blocked { [slab.depth, slab.rows] } else { [usize::MAX; 2] };
    // faer reads B in place, down its columns. By rows that would be a page for each step.
    let packs =
        is_blocked && c.rows() >= MIN_PACKED_ROWS && b.layout.runs_along_rows() && !b.is_empty();
    let (width, mut packed) = if packs {
        (
            PACKED_COLS,
            host_zeros::<T>((depth.min(a.cols()) + CACHE_LINE) * PACKED_COLS.min(c.cols()))?,
        )
    } else {
        (usize::MAX, Vec::new())
    };
    for part in cuts(c.cols(), width).flat_map(|cols| in_cols(product, cols)) {
        for inner in cuts(a.cols(), depth) {
            let beta = if inner.start == 0 { beta } else { c64::ONE };
            let (a, b) = (part.a.col_range(inner.clone()), part.b.row_range(inner));
            // SAFETY: the caller vouches for the views, and the copy outlives its use.
            unsafe {
                let b = if packs { pack(b, &mut packed) } else { b };
                let layer = Product { a, b, beta, ..part };
                let slabs = cuts(part.c.rows(), height).flat_map(|rows| in_rows(layer, rows));
                slabs.for_each(|slab| multiply_block::<T>(slab));
            }
        }
    }
    Ok(())
}

/// Copies B into `packed`, column-major.
///
/// # Safety
/// Nothing writes B, and `packed` stays as it is while the result is used.
unsafe fn pack<'a, T: Element>(b: View<'a>, packed: &mut [T]) -> View<'a> {
    // SAFETY: the caller rules out writers.
    let (stored, pitch) = (unsafe { b.on_host::<T>() }, b.rows() + CACHE_LINE);
    for rows in cuts(b.rows(), CACHE_LINE) {
        for (col, column) in packed.chunks_exact_mut(pitch).take(b.cols()).enumerate() {
            rows.clone().for_each(|row| column[row] = stored[(row, col)]);
        }
    }
    let layout = Layout::column_major(b.rows(), b.cols()).with_strides(1, pitch as isize);
    b.over(Memory(packed.as_ptr().expose_provenance()), layout)
}

/// `0..length` in pieces of `size`. An empty range still makes one piece, which scales C.
fn cuts(length: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length.max(1)).step_by(size).map(move |start| start..start + size.min(length - start))
}

/// Sums each square of C in `f32`, from widened slabs, so that it is rounded only once.
///
/// # Safety
/// As for [`multiply_block`].
unsafe fn multiply_widened<T: Storable<Computed = f32>>(
    product: Product,
    slab: Slab,
) -> Result<()> {
    let Product { alpha, a, b, beta, c, triangle } = product;
    // SAFETY: the caller rules out writers.
    let widened = |view: View| unsafe {
        let stored = view.on_host::<T>();
        faer::Mat::from_fn(view.rows(), view.cols(), |row, col| stored[(row, col)].widen())
    };
    let coefficients = [alpha, beta].map(|value| value.re as f32);
    // faer allocates the sums and two slabs, and pads their columns to cache lines.
    let side = slab.rows.min(c.rows().max(c.cols())) + 2 * CACHE_LINE;
    let depth = slab.depth.min(a.cols()) + 2 * CACHE_LINE;
    let _claim = room::claim(side * (side + 2 * depth) * size_of::<f32>())?;
    for (rows, cols) in cuts(c.rows(), slab.rows)
        .flat_map(|rows| cuts(c.cols(), slab.rows).map(move |cols| (rows.clone(), cols)))
    {
        let block = c.block(rows.clone(), cols.clone());
        let written = match triangle {
            Some(triangle) => Band::from(c.triangular(triangle)).block(rows.clone(), cols.clone()),
            None => block.into(),
        };
        let mut sums = faer::Mat::zeros(rows.len(), cols.len());
        let is_written = (0..cols.len()).any(|col| !written.rows_of(col).is_empty());
        for inner in cuts(a.cols(), slab.depth).filter(|inner| is_written && !inner.is_empty()) {
            let factors = [a.block(rows.clone(), inner.clone()), b.block(inner, cols.clone())];
            let [a, b] = factors.map(widened);
            faer::linalg::matmul::matmul(&mut sums, Accum::Add, a, b, 1.0, Par::Seq);
        }
        for col in 0..cols.len() {
            let line = Strided::<T>::of(&block, 0, 0..rows.len(), col);
            // SAFETY: the caller has C alone.
            written
                .rows_of(col)
                .for_each(|row| unsafe { line.update(row, coefficients, sums[(row, col)]) });
        }
    }
    Ok(())
}

/// The rows of the grid of exactly `blocks` blocks whose threads read the least of A and B.
fn blocks_down(rows: usize, cols: usize, blocks: usize) -> usize {
    let divisors = (1..=blocks).filter(|down| blocks.is_multiple_of(*down));
    divisors.min_by_key(|down| rows / down + cols / (blocks / down)).unwrap_or(1)
}

/// # Safety
/// This call alone uses the block of C, and nothing writes A or B.
unsafe fn multiply_block<T: Element>(Product { alpha, a, b, beta, c, triangle }: Product) {
    // SAFETY: the caller has C alone.
    let mut output = unsafe { c.on_host_mut::<T>() };
    let is_replaced = beta == c64::ZERO;
    if beta != c64::ONE && (!is_replaced || a.is_empty()) {
        let beta = T::from_c64(beta);
        for col in 0..c.cols() {
            let rows = match triangle {
                None => 0..c.rows(),
                Some(Triangle::Lower) => col..c.rows(),
                Some(Triangle::Upper) => 0..col + 1,
            };
            for value in output.as_mut().col_mut(col).get_mut(rows).iter_mut() {
                *value = if is_replaced { T::ZERO } else { value.scaled(beta) };
            }
        }
    }
    if a.is_empty() {
        return;
    }
    let conjugation = |view: &View| if view.is_conjugated { Conj::Yes } else { Conj::No };
    let (a_conj, b_conj, alpha) = (conjugation(&a), conjugation(&b), T::from_c64(alpha));
    let accumulation = if is_replaced { Accum::Replace } else { Accum::Add };
    // SAFETY: the caller rules out writers.
    let (a, b) = unsafe { (a.on_host::<T>(), b.on_host::<T>()) };
    let multiply = |output: MatMut<T>, structure, a: MatRef<T>, b: MatRef<T>| {
        let full = BlockStructure::Rectangular;
        triangular::matmul_with_conj(
            output,
            structure,
            accumulation,
            a,
            full,
            a_conj,
            b,
            full,
            b_conj,
            alpha,
            Par::Seq,
        );
    };
    match triangle {
        None if c.cols() == 1 && a.col_stride() == 1 && a.nrows().max(a.ncols()) <= SMALL_ORDER => {
            // faer would sum a lone contiguous column in another order than one of several. LAPACK's
            // QR iteration needs the same bits from both, or its values change with its vectors.
            let mut values = [T::ZERO; 2 * SMALL_ORDER];
            let mut spaced =
                MatMut::from_row_major_slice_mut(&mut values[..2 * b.nrows()], b.nrows(), 2)
                    .subcols_mut(0, 1);
            spaced.copy_from(b);
            multiply(output, BlockStructure::Rectangular, a, spaced.as_ref())
        }
        None => multiply(output, BlockStructure::Rectangular, a, b),
        Some(triangle) if T::TYPE == ScalarType::C64 => {
            let full = |output: MatMut<T>, a: MatRef<T>, b: MatRef<T>| {
                multiply(output, BlockStructure::Rectangular, a, b)
            };
            triangle_from_rectangles(triangle, output, a, b, &full)
        }
        Some(Triangle::Lower) => multiply(output, BlockStructure::TriangularLower, a, b),
        Some(Triangle::Upper) => multiply(output, BlockStructure::TriangularUpper, a, b),
    }
}

/// faer 0.24 writes outside a triangle when a register holds fewer elements than its microkernel has
/// columns, as in `c64` under AVX2. So this gives it rectangles, and a copy of each diagonal block.
fn triangle_from_rectangles<T: Element>(
    triangle: Triangle,
    mut c: MatMut<T>,
    a: MatRef<T>,
    b: MatRef<T>,
    multiply: &impl Fn(MatMut<T>, MatRef<T>, MatRef<T>),
) {
    let order = c.nrows();
    if order > COPIED_ORDER {
        let split = order.div_ceil(COPIED_ORDER) / 2 * COPIED_ORDER;
        let ((a1, a2), (b1, b2)) = (a.split_at_row(split), b.split_at_col(split));
        let (c11, c12, c21, c22) = c.split_at_mut(split, split);
        triangle_from_rectangles(triangle, c11, a1, b1, multiply);
        triangle_from_rectangles(triangle, c22, a2, b2, multiply);
        return if triangle == Triangle::Lower {
            multiply(c21, a2, b1)
        } else {
            multiply(c12, a1, b2)
        };
    }
    let copy_triangle = |mut to: MatMut<T>, from: MatRef<T>| match triangle {
        Triangle::Lower => to.copy_from_triangular_lower(from),
        Triangle::Upper => to.copy_from_triangular_upper(from),
    };
    let mut values = [T::ZERO; COPIED_ORDER * COPIED_ORDER];
    let mut square =
        MatMut::from_column_major_slice_mut(&mut values[..order * order], order, order);
    copy_triangle(square.as_mut(), c.as_ref());
    multiply(square.as_mut(), a, b);
    copy_triangle(c.as_mut(), square.as_ref());
}
