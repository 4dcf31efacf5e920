//! An operation as NumPy would describe it: which axes each array has, and how batches broadcast.
//!
//! All of it follows from the operation's signature, and none of it needs memory.

use latite_core::base::{Error, Result, ScalarType};
use latite_core::ops::{self, Access, Attributes, Dim, Meta, Op, Signature, Slot};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;
use smallvec::{SmallVec, smallvec};

use crate::dlpack::Axes;
use crate::errors::{Misfit, Outcome};

/// One value for each of a routine's inputs, or for each input and then each output.
pub type PerSlot<T> = SmallVec<[T; 6]>;

/// The core dimensions of an array, as a ufunc has them: its last axes, which make up one matrix.
#[derive(Clone, Copy)]
pub struct Core {
    pub scalar: ScalarType,
    /// The rows and the columns. An array has no axis for one that is `None`, which counts as 1.
    pub extents: [Option<usize>; 2],
}

impl Core {
    pub fn axes(self) -> impl Iterator<Item = usize> {
        self.extents.into_iter().flatten()
    }

    pub fn ndim(self) -> usize {
        self.axes().count()
    }

    pub fn shape(self) -> [usize; 2] {
        self.extents.map(|extent| extent.unwrap_or(1))
    }

    /// The leading axes of an array that has this core.
    pub fn batch_of(self, shape: &[usize]) -> &[usize] {
        &shape[..shape.len() - self.ndim()]
    }
}

/// A named operation. Python passes and gets only the operands that its options have a use for.
pub struct Routine {
    pub op: Box<dyn Op + Send + Sync>,
    pub signature: Signature,
}

impl Routine {
    pub fn named(name: &str, options: &Bound<PyDict>) -> Outcome<Self> {
        let given = Self::options(options)?;
        Ok(Self::new(name, given.iter().map(|(name, value)| (&**name, *value)).collect())?)
    }

    /// The options that are not `None`.
    pub fn options(options: &Bound<PyDict>) -> PyResult<SmallVec<[(PyBackedStr, f64); 4]>> {
        let given = options.iter().filter(|(_, value)| !value.is_none());
        given.map(|(name, value)| Ok((name.extract()?, value.extract()?))).collect()
    }

    /// Takes the options as a compiled program stores them: `upper=1 trans=2`.
    pub fn parse(name: &str, options: &str) -> Result<Self> {
        let parse = |option| {
            let pair = str::split_once(option, '=');
            pair.and_then(|(name, value)| Some((name, value.parse().ok()?)))
                .ok_or_else(|| Error::invalid(format!("{option:?} is not like upper=1")))
        };
        Self::new(name, options.split_whitespace().map(parse).collect::<Result<_>>()?)
    }

    fn new(name: &str, options: PerSlot<(&str, f64)>) -> Result<Self> {
        let op = ops::named(name, Attributes(&options))?;
        Ok(Self { signature: op.signature(), op })
    }

    /// The inputs, then the outputs, with any `info` last.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.signature.slots.iter().filter(|slot| slot.is_used())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Slot> {
        self.slots().take_while(|slot| slot.access == Access::Input)
    }

    /// The outputs apart from `info`.
    pub fn results(&self) -> impl Iterator<Item = &Slot> {
        self.slots().filter(|slot| slot.access != Access::Input && slot.failure.is_none())
    }

    /// The dimension that an input lacks if it is given as a vector, where it may be one.
    ///
    /// That is the first input's rows or a later one's columns, as in `matmul`. No other input may
    /// depend on it.
    pub fn optional_dim(&self, place: usize) -> Option<Dim> {
        let dim = self.inputs().nth(place)?.shape[usize::from(place > 0)];
        let uses = self.inputs().flat_map(|slot| &slot.shape).filter(|own| **own == dim);
        (self.inputs().count() > 1 && dim != Dim::ONE && uses.count() == 1).then_some(dim)
    }

    /// Checks the shapes of the inputs, and gives the core of each of [`Self::slots`].
    ///
    /// `scalar` is the first input's type. An error names `matrix`, if that is an index in a list.
    pub fn infer(
        &self,
        scalar: ScalarType,
        shapes: &[&[usize]],
        matrix: Option<usize>,
    ) -> Result<PerSlot<Core>, Misfit> {
        let located = |error: Error| match matrix {
            Some(matrix) => error.of(format!("matrix [{matrix}]")),
            None => error,
        };
        let vectors = shapes.iter().enumerate().filter(|(_, shape)| shape.len() <= 1);
        let absent = Axes::from_iter(vectors.filter_map(|(place, _)| self.optional_dim(place)));
        let has_axis = |dim: &Dim| !matches!(dim, Dim::Fixed(1)) && !absent.contains(dim);
        let has_axes = |slot: &Slot| [has_axis(&slot.shape[0]), has_axis(&slot.shape[1])];

        let (mut known, mut shapes, mut is_oblong) = (PerSlot::new(), shapes.iter(), false);
        for slot in &self.signature.slots {
            let Some(shape) = slot.is_used().then(|| shapes.next()).flatten() else {
                known.push(None);
                continue;
            };
            let has_axes = has_axes(slot);
            let (ndim, needed) = (shape.len(), has_axes.into_iter().map(usize::from).sum());
            if ndim < needed {
                let name = slot.name;
                let message =
                    format!("{name} has {ndim} dimensions, and must have at least {needed}");
                return Err(Misfit { error: located(Error::shape(message)), is_lin_alg: true });
            }
            let rows = if has_axes[0] { shape[ndim - needed] } else { 1 };
            let cols = if has_axes[1] { shape[ndim - 1] } else { 1 };
            is_oblong |= slot.shape[0] == slot.shape[1] && rows != cols;
            known.push(Some(Meta { scalar: slot.scalar(scalar), count: 1, shape: [rows, cols] }));
        }
        let checked = |(extents, metas): (_, Vec<Meta>)| self.op.check(extents).map(|()| metas);
        let metas = self.signature.infer(&known).and_then(checked);
        let metas =
            metas.map_err(|error| Misfit { error: located(error), is_lin_alg: is_oblong })?;
        let mut cores = PerSlot::new();
        for (slot, Meta { scalar, shape: [rows, cols], .. }) in
            self.signature.slots.iter().zip(metas)
        {
            if slot.is_used() {
                let [has_rows, has_cols] = has_axes(slot);
                cores.push(Core {
                    scalar,
                    extents: [has_rows.then_some(rows), has_cols.then_some(cols)],
                });
            }
        }
        Ok(cores)
    }

    /// The batch to which those of the inputs broadcast.
    pub fn common_batch(&self, batches: &[&[usize]]) -> Result<Axes> {
        let mut common: Axes = smallvec![1; batches.iter().map(|own| own.len()).max().unwrap_or(0)];
        for (slot, batch) in self.inputs().zip(batches) {
            if slot.follows_first && *batch != batches[0] {
                let (first, other) = (self.signature.slots[0].name, slot.name);
                let message = format!(
                    "the batch of {first} is {:?}, and that of {other} is {batch:?}",
                    batches[0]
                );
                return Err(Error::shape(message));
            }
            for (common, &own) in common.iter_mut().rev().zip(batch.iter().rev()) {
                if *common == 1 {
                    *common = own;
                } else if own != 1 && own != *common {
                    let all = Vec::from_iter(batches.iter().map(|batch| format!("{batch:?}")));
                    let message = format!("the batches {} do not broadcast", all.join(" and "));
                    return Err(Error::shape(message));
                }
            }
        }
        Ok(common)
    }
}
