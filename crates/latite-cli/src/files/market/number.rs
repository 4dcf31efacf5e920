//! Numbers as C, Fortran and people write them.

use latite::ScalarType;

use crate::files::Cause;
use crate::files::error::quote;

pub fn size(word: &str) -> Result<usize, Cause> {
    word.parse().map_err(|_| malformed("a size", word))
}

/// Turns an index from 1 into one from 0.
pub fn index(word: &str, axis: &'static str, extent: usize) -> Result<usize, Cause> {
    let index = word.parse().map_err(|_| malformed("an index", word))?;
    if (1..=extent).contains(&index) {
        Ok(index - 1)
    } else {
        Err(Cause::Index { axis, index, extent })
    }
}

pub fn real(word: &str) -> Result<f64, Cause> {
    let with_fortran_exponent = |_| word.replace(['d', 'D'], "e").parse();
    let value: f64 =
        word.parse().or_else(with_fortran_exponent).map_err(|_| malformed("a number", word))?;
    // The parser rounds 1e999 to infinity. An infinity that was meant is spelled without digits.
    if value.is_infinite() && word.contains(|letter: char| letter.is_ascii_digit()) {
        return Err(Cause::Overflow(quote(word), ScalarType::F64));
    }
    Ok(value)
}

pub fn integer(word: &str) -> Result<f64, Cause> {
    let value = real(word)?;
    if value.fract() == 0.0 { Ok(value) } else { Err(malformed("an integer, as declared", word)) }
}

fn malformed(expected: &'static str, word: &str) -> Cause {
    if word.contains(',') { Cause::Comma(quote(word)) } else { Cause::unexpected(expected, word) }
}
