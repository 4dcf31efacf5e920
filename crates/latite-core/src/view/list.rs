//! Batches whose matrices each have their own extents and place.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Layout, View};
use crate::base::{Error, ErrorKind, Result, during, host_collect, host_zeros};
use crate::listed::Plans;

/// A listed view's own layout is empty, so code that knows nothing of lists can touch no element.
/// These strides stand for the rows and the columns of the matrices, and so they record how the
/// view has been transposed and reversed.
const DOWN: isize = 1;
const ACROSS: isize = 2;

/// Where each matrix of a batch lies, for a batch of mixed sizes or of uneven spacing.
///
/// [`MatRef::listed`](crate::MatRef::listed) lays it over memory. Such a view can be transposed,
/// conjugated, reversed and taken as a triangle. It serves as any operand of [`gemm`](crate::gemm),
/// [`gemmt`](crate::gemmt) and [`trsm`](crate::trsm), and of the factorizations, solves, `inverse_into`
/// and determinants of [`Lu`](crate::Lu) and [`Cholesky`](crate::Cholesky). All else refuses it.
///
/// The first call with some lists sorts their matrices by size, and waits. A list remembers that
/// for its last eight sets of operands and offsets, so keep it for as long as its sizes hold.
///
/// ```
/// use latite::{Device, List, Lu, Mat};
///
/// let device = Device::best()?;
/// let (squares, columns) = (List::packed([(1, 1), (2, 2)])?, List::packed([(1, 1), (2, 1)])?);
/// let mut a = Mat::from_slice(&device, 5, 1, &[2.0f32, 0.0, 1.0, 1.0, 0.0])?;
/// let mut x = Mat::from_slice(&device, 3, 1, &[4.0, 3.0, 5.0])?;
/// Lu::factor_and_solve(a.view_mut().listed(&squares)?, x.view_mut().listed(&columns)?)?;
/// assert_eq!(x.to_vec()?, [2.0, 5.0, 3.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("vbatched", "ragged"))]
pub struct List {
    layouts: Vec<Layout>,
    span: usize,
    /// The most rows and the most columns.
    largest: [usize; 2],
    /// Unlike an address, it is never used again.
    pub(crate) id: u64,
    /// Set once no two cells are known to be one.
    is_distinct: OnceLock<()>,
    pub(crate) plans: Plans,
}

impl List {
    /// One layout for each matrix. Those of an input may overlap, or repeat.
    pub fn new(layouts: Vec<Layout>) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        for (matrix, layout) in layouts.iter().enumerate() {
            let checked = match layout.count {
                1 => layout.require_within(isize::MAX as usize),
                count => Err(Error::shape(format!("its layout is a batch of {count}"))),
            };
            during("List::new", || checked.map_err(|error| error.of(format!("matrix {matrix}"))))?;
        }
        let most = |of: fn(&Layout) -> usize| layouts.iter().map(of).max().unwrap_or(0);
        Ok(Self {
            span: most(|layout| reach(layout).end),
            largest: [most(Layout::rows), most(Layout::cols)],
            layouts,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            is_distinct: OnceLock::new(),
            plans: Plans::default(),
        })
    }

    /// Column-major matrices of these rows and columns, one after another.
    pub fn packed(extents: impl IntoIterator<Item = (usize, usize)>) -> Result<Self> {
        let mut offset = 0usize;
        let layouts = extents.into_iter().map(|(rows, cols)| {
            let layout = Layout::column_major(rows, cols).with_offset(offset);
            offset = offset.saturating_add(layout.elements());
            layout
        });
        Self::new(during("List::packed", || host_collect(layouts))?)
    }

    /// Those of the matrices, in turn.
    pub fn layouts(&self) -> impl ExactSizeIterator<Item = Layout> + DoubleEndedIterator + '_ {
        self.layouts.iter().copied()
    }

    pub(crate) fn layout(&self, matrix: usize) -> Layout {
        self.layouts[matrix]
    }

    /// How many elements the memory under it must have.
    pub fn span(&self) -> usize {
        self.span
    }

    /// Fails if two elements share a cell. The span must be that of real memory.
    pub(crate) fn require_distinct(&self) -> Result<()> {
        if self.is_distinct.get().is_none() {
            if !self.is_plainly_distinct()? {
                self.mark_every_cell()?;
            }
            self.is_distinct.get_or_init(|| ());
        }
        Ok(())
    }

    fn filled(&self) -> impl Iterator<Item = (usize, &Layout)> {
        self.layouts.iter().enumerate().filter(|(_, layout)| !layout.is_empty())
    }

    fn is_plainly_distinct(&self) -> Result<bool> {
        let mut reaches = host_collect(self.filled().map(|(_, layout)| reach(layout)))?;
        reaches.sort_unstable_by_key(|reach| reach.start);
        Ok(reaches.windows(2).all(|pair| pair[0].end <= pair[1].start)
            && self.layouts.iter().all(|layout| layout.require_distinct().is_ok()))
    }

    /// For matrices that interleave, as the blocks of a larger one do.
    fn mark_every_cell(&self) -> Result<()> {
        let mut taken = host_zeros::<u8>(self.span.div_ceil(8))?;
        for (matrix, layout) in self.filled() {
            let column = |col| (0..layout.rows).map(move |row| layout.position(0, row, col));
            for cell in (0..layout.cols).flat_map(column) {
                let (byte, bit) = (&mut taken[cell as usize / 8], 1 << (cell % 8));
                if *byte & bit != 0 {
                    return Err(Error::shape(format!(
                        "matrix {matrix} overlaps itself or an earlier one at element {cell}, so the \
                         list is read-only"
                    )));
                }
                *byte |= bit;
            }
        }
        Ok(())
    }
}

/// From the first cell to the last, of a layout that is within some buffer.
fn reach(layout: &Layout) -> Range<usize> {
    let (first, last) = layout.ends();
    if layout.is_empty() { 0..0 } else { first as usize..last as usize + 1 }
}

impl fmt::Debug for List {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "List({} matrices over {} elements)", self.layouts.len(), self.span)
    }
}

impl<'a> View<'a> {
    /// The list's matrices, with offsets that count from this view's first element.
    pub fn listed(self, list: &'a List) -> Result<Self> {
        self.require_strided()?;
        let (length, span) = (self.layout.elements(), list.span);
        if !self.layout.is_dense() {
            return Err(Error::shape(format!("{:?} is not dense and column-major", self.layout)));
        }
        if span > length {
            return Err(Error::shape(format!("the list spans {span} elements, of {length}")));
        }
        Ok(self.under(list, self.layout.offset))
    }

    /// The same for offsets that count from any cell. The caller knows that the memory is there.
    pub fn under(self, list: &'a List, offset: isize) -> Self {
        let empty = Layout::dense(list.layouts.len(), 0, 0).with_strides(DOWN, ACROSS);
        Self { layout: Layout { offset, ..empty }, list: Some(list), ..self }
    }

    /// One matrix of either kind of batch. A single matrix serves every index.
    pub fn member(self, index: usize) -> Self {
        let index = if self.count() == 1 { 0 } else { index };
        let Some(list) = self.list else { return self.matrix(index) };
        let (own, stored) = (self.layout, list.layouts[index]);
        let layout = Layout { offset: own.offset.wrapping_add(stored.offset), ..stored };
        let view = Self { layout, list: None, ..self };
        let view = if own.runs_along_rows() { view.transpose() } else { view };
        let view = if own.row_stride < 0 { view.reverse_rows() } else { view };
        if own.col_stride < 0 { view.reverse_cols() } else { view }
    }

    /// The most rows and the most columns of any matrix.
    pub fn largest(&self) -> [usize; 2] {
        match self.list {
            None => [self.rows(), self.cols()],
            Some(list) if self.layout.runs_along_rows() => [list.largest[1], list.largest[0]],
            Some(list) => list.largest,
        }
    }

    pub fn require_strided(&self) -> Result<()> {
        match self.list {
            None => Ok(()),
            Some(_) => Err(Error::new(ErrorKind::Unsupported, "this takes no listed batch")),
        }
    }

    /// Fails for the diagonal of a listed batch, which its strides cannot describe.
    pub fn require_whole_members(&self) -> Result<()> {
        if self.list.is_some() && self.rows() + self.cols() > 0 {
            let message = "a listed batch has no diagonal view: list the diagonals";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(())
    }
}
