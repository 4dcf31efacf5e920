//! How a vector's elements lie in memory, and the host's side of the 16-bit forms.

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};

use crate::base::{Error, Result, ScalarType};

/// The zeros after a vector's elements. A kernel's last unit may reach this far past them.
pub const PADDING: usize = 96;
const MAX_BLOCK: usize = 32;
const SCALES_ALIGNMENT: usize = 256;

const MAX_STORED: f32 = i16::MAX as f32;
/// A scale under 1/BOOST is multiplied by this, so that 32767 over the scale stays finite.
const BOOST: f32 = (1u128 << 64) as f32;
/// Added to a small number, it leaves the nearest integer in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// How the reals of a [`Vector`](crate::Vector) are stored. A complex element is two of them.
///
/// The reals lie in order from the start of the buffer. The 16-bit forms are for `f32` and `c32`, and
/// round to nearest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Storage {
    /// As the element's own type.
    #[default]
    Full,
    /// IEEE half precision: 11 bits, and magnitudes up to 65,504.
    F16,
    /// The upper half of an `f32`: 8 bits, and its whole range.
    Bf16,
    /// Blocks of reals share an `f32` scale, which is their largest magnitude. A real v is the `i16`
    /// nearest to v·32767/scale. The scales lie in order from
    /// [`Vector::scales_offset`](crate::Vector::scales_offset).
    ///
    /// A block with a NaN or an infinity loads as non-finite throughout. If that block is the last
    /// and is short, a shifted read may find it so up to its full size.
    Scaled {
        /// The reals in a block: from 1 to 32, and even for complex elements. Multiples of 8 are
        /// fastest.
        block: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub scalar: ScalarType,
    pub storage: Storage,
}

impl Format {
    pub fn new(scalar: ScalarType, storage: Storage) -> Result<Self> {
        let format = Self { scalar, storage };
        if scalar.is_half() {
            return Err(Error::invalid(format!(
                "a vector of {scalar} is one of f32, with that storage"
            )));
        }
        if storage != Storage::Full && scalar.is_double() {
            return Err(Error::invalid(format!("16-bit storage holds f32 or c32, not {scalar}")));
        }
        match format.block() {
            Some(block) if !(1..=MAX_BLOCK).contains(&block) || block % format.parts() != 0 => {
                Err(Error::invalid(format!(
                    "a block has 1 to {MAX_BLOCK} reals, in whole elements of {scalar}, not {block}"
                )))
            }
            _ => Ok(format),
        }
    }

    /// The reals in an element.
    pub fn parts(self) -> usize {
        1 + usize::from(self.scalar.is_complex())
    }

    /// The reals that share a scale.
    pub fn block(self) -> Option<usize> {
        if let Storage::Scaled { block } = self.storage { Some(block) } else { None }
    }

    /// The elements that can only be written together.
    pub fn granule(self) -> usize {
        self.block().map_or(1, |block| block / self.parts())
    }

    /// The bytes of an element, without its share of a scale.
    pub fn element_bytes(self) -> usize {
        if self.storage == Storage::Full { self.scalar.size() } else { 2 * self.parts() }
    }

    /// The number of scales for the first `length` elements.
    pub fn scales(self, length: usize) -> usize {
        self.block().map_or(0, |_| length.div_ceil(self.granule()))
    }

    pub fn scales_offset(self, length: usize) -> usize {
        ((length + PADDING) * self.element_bytes()).next_multiple_of(SCALES_ALIGNMENT)
    }

    /// The bytes of a vector's buffer, or the most that there can be if that overflows.
    pub fn bytes(self, length: usize) -> usize {
        if length > usize::MAX >> 8 {
            return usize::MAX;
        }
        self.scales_offset(length) + self.scales(length + PADDING) * size_of::<f32>()
    }

    /// The largest error of storing a real, over its magnitude or that of its block.
    pub fn roundoff(self) -> f64 {
        match self.storage {
            Storage::Full => self.scalar.unit_roundoff(),
            Storage::F16 => f16::EPSILON.to_f64() / 2.0,
            Storage::Bf16 => bf16::EPSILON.to_f64() / 2.0,
            Storage::Scaled { .. } => 0.5 / f64::from(MAX_STORED),
        }
    }
}

/// The conversions of the 16-bit forms. `storage.h` does the same arithmetic.
impl Storage {
    /// Widens stored reals. The first is real number `skipped` of the first scale's block.
    #[inline(always)]
    pub(crate) fn decode(self, stored: &[u16], scales: &[f32], skipped: usize, reals: &mut [f32]) {
        match self {
            Self::Full => unreachable!("full storage has no code"),
            Self::F16 => stored.reinterpret_cast::<f16>().convert_to_f32_slice(reals),
            Self::Bf16 => stored.reinterpret_cast::<bf16>().convert_to_f32_slice(reals),
            Self::Scaled { block } => {
                let head = stored.len().min(block - skipped);
                let (stored, reals) = (stored.split_at(head), reals.split_at_mut(head));
                let rest = stored.1.chunks(block).zip(reals.1.chunks_mut(block));
                let blocks = std::iter::once((stored.0, reals.0)).chain(rest);
                for ((stored, reals), scale) in blocks.zip(scales) {
                    for (real, &bits) in reals.iter_mut().zip(stored) {
                        *real = f32::from(bits as i16) * MAX_STORED.recip() * scale;
                    }
                }
            }
        }
    }

    /// Narrows reals, of which the first starts a block.
    #[inline(always)]
    pub(crate) fn encode(self, reals: &[f32], stored: &mut [u16], scales: &mut [f32]) {
        match self {
            Self::Full => unreachable!("full storage has no code"),
            Self::F16 => stored.reinterpret_cast_mut::<f16>().convert_from_f32_slice(reals),
            Self::Bf16 => stored.reinterpret_cast_mut::<bf16>().convert_from_f32_slice(reals),
            Self::Scaled { block } => {
                let blocks = reals.chunks(block).zip(stored.chunks_mut(block));
                for ((reals, stored), scale) in blocks.zip(scales) {
                    *scale = encode_block(reals, stored);
                }
            }
        }
    }
}

#[inline(always)]
fn encode_block(reals: &[f32], stored: &mut [u16]) -> f32 {
    // The bits order as the magnitudes do, with NaN on top.
    let scale = f32::from_bits(reals.iter().fold(0, |max, real| max.max(real.abs().to_bits())));
    if scale == 0.0 || !scale.is_finite() {
        stored.fill(0);
        return scale;
    }
    let boost = if scale < BOOST.recip() { BOOST } else { 1.0 };
    let factor = MAX_STORED / (scale * boost);
    for (bits, real) in stored.iter_mut().zip(reals) {
        *bits = (real * boost * factor + ROUNDER).to_bits() as u16;
    }
    scale
}
