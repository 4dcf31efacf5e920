//! The product with a matrix whose rows have few cells: a narrow band, or a small triangle.

mod host;

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use super::gemv::Action;
use crate::base::{Result, ScalarType, c64};
use crate::kernels::elementwise::copy;
use crate::kernels::launch::{Coefficient, Conj, Grid};
use crate::kernels::source::{BAND, Defines, ELEMENT, GROUP_SUM, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::Scratch;

pub struct BandProduct;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        width: Bucket,
        /// Those of Y.
        elements: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The threads that share a row.
        ways: usize = [1, 2, 4, 8, 16, 32],
    }
}

impl Family for BandProduct {
    const NAME: &'static str = "band";
    const TEXT: &'static [&'static str] = &[ELEMENT, BAND, GROUP_SUM, kernel_file!("band.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads, ways }: &Parameters, key: &Key, device: &Info) -> Constraint {
        require(ways <= threads, "ways exceeds threads")?;
        require_group_fits(device, threads, threads * key.scalar.computed().size())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let ways = match key.width.size() {
            ..=8 => 1,
            9..=256 => 2,
            _ => 8,
        };
        let threads = halving_from(if device.is_gpu { 32 } else { 4 }).map(|eighth| 8 * eighth);
        threads.map(|threads| Parameters { threads, ways }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(Defines::bare(key.scalar, parameters.threads).source("band_product", Self::TEXT))
    }
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    cols: usize,
    count: usize,
    ways: i32,
    mirror: i32,
}

/// Nothing of the action is empty, and its Y is not conjugated.
pub(super) fn multiply(action: Action) -> Result<()> {
    let Action { alpha, a, mirror, x, beta, y, is_in_place } = action;
    let (device, scalar) = (y.device, y.scalar);
    if device.is_host() {
        return host::multiply(action);
    }
    if is_in_place {
        let old = Scratch::like(&x, x.rows(), x.cols())?;
        copy::run(c64::ONE, x, old.view())?;
        return multiply(Action { x: old.view(), is_in_place: false, ..action });
    }
    let (width, elements) = (a.width() * if mirror.is_some() { 2 } else { 1 }, y.layout.elements());
    let key = Key { scalar, width: Bucket::of(width), elements: Bucket::of(elements) };
    let [alpha, beta] = &[alpha, beta].map(|value| Coefficient::new(value, scalar));
    device.with_plan::<BandProduct, _>(key, |plan| {
        let Parameters { threads, ways } = plan.parameters;
        let mirror = mirror.map_or(0, |mirror| mirror as i32 + 1);
        let problem = Problem { cols: y.cols(), count: y.count(), ways: ways as i32, mirror };
        let (groups, cells) = (elements.div_ceil(threads / ways), threads / ways * width);
        let grid = Grid { groups, scalar, multiply_adds: cells, elements_moved: 2 * cells };
        // SAFETY: these are the kernel's parameters, and it stays within the band and the views.
        unsafe { plan.launch(device, grid, &[&problem, alpha, &a, &Conj(x), beta, &Conj(y)]) }
    })
}
