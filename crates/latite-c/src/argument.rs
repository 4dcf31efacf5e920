//! Reads the numbers and the options that a caller gives.

use latite_core::base::ScalarType;
use latite_core::ops::Transposition;

use crate::code::{Outcome, bad};
use crate::matrix::*;

pub fn scalar_type(number: Type) -> Outcome<ScalarType> {
    Ok(match number {
        LATITE_F32 => ScalarType::F32,
        LATITE_F64 => ScalarType::F64,
        LATITE_C32 => ScalarType::C32,
        LATITE_C64 => ScalarType::C64,
        LATITE_F16 => ScalarType::F16,
        LATITE_BF16 => ScalarType::Bf16,
        LATITE_I32 => ScalarType::I32,
        LATITE_NONE => return bad("an operand is missing"),
        _ => return bad(format!("{number} is no type")),
    })
}

pub fn transposition(trans: Trans) -> Outcome<Transposition> {
    match trans {
        LATITE_NO_TRANS => Ok(Transposition::None),
        LATITE_TRANS => Ok(Transposition::Transpose),
        LATITE_CONJ_TRANS => Ok(Transposition::Adjoint),
        _ => bad(format!("trans is {trans}, which means nothing")),
    }
}

pub fn extent(name: &str, value: i64) -> Outcome<usize> {
    usize::try_from(value).or_else(|_| bad(format!("{name} is {value}, and may not be negative")))
}
