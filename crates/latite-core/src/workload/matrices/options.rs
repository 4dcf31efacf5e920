//! What follows the colons of a workload.

use super::routines::About;
use crate::base::{Error, Result, ScalarType, c64};
use crate::linalg::blas::Norm;
use crate::linalg::spectral::eigen::Generalized;
use crate::view::{Triangle, View};
use crate::workload::parse_extent;

/// The options that every routine takes.
const STORAGE_OPTIONS: [&str; 4] = ["row-major", "ld", "offset", "step"];

/// BLAS's `trans` argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transposition {
    /// `n`
    #[default]
    None,
    /// `t`
    Transpose,
    /// `c`
    Adjoint,
}

impl Transposition {
    pub(crate) fn of(self, view: View) -> View {
        match self {
            Self::None => view,
            Self::Transpose => view.transpose(),
            Self::Adjoint => view.adjoint(),
        }
    }

    /// The extents of the stored matrix whose transposition has these.
    pub(crate) fn stored(self, rows: usize, cols: usize) -> (usize, usize) {
        if self == Self::None { (rows, cols) } else { (cols, rows) }
    }
}

/// A workload's options. Those that concern storage apply to every operand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// `row-major`
    pub is_row_major: bool,
    /// `ld=N`: the distance between columns, or between rows, in steps.
    pub leading_dimension: Option<usize>,
    /// `offset=N`: the elements by which each operand misses its buffer's alignment.
    pub offset: usize,
    /// `step=N`: the distance between neighbouring elements. A negative one reverses the storage.
    pub step: isize,
    /// `trans=n|t|c`, with a letter for each input.
    pub transpositions: [Transposition; 2],
    /// `upper`, or else `lower`: the stored triangle.
    pub is_upper: bool,
    /// `right`, or else `left`: the side that the triangle is on.
    pub is_right: bool,
    /// `unit`: the triangle's diagonal is ones.
    pub has_unit_diagonal: bool,
    /// `shared`: one A serves the whole batch.
    pub is_shared: bool,
    /// `mixed`: a listed batch, in which each extent n becomes one from 1 to n for each matrix.
    pub is_mixed: bool,
    /// `no-pivoting`
    pub omits_pivoting: bool,
    /// `values-only`: no eigenvectors or singular vectors.
    pub omits_vectors: bool,
    /// `full`: U and V are square.
    pub is_full: bool,
    /// `type=1|2|3`
    pub generalized: Generalized,
    /// `rhs=N`
    pub right_hand_sides: Option<usize>,
    /// `kl=N` and `ku=N`, or `k=N` for both: the diagonals of a band below and above the main one.
    pub diagonals: [Option<usize>; 2],
    /// `norm=1|i|m|f`
    pub norm: Norm,
    /// `alpha=X`, or else 1.
    pub alpha: c64,
    /// `beta=X`, or else 0. It is 1 in a routine that always adds to its output.
    pub beta: c64,
}

impl Options {
    pub(super) fn parse<'a>(
        items: impl Iterator<Item = &'a str>,
        about: &About,
        [of_alpha, of_beta]: [ScalarType; 2],
    ) -> Result<Self> {
        let mut options = Self { step: 1, alpha: c64::ONE, ..Self::default() };
        let known = [about.options, &STORAGE_OPTIONS].concat();
        for item in items {
            let (name, value) =
                item.split_once('=').map_or((item, None), |(name, value)| (name, Some(value)));
            let unknown = || {
                Error::invalid(format!(
                    "{item:?} is no option: {} takes {}",
                    about.name,
                    known.join(", ")
                ))
            };
            match (name, value) {
                _ if !known.contains(&name) => return Err(unknown()),
                ("row-major", None) => options.is_row_major = true,
                ("upper" | "lower", None) => options.is_upper = name == "upper",
                ("right" | "left", None) => options.is_right = name == "right",
                ("unit", None) => options.has_unit_diagonal = true,
                ("shared", None) => options.is_shared = true,
                ("mixed", None) => options.is_mixed = true,
                ("no-pivoting", None) => options.omits_pivoting = true,
                ("values-only", None) => options.omits_vectors = true,
                ("full", None) => options.is_full = true,
                ("type", Some(value)) => options.generalized = parse_type(value)?,
                ("ld", Some(value)) => options.leading_dimension = Some(parse_extent(value)?),
                ("offset", Some(value)) => options.offset = parse_extent(value)?,
                ("rhs", Some(value)) => options.right_hand_sides = Some(parse_extent(value)?),
                ("k", Some(value)) => options.diagonals = [Some(parse_extent(value)?); 2],
                ("kl", Some(value)) => options.diagonals[0] = Some(parse_extent(value)?),
                ("ku", Some(value)) => options.diagonals[1] = Some(parse_extent(value)?),
                ("norm", Some(value)) => options.norm = parse_norm(value)?,
                ("step", Some(value)) => options.step = parse_step(value)?,
                ("alpha", Some(value)) => options.alpha = parse_coefficient(value, of_alpha)?,
                ("beta", Some(value)) => options.beta = parse_coefficient(value, of_beta)?,
                ("trans", Some(value)) => {
                    options.transpositions = parse_letters(value, about.inputs)?
                }
                (_, Some(_)) => return Err(Error::invalid(format!("{name} takes no value"))),
                (_, None) => return Err(Error::invalid(format!("{name} needs a value: {name}=…"))),
            }
        }
        Ok(options)
    }

    pub(super) fn triangle(&self) -> Triangle {
        if self.is_upper { Triangle::Upper } else { Triangle::Lower }
    }
}

fn parse_norm(text: &str) -> Result<Norm> {
    let named = Norm::NAMED.into_iter().find(|(_, letter)| *letter == text);
    Ok(named.ok_or_else(|| Error::invalid("norm is 1, i, m or f"))?.0)
}

fn parse_type(text: &str) -> Result<Generalized> {
    let problem = text.parse().ok().and_then(Generalized::of_type);
    problem.ok_or_else(|| Error::invalid("type is 1, 2 or 3"))
}

fn parse_step(text: &str) -> Result<isize> {
    let step = text.parse::<i32>().ok().filter(|step| *step != 0);
    Ok(step.ok_or_else(|| Error::invalid("step is a whole number other than 0"))? as isize)
}

fn parse_coefficient(text: &str, scalar: ScalarType) -> Result<c64> {
    let value = text.parse::<c64>().ok().map(|value| (value, scalar.round(value)));
    match value {
        Some((value, rounded))
            if rounded.is_finite() && (scalar.is_complex() || value.im == 0.0) =>
        {
            Ok(rounded)
        }
        _ if scalar.is_complex() => {
            Err(Error::invalid(format!("{text:?} is not a number such as 0.5-2i")))
        }
        _ => Err(Error::invalid(format!("{text:?} is not a finite real number"))),
    }
}

fn parse_letters(text: &str, inputs: usize) -> Result<[Transposition; 2]> {
    let invalid = || Error::invalid(format!("trans takes {inputs} of the letters n, t and c"));
    let mut transpositions = [Transposition::None; 2];
    if text.len() != inputs {
        return Err(invalid());
    }
    for (transposition, letter) in transpositions.iter_mut().zip(text.chars()) {
        *transposition = match letter {
            'n' => Transposition::None,
            't' => Transposition::Transpose,
            'c' => Transposition::Adjoint,
            _ => return Err(invalid()),
        };
    }
    Ok(transpositions)
}
