//! The header, which npyz parses once it is known to be harmless.

use std::io::{Cursor, Read, Seek, SeekFrom};

use npyz::{NpyHeader, Order};

use super::element::Element;
use crate::files::matrix::element_count;
use crate::files::{Cause, Header};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The header of a plain array takes about 128 bytes.
const MAX_HEADER_BYTES: u64 = 1 << 16;

/// How the elements are stored.
#[derive(Debug)]
pub struct Layout {
    pub element: Element,
    pub order: Order,
}

/// Leaves `input`, a file of `size` bytes, at its first element.
pub fn read_header(input: &mut (impl Read + Seek), size: u64) -> Result<(Header, Layout), Cause> {
    let mut start = Vec::new();
    input.take(MAX_HEADER_BYTES).read_to_end(&mut start)?;
    let dictionary = dictionary(&mut start)?;
    blank_long_suffixes(dictionary);
    let shape = plain_shape(&String::from_utf8_lossy(dictionary))?;
    // npyz multiplies the extents unchecked.
    element_count(&shape)?;

    let mut cursor = Cursor::new(start);
    let parsed = NpyHeader::from_reader(&mut cursor).map_err(|_| Cause::DamagedHeader)?;
    let element = Element::new(parsed.dtype())?;
    let header = Header::new(&shape, element.scalar)?;

    let declared = header.elements() as u128 * element.size() as u128;
    let held = u128::from(size.saturating_sub(cursor.position()));
    if held < declared {
        return Err(Cause::Truncated { declared, held });
    } else if held > declared {
        return Err(Cause::TrailingBytes(held - declared));
    }
    input.seek(SeekFrom::Start(cursor.position()))?;
    Ok((header, Layout { element, order: parsed.order() }))
}

/// The dictionary's text. It must lie within `start`, as npyz allocates any length that it reads.
fn dictionary(start: &mut [u8]) -> Result<&mut [u8], Cause> {
    let (length, skipped) = match *start.strip_prefix(MAGIC).ok_or(Cause::NotNpy)? {
        [1, 0, a, b, ..] => (u32::from_le_bytes([a, b, 0, 0]), 4),
        [2 | 3, 0, a, b, c, d, ..] => (u32::from_le_bytes([a, b, c, d]), 6),
        _ => return Err(Cause::DamagedHeader),
    };
    start[MAGIC.len() + skipped..].get_mut(..length as usize).ok_or(Cause::DamagedHeader)
}

/// Python 2 wrote a long integer as `2L`, which npyz cannot parse.
fn blank_long_suffixes(dictionary: &mut [u8]) {
    for index in 1..dictionary.len() {
        if dictionary[index] == b'L' && dictionary[index - 1].is_ascii_digit() {
            dictionary[index] = b' ';
        }
    }
}

/// The shape, which is all that nests in the dictionary of an array of numbers.
///
/// Anything deeper is refused here: npyz's parser takes time exponential in the depth.
fn plain_shape(dictionary: &str) -> Result<Vec<usize>, Cause> {
    if dictionary.contains('[') {
        return Err(Cause::Dtype("a structured or time dtype".to_owned()));
    }
    if dictionary.matches(['{', '(']).count() != 2 {
        return Err(Cause::DamagedHeader);
    }
    let (_, rest) = dictionary.split_once('(').ok_or(Cause::DamagedHeader)?;
    let (tuple, _) = rest.split_once(')').ok_or(Cause::DamagedHeader)?;
    let extents = tuple.trim().split_terminator(',');
    extents.map(|extent| extent.trim().parse().map_err(|_| Cause::DamagedHeader)).collect()
}
