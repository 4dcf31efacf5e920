//! The product with a matrix that has short rows: a narrow band, or a small triangle.

use super::{MatVec, Symmetry, band_host};
use crate::kernels::common::*;

kernel_family! {
    pub struct BandProduct {
        scalar: ScalarType,
        /// The elements in a row of A.
        width: Bucket,
        /// The elements of Y, in the whole batch.
        elements: Bucket,
    }
    name = "band";
    parameters {
        threads = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The threads that share a row.
        ways = [1, 2, 4, 8, 16, 32],
    }
    model = |key, device| {
        let ways = match key.width.size() {
            ..=8 => 1,
            9..=256 => 2,
            _ => 8,
        };
        let threads = halving_from(if device.is_gpu { 32 } else { 4 }).map(|eighth| 8 * eighth);
        threads.map(move |threads| Parameters { threads, ways })
    };
    entry = "band_product";
    text = [ELEMENT, BAND, GROUP_SUM, Symmetry::TEXT, Problem::TEXT, kernel_file!("band.cl")];
    local_bytes = |key, point| point.threads * key.scalar.computed().size();
    rule = |_, point| require(point.ways <= point.threads, "ways exceeds threads");
}

c_struct! {
    struct Problem {
        /// The columns of X and Y.
        cols: usize,
        count: usize,
        ways: i32,
        symmetry: Symmetry,
    }
}

/// Runs a product that has no empty operand, and whose Y is not conjugated.
pub(super) fn multiply(action: MatVec) -> Result<()> {
    let MatVec { alpha, a, mirror, x, beta, y, is_in_place } = action;
    let (device, scalar) = (y.device, y.scalar);
    if device.is_host() {
        return band_host::multiply(BandProduct::NAME, action);
    }
    if is_in_place {
        return action.with_x_copied(multiply);
    }
    let (width, elements) = (a.width() * if mirror.is_some() { 2 } else { 1 }, y.layout.elements());
    let key = BandProduct { scalar, width: Bucket::of(width), elements: Bucket::of(elements) };
    let [alpha, beta] = &[alpha, beta].map(|value| Coefficient::new(value, scalar));
    device.with_plan::<BandProduct, _>(key, |plan| {
        let Parameters { threads, ways } = plan.parameters;
        let symmetry = Symmetry::of(mirror);
        let problem = Problem { cols: y.cols(), count: y.count(), ways: ways as i32, symmetry };
        let (groups, elements) = (elements.div_ceil(threads / ways), threads / ways * width);
        let grid = Grid { groups, scalar, multiply_adds: elements, elements_moved: 2 * elements };
        plan.launch(device, grid, &[&problem, alpha, &a, &Conj(x), beta, &Conj(y)])
    })
}
