//! What follows the colons of a workload.

use latite_core::base::{Error, Result, ScalarType, c64};
use latite_core::ops::{Transposition, Triangle};

use crate::workload::parse_extent;

/// The options that every routine takes.
const STORAGE_OPTIONS: [&str; 6] = ["row-major", "ld=N", "offset=N", "step=N", "mixed", "pointers"];
const MAX_DECLARED: usize = 12;

/// A workload's options.
///
/// A routine declares those that it takes: `flag`, `count=N` or `choice=a|b|c`. The options of BLAS
/// and of storage have fields here, and [`Options::get`] finds any other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// `row-major`
    pub(super) is_row_major: bool,
    /// `ld=N`: the distance between columns, or between rows, in steps.
    pub(super) leading_dimension: Option<usize>,
    /// `offset=N`: the elements by which each operand misses its buffer's alignment.
    pub(super) offset: usize,
    /// `step=N`: the distance between neighbouring elements. A negative one reverses the storage.
    pub(super) step: isize,
    /// `mixed`: a batch in which each extent n becomes one from 1 to n for each matrix.
    pub is_mixed: bool,
    /// `pointers`: each batch of matrices is given as an array of their addresses.
    pub has_pointers: bool,
    /// `shared`: one A serves the whole batch.
    pub is_shared: bool,
    /// `trans=n|t|c`, with a letter for each input. It is declared with an `n` for each.
    pub transpositions: [Transposition; 2],
    /// `upper`, or else `lower`: the stored triangle.
    pub is_upper: bool,
    /// `right`, or else `left`: the side that A is on.
    pub is_right: bool,
    /// `rhs=N`: the number of right-hand sides.
    pub(super) rhs: Option<usize>,
    /// `alpha=X`, or else 1. Declared as `alpha=REAL`, it is real in a complex type too.
    pub alpha: c64,
    /// `beta=X`, or else 0. It is 1 in a routine that does not take it.
    pub beta: c64,
    declared: &'static [&'static str],
    /// The value of each declared option that has no field.
    values: [Option<usize>; MAX_DECLARED],
}

/// An option's name, and what follows its `=`.
fn split(option: &str) -> (&str, Option<&str>) {
    option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)))
}

/// The place of the option of this name among some declarations.
pub(super) fn place_of(name: &str, declared: &[&str]) -> Option<usize> {
    declared.iter().position(|own| split(own).0 == name)
}

impl Options {
    /// The defaults of a routine that declares these options.
    pub(super) fn new(declared: &'static [&'static str]) -> Self {
        let beta = f64::from(place_of("beta", declared).is_none()).into();
        Self { step: 1, alpha: c64::ONE, beta, declared, ..Self::default() }
    }

    pub(super) fn parse(
        items: &[&str],
        routine: &str,
        declared: &'static [&'static str],
        scalar: ScalarType,
    ) -> Result<Self> {
        let (mut options, known) = (Self::new(declared), [declared, &STORAGE_OPTIONS].concat());
        for item in items {
            let (name, value) = split(item);
            let declared_name = match name {
                "lower" => "upper",
                "left" => "right",
                _ => name,
            };
            let place = place_of(declared_name, &known).ok_or_else(|| {
                let known = known.join(", ");
                Error::invalid(format!("{item:?} is no option: {routine} takes {known}"))
            })?;
            match (value, split(known[place]).1) {
                (None, None) => options.set_flag(name, place),
                (Some(value), Some(form)) => options.set(name, place, value, form, scalar)?,
                (Some(_), None) => return Err(Error::invalid(format!("{name} takes no value"))),
                (None, _) => return Err(Error::invalid(format!("{name} needs a value: {name}=…"))),
            }
        }
        Ok(options)
    }

    fn set_flag(&mut self, name: &str, place: usize) {
        match name {
            "row-major" => self.is_row_major = true,
            "mixed" => self.is_mixed = true,
            "pointers" => self.has_pointers = true,
            "shared" => self.is_shared = true,
            "upper" | "lower" => self.is_upper = name == "upper",
            "right" | "left" => self.is_right = name == "right",
            _ => self.values[place] = Some(1),
        }
    }

    fn set(
        &mut self,
        name: &str,
        place: usize,
        value: &str,
        form: &str,
        scalar: ScalarType,
    ) -> Result<()> {
        let scalar = if form == "REAL" { scalar.real() } else { scalar };
        match name {
            "ld" => self.leading_dimension = Some(parse_extent(value)?),
            "offset" => self.offset = parse_extent(value)?,
            "step" => self.step = parse_step(value)?,
            "rhs" => self.rhs = Some(parse_extent(value)?),
            "alpha" => self.alpha = parse_coefficient(value, scalar)?,
            "beta" => self.beta = parse_coefficient(value, scalar)?,
            "trans" => self.transpositions = parse_letters(value, form.len())?,
            _ if form == "N" => self.values[place] = Some(parse_extent(value)?),
            _ => self.values[place] = Some(parse_choice(name, value, form)?),
        }
        Ok(())
    }

    /// The count that an option was given, or the place of its choice. A flag has the value 1.
    pub fn get(&self, name: &str) -> Option<usize> {
        self.values[place_of(name, self.declared)?]
    }

    /// Whether a flag was given.
    pub fn has(&self, flag: &str) -> bool {
        self.get(flag).is_some()
    }

    pub(super) fn triangle(&self) -> Triangle {
        if self.is_upper { Triangle::Upper } else { Triangle::Lower }
    }
}

fn parse_choice(name: &str, text: &str, form: &str) -> Result<usize> {
    form.split('|').position(|choice| choice == text).ok_or_else(|| {
        let (others, last) = form.rsplit_once('|').unwrap_or_default();
        Error::invalid(format!("{name} is {} or {last}", others.replace('|', ", ")))
    })
}

fn parse_step(text: &str) -> Result<isize> {
    let step = text.parse::<i32>().ok().filter(|step| *step != 0);
    Ok(step.ok_or_else(|| Error::invalid("step is a whole number other than 0"))? as isize)
}

fn parse_coefficient(text: &str, scalar: ScalarType) -> Result<c64> {
    let value = text.parse::<c64>().ok().filter(|value| scalar.is_complex() || value.im == 0.0);
    let kind = if scalar.is_complex() { "a number such as 0.5-2i" } else { "a finite real number" };
    (value.map(|value| scalar.round(value)).filter(|rounded| rounded.is_finite()))
        .ok_or_else(|| Error::invalid(format!("{text:?} is not {kind}")))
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
