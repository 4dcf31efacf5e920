//! The operations that have a stable name, for callers that know a routine only as text.

use super::op::{Attributes, Named, Op};
use super::{
    anticipation, cholesky, eigen, functions, least_squares, level3, lu, qr, reduction, schur, svd,
};
use crate::base::{Error, Result};

const LISTS: [&[Named]; 11] = [
    level3::NAMED,
    lu::NAMED,
    anticipation::NAMED,
    cholesky::NAMED,
    qr::NAMED,
    least_squares::NAMED,
    eigen::NAMED,
    reduction::NAMED,
    schur::NAMED,
    svd::NAMED,
    functions::NAMED,
];

/// Every name that [`named`] takes.
pub fn names() -> impl Iterator<Item = &'static str> {
    LISTS.into_iter().flatten().map(|(name, _)| *name)
}

/// The operation of this name, with these options. It writes none of its inputs, so its results can
/// be [inferred](super::Signature::infer) and allocated by the caller.
pub fn named(name: &str, attributes: Attributes) -> Result<Box<dyn Op + Send + Sync>> {
    let found = LISTS.into_iter().flatten().find(|(own, _)| *own == name);
    let (_, make) = found.ok_or_else(|| Error::invalid(format!("there is no routine {name:?}")))?;
    Ok(make(attributes))
}
