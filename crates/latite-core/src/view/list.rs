//! Batches whose matrices each have their own extents and place.

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwap;

use super::Layout;
use crate::base::{Error, Result, during, host_collect, host_zeros};

/// A list caches this many of the latest values that were derived from it.
const MAX_REMEMBERED: usize = 24;

/// Where each matrix of a batch lies, for a batch of mixed sizes or of uneven spacing.
///
/// [`MatRef::listed`](crate::matrix::MatRef::listed) lays it over memory. Such a view can be transposed,
/// conjugated, reversed and taken as a triangle, and serves as any operand of any routine. Results
/// in new memory then have mixed sizes too.
///
/// The first call with a given set of lists sorts their matrices by size, and waits. A list caches
/// that order for its last dozen or more sets of operands, so keep the list while the sizes stay the
/// same.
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
    largest: [usize; 2],
    /// Identifies the list in other lists' caches. Unlike an address, an id is never reused.
    pub(crate) id: u64,
    /// Set once it is known that no element belongs to two matrices.
    is_distinct: OnceLock<()>,
    /// Pairs of a key and a value, the latest first.
    remembered: ArcSwap<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl List {
    /// A list with one layout for each matrix. The matrices of an input may overlap, or repeat.
    pub fn new(layouts: Vec<Layout>) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        for (matrix, layout) in layouts.iter().enumerate() {
            let checked = match layout.count {
                1 => layout.require_within(isize::MAX as usize),
                count => Err(Error::shape(format!("its layout is a batch of {count}"))),
            };
            during("List::new", || checked.map_err(|error| error.of(format!("matrix {matrix}"))))?;
        }
        let max = |of: fn(&Layout) -> usize| layouts.iter().map(of).max().unwrap_or(0);
        Ok(Self {
            span: max(|layout| reach(layout).end),
            largest: [max(Layout::rows), max(Layout::cols)],
            layouts,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            is_distinct: OnceLock::new(),
            remembered: ArcSwap::default(),
        })
    }

    /// A list of column-major matrices with these rows and columns, one after another.
    pub fn packed(extents: impl IntoIterator<Item = (usize, usize)>) -> Result<Self> {
        let mut offset = 0usize;
        let layouts = extents.into_iter().map(|(rows, cols)| {
            let layout = Layout::column_major(rows, cols).with_offset(offset);
            offset = offset.saturating_add(layout.elements());
            layout
        });
        Self::new(during("List::packed", || host_collect(layouts))?)
    }

    /// A list of matrices that each have their own address, and the address that it counts from.
    ///
    /// Any two addresses must be a whole number of elements apart, each of `size` bytes.
    #[doc(hidden)]
    pub fn of_addresses(
        matrices: &[(*mut c_void, Layout)],
        size: usize,
    ) -> Result<(*mut c_void, Self)> {
        let rebased = |&(address, layout): &(_, Layout)| layout.rebased(address, size);
        let filled = matrices.iter().filter(|(_, layout)| !layout.is_empty());
        let base = filled.map(|own| rebased(own).0).min().unwrap_or_default();
        let mut layouts = host_collect(matrices.iter().map(|own| rebased(own).1))?;
        for (matrix, (layout, own)) in layouts.iter_mut().zip(matrices).enumerate() {
            if layout.is_empty() {
                continue;
            }
            let distance = rebased(own).0.expose_provenance() - base.addr();
            if !distance.is_multiple_of(size) {
                let message = format!("matrix {matrix} is not aligned as the others are");
                return Err(Error::invalid(message));
            }
            layout.offset = layout.offset.saturating_add_unsigned(distance / size);
        }
        Ok((base, Self::new(layouts)?))
    }

    /// The layout of each matrix, in order.
    pub fn layouts(&self) -> impl ExactSizeIterator<Item = Layout> + DoubleEndedIterator + '_ {
        self.layouts.iter().copied()
    }

    /// How many elements the memory under the list must have.
    pub fn span(&self) -> usize {
        self.span
    }

    pub(crate) fn count(&self) -> usize {
        self.layouts.len()
    }

    pub(crate) fn layout(&self, matrix: usize) -> Layout {
        self.layouts[matrix]
    }

    /// The most rows and the most columns of any matrix.
    pub(crate) fn largest(&self) -> [usize; 2] {
        self.largest
    }

    /// The value that was last made for this key, or else a new one.
    pub(crate) fn remember<K, V>(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>>
    where
        K: PartialEq + Send + Sync + 'static,
        V: Send + Sync + 'static,
    {
        let known = self.remembered.load_full();
        let mut pairs = known.iter().filter_map(|pair| pair.downcast_ref::<(K, Arc<V>)>());
        if let Some((_, value)) = pairs.find(|(own, _)| *own == key) {
            return Ok(value.clone());
        }
        let value = Arc::new(make()?);
        let pair: Arc<dyn Any + Send + Sync> = Arc::new((key, value.clone()));
        self.remembered.rcu(|older| {
            Vec::from_iter([&pair].into_iter().chain(&**older).take(MAX_REMEMBERED).cloned())
        });
        Ok(value)
    }

    /// Fails if an element belongs to two matrices, or twice to one.
    pub(crate) fn require_distinct(&self) -> Result<()> {
        if self.is_distinct.get().is_some() {
            return Ok(());
        }
        let reaches = self.layouts.iter().map(reach).enumerate();
        let mut reaches = host_collect(reaches.filter(|(_, reach)| !reach.is_empty()))?;
        reaches.sort_unstable_by_key(|(_, reach)| reach.start);
        let mut rest = &mut reaches[..];
        while let Some((_, first)) = rest.first() {
            // Only matrices whose reaches overlap can meet, as the blocks of a larger matrix may.
            let (mut span, mut length) = (first.clone(), 0);
            while let Some((_, next)) = rest.get(length).filter(|next| next.1.start < span.end) {
                (span.end, length) = (span.end.max(next.end), length + 1);
            }
            let (group, later) = rest.split_at_mut(length);
            if length > 1 || self.layouts[group[0].0].require_distinct().is_err() {
                group.sort_unstable_by_key(|(matrix, _)| *matrix);
                self.mark_every_element(group.iter().map(|(matrix, _)| *matrix), span)?;
            }
            rest = later;
        }
        self.is_distinct.get_or_init(|| ());
        Ok(())
    }

    fn mark_every_element(
        &self,
        matrices: impl Iterator<Item = usize>,
        span: Range<usize>,
    ) -> Result<()> {
        let mut taken = host_zeros::<u8>(span.len().div_ceil(8))?;
        for (matrix, layout) in matrices.map(|matrix| (matrix, self.layouts[matrix])) {
            let column = |col| (0..layout.rows).map(move |row| layout.position(0, row, col));
            for position in (0..layout.cols).flat_map(column) {
                let place = position as usize - span.start;
                let (byte, bit) = (&mut taken[place / 8], 1 << (place % 8));
                if *byte & bit != 0 {
                    return Err(Error::shape(format!(
                        "matrix {matrix} overlaps itself or an earlier one at element {position}, so \
                         the list is read-only"
                    )));
                }
                *byte |= bit;
            }
        }
        Ok(())
    }
}

/// The positions from a layout's first element to its last. The layout is within some buffer.
fn reach(layout: &Layout) -> Range<usize> {
    let (first, last) = layout.ends();
    if layout.is_empty() { 0..0 } else { first as usize..last as usize + 1 }
}

impl fmt::Debug for List {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "List({} matrices over {} elements)", self.layouts.len(), self.span)
    }
}
