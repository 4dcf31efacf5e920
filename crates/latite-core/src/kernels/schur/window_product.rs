//! Applies the transformation of a diagonal window to the rest of a Schur decomposition.

use crate::kernels::common::*;
use crate::kernels::team::{Teams, team_text};

/// The rows and the columns of a thread's tile.
const SIDE: usize = 4;

tuned_family! {
    pub struct WindowProduct { scalar: ScalarType, width: Bucket, rows: Bucket }
    name = "window_product";
    parameters Parameters {
        /// The rows of a work-group.
        strip: usize = [4, 8, 16, 32, 64],
        threads: usize = [4, 16, 32, 64, 128, 256, 512],
        /// Whether U is copied into local memory too.
        stages_u: bool = [false, true],
    }
    model = |key, device| {
        // A short matrix has too few long strips for all compute units.
        let longest = if key.rows.size() >= 16 * device.compute_units { 32 } else { 16 };
        let strips = halving_from(longest).filter(|strip| *strip >= SIDE);
        let points = |strip| {
            [8 * strip, 32, 4].map(|threads| Parameters { strip, threads, stages_u: false })
        };
        let staged = device.is_gpu.then_some(Parameters { stages_u: true, ..points(longest)[0] });
        staged.into_iter().chain(strips.flat_map(points))
    };
    rule = |key, point, device| {
        let fits = point.local_bytes(key) <= device.dynamic_local_bytes;
        require(fits, "a strip must fit in local memory")?;
        require_group_fits(device, point.threads, 0)
    };
    text = team_text![Blocks::TEXT, kernel_file!("window_product.cl")];
    source = |key, point, _| {
        let defines = Teams { team: 1, threads: point.threads }.defines(key.scalar);
        let defines = defines
            .with("CAPACITY", key.width.size())
            .with("STRIP", point.strip)
            .with("STAGES_U", point.stages_u);
        let dynamic_local_bytes = point.local_bytes(key);
        Some(Source { dynamic_local_bytes, ..defines.source("multiply_by_window", Self::TEXT) })
    };
}

impl Parameters {
    fn local_bytes(&self, key: &WindowProduct) -> usize {
        let width = key.width.size();
        (self.strip + 1 + usize::from(self.stages_u) * (width | 1)) * width * key.scalar.size()
    }
}

c_struct! {
    struct Blocks { width: i32, rows: [i32; 3] }
}

/// The widest window. A strip of it fits in any device's local memory.
pub const MAX_WIDTH: usize = 192;
/// Windows up to this width share one kernel.
const USUAL_WIDTH: usize = 96;

/// Applies a dense U, which has transformed T's diagonal window from `first` on, to what lies above
/// and beside that window among the `kept` indices, and to Z unless that has no columns.
pub fn apply(u: View, first: usize, kept: Range<usize>, [t, z]: [View; 2]) -> Result<()> {
    assert!(u.rows() <= MAX_WIDTH && u.is_dense());
    let (scalar, window) = (t.scalar, first..first + u.rows());
    let blocks = [
        t.block(kept.start..first, window.clone()),
        t.block(window.clone(), window.end..kept.end).adjoint(),
        if z.cols() > 0 { z.col_range(window) } else { t.row_range(0..0) },
    ];
    let width = Bucket::of(if u.rows() <= USUAL_WIDTH { USUAL_WIDTH } else { MAX_WIDTH });
    let problem = Blocks { width: u.rows() as i32, rows: blocks.map(|block| block.rows() as i32) };
    let [above, beside, z] = &blocks.map(Conj);
    let key = WindowProduct { scalar, width, rows: Bucket::of(t.rows()) };
    t.device.launch(
        key,
        &[&problem, &u.memory, above, beside, z],
        |Parameters { strip, .. }| Grid {
            groups: blocks.iter().map(|block| block.rows().div_ceil(strip)).sum(),
            scalar,
            multiply_adds: strip * u.rows() * u.rows(),
            elements_moved: 2 * strip * u.rows(),
        },
    )
}
