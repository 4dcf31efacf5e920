//! The shipped records, each at both edges of the range of sizes that it was made for.

use std::collections::BTreeSet;

use latite_core::base::{Result, Scalar, ScalarType, c64};
use latite_core::matrix::{Mat, MatRef};
use latite_core::ops::{Gemm, Triangle, dispatch};
use latite_core::plan::{Device, SHIPPED};
use latite_core::with_any_scalar;
use latite_tune::database::Record;
use latite_tune::{Bucket, FieldValue};

use crate::workload::Workload;
use crate::workload::matrices::Problem;

/// Picks a size from a bucket.
pub type Edge = fn(Bucket) -> usize;
pub const EDGES: [(&str, Edge); 2] = [("smallest", Bucket::smallest), ("largest", Bucket::size)];

/// The records that may serve this device, each with the workload that it was tuned on.
fn records(device: &Device, scalar: ScalarType) -> Vec<(&'static Record, Workload)> {
    let own = device.planner().context().hardware.clone();
    let is_related = |record: &&Record| {
        let Record { device, .. } = record;
        (&device.backend, &device.architecture, &device.vendor)
            == (&own.backend, &own.architecture, &own.vendor)
    };
    let with_workload = |record: &'static Record| Some((record, record.workload.parse().ok()?));
    let records = SHIPPED.records().filter(is_related).filter_map(with_workload);
    records.filter(|(_, workload): &(_, Workload)| workload.scalar() == scalar).collect()
}

/// The product's records, for [`product_is_exact`].
pub fn products(device: &Device, scalar: ScalarType) -> impl Iterator<Item = &'static Record> {
    let records = records(device, scalar).into_iter().map(|(record, _)| record);
    records.filter(|record| record.family == "gemm")
}

/// The workloads of this routine that other families were tuned on, moved to each edge.
pub fn workloads(device: &Device, routine: &str, scalar: ScalarType) -> Result<Vec<Workload>> {
    let mut texts = BTreeSet::new();
    for (record, workload) in records(device, scalar) {
        if record.family != "gemm" && workload.routine() == routine {
            let Some(&Problem { extents: [order, ..], count, .. }) = workload.on_matrices() else {
                texts.insert(workload.to_string());
                continue;
            };
            texts.extend(
                EDGES
                    .map(|(_, edge)| edge(Bucket::of(order)))
                    .map(|order| format!("{routine}/{scalar}/{order}/{count}")),
            );
        }
    }
    texts.iter().map(|text| text.parse()).collect()
}

/// Multiplies identities, stacked to fill A, by distinct integers: in the layout of the record's key,
/// and under its parameters, which replace the device's overrides.
pub fn product_is_exact(device: &Device, record: &Record, edge: Edge) -> Result<bool> {
    device.set_parameters(&record.as_overrides())?;
    let scalar: ScalarType = record.key["scalar"].to_string().parse()?;
    with_any_scalar!(scalar, T => multiply::<T>(device, record, edge))
}

fn multiply<T: Scalar>(device: &Device, record: &Record, edge: Edge) -> Result<bool> {
    let is = |field: &str| record.key[field].to_string() == "true";
    let [rows, cols, depth] = ["rows", "cols", "depth"].map(|field| match record.key[field] {
        FieldValue::Size(bucket) => edge(bucket),
        FieldValue::Class(_) => 1,
    });
    let identity = |row: usize, k: usize| if row % depth == k { T::ONE } else { T::ZERO };
    let integer = |col: usize, k: usize| {
        // An odd count of the integers that are exact, so that no tile repeats another.
        let exact = T::TYPE.unit_roundoff().recip().min(f64::from(1 << 24)) as usize - 1;
        let value = ((col * depth + k) % exact + 1) as f64;
        T::from_c64(c64::new(value, -value))
    };
    let a = Factor::new(device, [rows, depth], is("a_along_depth"), is("aligned"), identity)?;
    let b = Factor::new(device, [cols, depth], is("b_along_depth"), is("aligned"), integer)?;
    let (a, b, mut c) = (a.view()?, b.view()?.transpose(), Mat::zeros(device, rows, cols)?);
    let triangular = is("triangular");
    let op =
        Gemm { alpha: c64::ONE, beta: c64::ZERO, triangle: triangular.then_some(Triangle::Lower) };
    dispatch(&op, &mut [a.into(), b.into(), c.view_mut().into()])?;
    let product: Vec<T> = c.to_vec()?;
    let expected =
        |row, col| if triangular && row < col { T::ZERO } else { integer(col, row % depth) };
    Ok((0..rows * cols).all(|index| product[index] == expected(index % rows, index / rows)))
}

/// A, or the transpose of B, with padding that decides whether its rows or columns are aligned.
struct Factor<T: Scalar> {
    stored: Mat<T>,
    length: usize,
    is_along_depth: bool,
}

impl<T: Scalar> Factor<T> {
    fn new(
        device: &Device,
        [outer, depth]: [usize; 2],
        is_along_depth: bool,
        is_aligned: bool,
        entry: impl Fn(usize, usize) -> T,
    ) -> Result<Self> {
        let (length, lines) = if is_along_depth { (depth, outer) } else { (outer, depth) };
        let padded = if is_aligned { length.next_multiple_of(8) } else { length | 1 };
        let entry = |i, j| if is_along_depth { entry(j, i) } else { entry(i, j) };
        Ok(Self { stored: Mat::from_fn(device, padded, lines, entry)?, length, is_along_depth })
    }

    fn view(&self) -> Result<MatRef<'_, T>> {
        let view = self.stored.view().block(..self.length, ..)?;
        Ok(if self.is_along_depth { view.transpose() } else { view })
    }
}
