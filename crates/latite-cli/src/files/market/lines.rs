//! Splits a file into numbered lines, and a line into words, in bounded memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};

use crate::files::Cause;

const MAX_LINE_BYTES: usize = 1 << 20;

/// A cursor over the lines of a file.
#[derive(Debug)]
pub struct Lines {
    input: BufReader<File>,
    bytes_left: u64,
    number: u64,
    bytes: Vec<u8>,
    text: String,
}

impl Lines {
    pub fn new(input: BufReader<File>, size: u64) -> Self {
        Self { input, bytes_left: size, number: 0, bytes: Vec::new(), text: String::new() }
    }

    /// Goes back to before the first line.
    pub fn rewind(&mut self) -> Result<(), Cause> {
        self.bytes_left += self.input.stream_position()?;
        self.number = 0;
        Ok(self.input.rewind()?)
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool, Cause> {
        self.bytes.clear();
        self.text.clear();
        let mut bounded = (&mut self.input).take(MAX_LINE_BYTES as u64 + 1);
        let length = bounded.read_until(b'\n', &mut self.bytes)?;
        if length == 0 {
            return Ok(false);
        }
        self.number += 1;
        if length > MAX_LINE_BYTES {
            return Err(Cause::LongLine(MAX_LINE_BYTES));
        }
        self.bytes_left = self.bytes_left.saturating_sub(length as u64);
        let text = String::from_utf8_lossy(&self.bytes);
        self.text.push_str(text.trim_start_matches('\u{feff}').trim());
        Ok(true)
    }

    /// Moves to the next line that is neither blank nor a comment, if there is one.
    pub fn advance_to_data(&mut self) -> Result<bool, Cause> {
        while self.advance()? {
            if self.is_data() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn is_data(&self) -> bool {
        !self.text.is_empty() && !self.text.starts_with('%')
    }

    /// The current line, trimmed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The words before any comment, which must be exactly the `N` that `expected` describes.
    pub fn words<const N: usize>(&self, expected: &'static str) -> Result<[&str; N], Cause> {
        let mut rest =
            self.text.split_whitespace().take_while(|word| !word.starts_with('%')).fuse();
        let words = std::array::from_fn(|_| rest.next().unwrap_or_default());
        if words.contains(&"") || rest.next().is_some() {
            return Err(Cause::unexpected(expected, &self.text));
        }
        Ok(words)
    }

    /// The current line's number, counted from 1.
    pub fn number(&self) -> Option<u64> {
        (self.number > 0).then_some(self.number)
    }

    pub fn bytes_left(&self) -> u64 {
        self.bytes_left
    }
}
