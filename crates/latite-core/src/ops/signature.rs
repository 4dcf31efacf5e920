//! An operation's operands, and how their shapes, types and counts depend on one another.
//!
//! Nothing here needs memory, so a caller can learn the shapes of results before they exist.

use smallvec::SmallVec;

use crate::base::{Error, ErrorKind, Failure, Result, ScalarType};
use crate::view::{Orientation, Part};

pub(super) const IS: [&str; 2] = ["is", "are"];
const HAS: [&str; 2] = ["has", "have"];

/// One value for each operand of a call.
pub(super) type PerOperand<T> = SmallVec<[T; 8]>;

/// The extents m, n, k and l of one matrix of a call. If no operand has an n, it is m.
pub type Extents = [usize; 4];

/// The rows or the columns of an operand. The first operand that has an extent decides it.
#[derive(Clone, Copy, Debug)]
pub enum Dim {
    /// The extent m.
    M,
    /// The extent n.
    N,
    /// The extent k.
    K,
    /// The extent l.
    L,
    /// A number that is the same in every call.
    Fixed(usize),
    /// A function of the extents.
    Derived(fn(Extents) -> usize),
}

/// One function may have two addresses, which only misses a cache.
impl PartialEq for Dim {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(own), Self::Fixed(other)) => own == other,
            (Self::Derived(own), Self::Derived(other)) => std::ptr::fn_addr_eq(*own, *other),
            _ => self.place().is_some() && self.place() == other.place(),
        }
    }
}

impl Dim {
    /// The width of a vector.
    pub const ONE: Self = Self::Fixed(1);
    /// min(m, n).
    pub const MIN: Self = Self::Derived(|[m, n, ..]| m.min(n));

    pub(super) fn place(self) -> Option<usize> {
        match self {
            Self::M => Some(0),
            Self::N => Some(1),
            Self::K => Some(2),
            Self::L => Some(3),
            Self::Fixed(_) | Self::Derived(_) => None,
        }
    }

    fn of(self, extents @ [m, n, k, l]: Extents) -> usize {
        match self {
            Self::M => m,
            Self::N => n,
            Self::K => k,
            Self::L => l,
            Self::Fixed(extent) => extent,
            Self::Derived(of) => of(extents),
        }
    }
}

/// How many columns of a unitary factor are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    /// No columns.
    None,
    /// min(m, n) columns.
    Thin,
    /// All the columns, so that the factor is square.
    Full,
}

impl Vectors {
    /// The shape of a factor that has these rows.
    pub(super) fn shape(self, rows: Dim) -> [Dim; 2] {
        [rows, [Dim::Fixed(0), Dim::MIN, rows][self as usize]]
    }
}

/// What an operation does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It is only read.
    Input,
    /// It is read and then overwritten.
    Update,
    /// It is written without being read.
    Output,
}

/// An operand's type, in terms of the first operand's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Same,
    Real,
    Complex,
    Integer,
}

/// What takes the place of an operand that a call leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Absence {
    Refused,
    Empty,
    Scratch,
}

/// What an operand goes on with when a matrix is padded to the size of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Padding {
    Zero,
    /// The identity, so that a square matrix stays regular.
    Identity,
    /// Pivots that swap nothing, and count from this number.
    Pivots(i32),
}

/// The description of one operand.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The name that messages give it.
    pub name: &'static str,
    /// Whether it is read, written or both.
    pub access: Access,
    /// The rows and the columns, once the operand is oriented.
    pub shape: [Dim; 2],
    /// Whether it has a matrix for each of the first operand's, and not for each of the whole call.
    pub follows_first: bool,
    /// What a positive value means, if this is LAPACK's `info`.
    pub failure: Option<Failure>,
    /// How the algorithm reads the caller's matrix. All else here describes what it then sees.
    pub(super) orientation: Orientation,
    pub(super) element: Element,
    pub(super) part: Part,
    pub(super) absence: Absence,
    pub(super) padding: Padding,
    /// Whether a single matrix of it can serve a whole batch.
    pub(super) may_be_shared: bool,
    /// Whether kernels need the operand dense, with an offset of 0.
    pub(super) is_packed: bool,
}

impl Slot {
    pub(super) const fn new(access: Access, name: &'static str, shape: [Dim; 2]) -> Self {
        Self {
            name,
            access,
            shape,
            follows_first: false,
            failure: None,
            orientation: Orientation::PLAIN,
            element: Element::Same,
            part: Part::Whole,
            absence: Absence::Refused,
            padding: Padding::Zero,
            may_be_shared: matches!(access, Access::Input),
            is_packed: false,
        }
    }

    pub(super) const fn input(name: &'static str, shape: [Dim; 2]) -> Self {
        Self::new(Access::Input, name, shape)
    }

    pub(super) const fn update(name: &'static str, shape: [Dim; 2]) -> Self {
        Self::new(Access::Update, name, shape)
    }

    pub(super) const fn output(name: &'static str, shape: [Dim; 2]) -> Self {
        Self::new(Access::Output, name, shape)
    }

    /// LAPACK's `info`, which is optional.
    pub(super) const fn info(failure: Failure) -> Self {
        let slot = Self::output("info", [Dim::ONE; 2]).integer().of_first().optional();
        Self { failure: Some(failure), ..slot }
    }

    pub(super) const fn real(self) -> Self {
        Self { element: Element::Real, ..self }
    }

    pub(super) const fn complex(self) -> Self {
        Self { element: Element::Complex, ..self }
    }

    pub(super) const fn integer(self) -> Self {
        Self { element: Element::Integer, ..self }
    }

    pub(super) const fn of_first(self) -> Self {
        Self { follows_first: true, ..self }
    }

    /// An input that must have a matrix for each result.
    pub(super) const fn unshared(self) -> Self {
        Self { may_be_shared: false, ..self }
    }

    pub(super) const fn oriented(self, orientation: Orientation) -> Self {
        Self { orientation, ..self }
    }

    pub(super) const fn part(self, part: Part) -> Self {
        Self { part, ..self }
    }

    pub(super) const fn packed(self) -> Self {
        Self { is_packed: true, ..self }
    }

    /// A matrix that is factored or inverted.
    pub(super) const fn regular(self) -> Self {
        Self { padding: Padding::Identity, ..self }
    }

    pub(super) const fn optional(self) -> Self {
        Self { absence: Absence::Empty, ..self }
    }

    /// An output that kernels always write, though the caller may not want it.
    pub(super) const fn or_scratch(self) -> Self {
        Self { absence: Absence::Scratch, ..self.packed() }
    }

    /// Kernels take pivots, taus and statuses as bare arrays, and all else as views.
    pub(super) fn may_be_paged(&self) -> bool {
        !self.is_packed
    }

    /// An operand that the options may have no use for. It then has no columns.
    pub(super) const fn only_if(self, is_used: bool) -> Self {
        if is_used { self } else { Self { shape: [self.shape[0], Dim::Fixed(0)], ..self } }
    }

    /// The operand's name and a verb, such as "A is" or "the pivots are", for a message.
    pub(super) fn with_verb(&self, [singular, plural]: [&str; 2]) -> String {
        format!("{} {}", self.name, if self.name.ends_with('s') { plural } else { singular })
    }

    /// Whether the options have a use for the operand. If not, a call may leave it out.
    pub fn is_used(&self) -> bool {
        !matches!(self.shape[1], Dim::Fixed(0))
    }

    /// The elements of the caller's matrix that are read or written.
    pub fn stored_part(&self) -> Part {
        if self.orientation.transposes { self.part.transpose() } else { self.part }
    }

    /// The operand's type, in a call whose first operand has this one.
    pub fn scalar(&self, first: ScalarType) -> ScalarType {
        match self.element {
            Element::Same => first,
            Element::Real => first.real(),
            Element::Complex => first.complex(),
            Element::Integer => ScalarType::I32,
        }
    }

    /// The shape of the caller's matrix.
    pub fn stored_shape(&self, extents: Extents) -> [usize; 2] {
        self.orientation.of_pair(self.oriented_shape(extents))
    }

    pub(super) fn oriented_shape(&self, extents: Extents) -> [usize; 2] {
        self.shape.map(|dim| dim.of(extents))
    }
}

/// The types that an operation's first operand may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Types {
    /// All types, and integers too.
    Any,
    /// The four of LAPACK, and the 16-bit ones.
    Blas,
    /// `f32`, `f64`, `c32` and `c64`.
    Lapack,
    /// `f64` and `c64`.
    Double,
}

impl Types {
    /// Fails unless the type is one of these.
    pub fn require(self, scalar: ScalarType) -> Result<()> {
        let message = match self {
            Self::Any => return Ok(()),
            _ if scalar == ScalarType::I32 => {
                return Err(Error::invalid("the matrix is of i32, which nothing computes in"));
            }
            Self::Lapack if scalar.is_half() => format!("only BLAS takes {scalar}: use f32"),
            Self::Double if !scalar.is_double() => {
                format!("this is for f64 and c64, not for {scalar}")
            }
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}

/// All that is known of a batch without its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meta {
    /// The type of the elements.
    pub scalar: ScalarType,
    /// The number of matrices.
    pub count: usize,
    /// The rows and the columns of each.
    pub shape: [usize; 2],
}

/// An operation's name and operands.
#[derive(Clone, Debug)]
pub struct Signature {
    /// LAPACK's name, where it has the routine.
    pub name: &'static str,
    /// The types that the first operand may have.
    pub types: Types,
    /// The operands, in the order of a call.
    pub slots: PerOperand<Slot>,
    /// Whether padding leaves the results as they are, so that near sizes can run as one batch.
    pub(super) is_paddable: bool,
    /// The part of the first operand in which a NaN may hide behind a failed pivot.
    pub(super) diagnosed: Option<Part>,
    /// The place of the operand that holds the factors, with which any taus are conjugated.
    pub(super) factors: usize,
}

/// What the operands of one call agree on, whatever their shapes.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub scalar: ScalarType,
    pub count: usize,
    first_count: usize,
}

impl Binding {
    pub fn count_of(self, slot: &Slot) -> usize {
        if slot.follows_first { self.first_count } else { self.count }
    }
}

impl Signature {
    #[inline]
    pub(super) fn new<const N: usize>(name: &'static str, types: Types, slots: [Slot; N]) -> Self {
        let slots = SmallVec::from_slice(&slots);
        Self { name, types, slots, is_paddable: false, diagnosed: None, factors: 0 }
    }

    /// A routine for the types of BLAS.
    #[inline]
    pub(super) fn blas<const N: usize>(name: &'static str, slots: [Slot; N]) -> Self {
        Self::new(name, Types::Blas, slots)
    }

    /// A routine for the types of LAPACK.
    #[inline]
    pub(super) fn lapack<const N: usize>(name: &'static str, slots: [Slot; N]) -> Self {
        Self::new(name, Types::Lapack, slots)
    }

    #[inline]
    pub(super) fn paddable(mut self) -> Self {
        self.is_paddable = true;
        self
    }

    #[inline]
    pub(super) fn diagnosed_in(mut self, part: Part) -> Self {
        self.diagnosed = Some(part);
        self
    }

    /// What a positive `info` means, if the operation has one. It is then the last operand.
    pub fn failure(&self) -> Option<Failure> {
        self.slots.last()?.failure
    }

    /// Checks the first operands of a call, and gives the extents and all the operands that they imply.
    pub fn infer(&self, known: &[Option<Meta>]) -> Result<(Extents, Vec<Meta>)> {
        let operands = || self.slots.iter().zip(known);
        let binding =
            self.bind(known.iter().map(|meta| meta.map(|own| (own.scalar, own.count))))?;
        let oriented = |(slot, meta): (&Slot, &Option<Meta>)| {
            meta.map(|own| slot.orientation.of_pair(own.shape))
        };
        let extents = self.extents(operands().map(oriented))?;
        let meta = |slot: &Slot| Meta {
            scalar: slot.scalar(binding.scalar),
            count: binding.count_of(slot),
            shape: slot.stored_shape(extents),
        };
        Ok((extents, self.slots.iter().map(meta).collect()))
    }

    /// Checks the type and the count of each operand that is given. A single input serves a whole batch.
    #[inline]
    pub(super) fn bind(
        &self,
        operands: impl Iterator<Item = Option<(ScalarType, usize)>> + Clone,
    ) -> Result<Binding> {
        let Some((scalar, first_count)) = operands.clone().next().flatten() else {
            return Err(Error::invalid(format!("{} missing", self.slots[0].with_verb(IS))));
        };
        self.types.require(scalar)?;
        let present = self.slots.iter().zip(operands).filter_map(|(slot, own)| Some((slot, own?)));
        let several = present.clone().find(|(_, (_, count))| *count != 1);
        let (leader, (_, count)) = several.unwrap_or((&self.slots[0], (scalar, 1)));
        let binding = Binding { scalar, count, first_count };
        for (slot, (own_scalar, own_count)) in present {
            let needed = slot.scalar(scalar);
            if own_scalar != needed {
                return Err(Error::invalid(format!(
                    "{} of {own_scalar}, and must be of {needed}",
                    slot.with_verb(IS)
                )));
            }
            let serves_all = own_count == 1 && slot.may_be_shared && !slot.follows_first;
            if !(serves_all || own_count == binding.count_of(slot))
                || ![1, count].contains(&own_count)
            {
                let is_own_rule = slot.follows_first && own_count != first_count;
                let (other, count) =
                    if is_own_rule { (&self.slots[0], first_count) } else { (leader, count) };
                let [other, own] = [other, slot].map(|slot| slot.with_verb(HAS));
                return Err(Error::shape(format!(
                    "{other} {count} matrices and {own} {own_count}"
                )));
            }
        }
        Ok(binding)
    }

    /// The extents on which these oriented shapes agree.
    #[inline]
    pub(super) fn extents(
        &self,
        shapes: impl Iterator<Item = Option<[usize; 2]>> + Clone,
    ) -> Result<Extents> {
        let present = self.slots.iter().zip(shapes).filter_map(|(slot, own)| Some((slot, own?)));
        let mut known = [None; 4];
        for (slot, shape) in present.clone() {
            for (place, extent) in slot.shape.map(Dim::place).into_iter().zip(shape) {
                place.map(|place| known[place].get_or_insert(extent));
            }
        }
        known[1] = known[1].or(known[0]);
        let extents = known.map(Option::unwrap_or_default);
        match present.clone().position(|(slot, shape)| shape != slot.oriented_shape(extents)) {
            None => Ok(extents),
            Some(place) => Err(mismatch(&Vec::from_iter(present), place, extents)),
        }
    }
}

/// The error for the operand at this place, whose shape does not suit the others.
#[cold]
fn mismatch(operands: &[(&Slot, [usize; 2])], place: usize, extents: Extents) -> Error {
    let describe = |(slot, shape): &(&Slot, [usize; 2])| {
        let [rows, cols] = slot.orientation.of_pair(*shape);
        format!("{} {rows}×{cols}", slot.with_verb(IS))
    };
    let wrong @ (slot, [rows, cols]) = &operands[place];
    let others = if place > 0 { &operands[..place] } else { &operands[1..] };
    let needed = match (slot.shape, slot.stored_shape(extents)) {
        ([down, across], _) if down == across && down.place().is_some() && rows != cols => {
            "square".into()
        }
        ([_, Dim::Fixed(1)], _) if *cols != 1 && !slot.orientation.transposes => {
            "one column".into()
        }
        (_, [rows, cols]) if others.is_empty() => format!("{rows}×{cols}"),
        (_, [rows, cols]) => {
            let reasons = Vec::from_iter(others.iter().map(describe)).join(" and ");
            format!("{rows}×{cols}, since {reasons}")
        }
    };
    Error::shape(format!("{}, and must be {needed}", describe(wrong)))
}
