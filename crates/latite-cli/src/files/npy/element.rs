//! NumPy's element types, and their conversion to ours.

use std::io;

use latite::{Scalar, ScalarType, c32, c64};
use npyz::{DType, Deserialize, TypeChar, TypeRead, TypeStr};

use crate::files::Cause;
use crate::files::matrix::narrow;

/// A supported type of element.
#[derive(Debug)]
pub struct Element {
    stored: TypeStr,
    /// The type that suits its values.
    pub scalar: ScalarType,
}

impl Element {
    pub fn new(dtype: DType) -> Result<Self, Cause> {
        let DType::Plain(stored) = dtype else { return Err(unsupported(dtype.descr())) };
        let scalar = match (stored.type_char(), stored.size_field()) {
            (TypeChar::Bool | TypeChar::Int | TypeChar::Uint, _) => ScalarType::F64,
            (TypeChar::Float, 4) => ScalarType::F32,
            (TypeChar::Float, 8) => ScalarType::F64,
            (TypeChar::Complex, 8) => ScalarType::C32,
            (TypeChar::Complex, 16) => ScalarType::C64,
            (TypeChar::Float, size) => return Err(unsupported(format!("float{}", 8 * size))),
            (TypeChar::Object, _) => return Err(unsupported("object")),
            _ => return Err(unsupported(stored)),
        };
        Ok(Self { stored, scalar })
    }

    /// The bytes of one element in the file.
    pub fn size(&self) -> usize {
        self.stored.size_field() as usize
    }

    pub fn decode<T: Scalar>(&self, bytes: &[u8], values: &mut [T]) -> Result<(), Cause> {
        match (self.stored.type_char(), self.size()) {
            (TypeChar::Bool, _) => self.convert(bytes, values, |x: bool| f64::from(x)),
            (TypeChar::Int, 1) => self.convert(bytes, values, |x: i8| f64::from(x)),
            (TypeChar::Int, 2) => self.convert(bytes, values, |x: i16| f64::from(x)),
            (TypeChar::Int, 4) => self.convert(bytes, values, |x: i32| f64::from(x)),
            (TypeChar::Int, 8) => self.convert(bytes, values, |x: i64| x as f64),
            (TypeChar::Uint, 1) => self.convert(bytes, values, |x: u8| f64::from(x)),
            (TypeChar::Uint, 2) => self.convert(bytes, values, |x: u16| f64::from(x)),
            (TypeChar::Uint, 4) => self.convert(bytes, values, |x: u32| f64::from(x)),
            (TypeChar::Uint, 8) => self.convert(bytes, values, |x: u64| x as f64),
            (TypeChar::Float, 4) => self.convert(bytes, values, f32::to_c64),
            (TypeChar::Float, 8) => self.convert(bytes, values, f64::to_c64),
            (TypeChar::Complex, 8) => self.convert(bytes, values, c32::to_c64),
            (TypeChar::Complex, 16) => self.convert(bytes, values, c64::to_c64),
            _ => Err(unsupported(&self.stored)),
        }
    }

    fn convert<Stored: Deserialize, Wide: Into<c64>, T: Scalar>(
        &self,
        bytes: &[u8],
        values: &mut [T],
        widen: impl Fn(Stored) -> Wide,
    ) -> Result<(), Cause> {
        let reader =
            Stored::reader(&DType::Plain(self.stored.clone())).map_err(io::Error::other)?;
        for (value, bytes) in values.iter_mut().zip(bytes.chunks_exact(size_of::<Stored>())) {
            *value = narrow(widen(reader.read_one(bytes)?).into())?;
        }
        Ok(())
    }
}

fn unsupported(name: impl std::fmt::Display) -> Cause {
    Cause::Dtype(format!("the dtype {name}"))
}
