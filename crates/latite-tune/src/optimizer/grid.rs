//! The points of a space, and how alike two of them are.

/// How much the logarithm of the correlation falls from one end of an axis to the other.
const DECAY_ALONG_AXIS: f32 = 0.25;
/// How much the logarithm of the correlation falls for any change at all: alignment makes even
/// adjacent values differ.
const DECAY_PER_CHANGE: f32 = 0.05;

/// Points given by the rank of their value on each axis, stored back to back for fast scans.
pub(super) struct Grid {
    ranks: Vec<u8>,
    /// For each axis, the correlation of two points that are so many ranks apart on it alone.
    correlations: Vec<[f32; 256]>,
}

impl Grid {
    pub(super) fn new(points: &[Vec<u8>]) -> Self {
        let axes = points.first().map_or(0, Vec::len);
        assert!(points.iter().all(|point| point.len() == axes), "points differ in length");
        let correlations = (0..axes).map(|axis| {
            let span = points.iter().map(|point| point[axis]).fold(1, u8::max);
            std::array::from_fn(|gap| match gap {
                0 => 1.0,
                _ => (-DECAY_PER_CHANGE - DECAY_ALONG_AXIS * gap as f32 / f32::from(span)).exp(),
            })
        });
        Self { ranks: points.concat(), correlations: correlations.collect() }
    }

    pub(super) fn axes(&self) -> usize {
        self.correlations.len()
    }

    pub(super) fn point(&self, index: usize) -> &[u8] {
        &self.ranks[index * self.axes()..][..self.axes()]
    }

    /// The number of axes on which two points differ.
    pub(super) fn changes(&self, a: usize, b: usize) -> usize {
        self.gaps(a, b).filter(|&gap| gap != 0).count()
    }

    /// The prior correlation of the costs of two points.
    pub(super) fn correlation(&self, a: usize, b: usize) -> f32 {
        self.gaps(a, b).zip(&self.correlations).map(|(gap, axis)| axis[usize::from(gap)]).product()
    }

    fn gaps(&self, a: usize, b: usize) -> impl Iterator<Item = u8> {
        self.point(a).iter().zip(self.point(b)).map(|(a, b)| a.abs_diff(*b))
    }
}
