//! QR's kernel of the [`register_panel`] family.

use crate::kernels::common::*;
use crate::kernels::register_panel::{self, Key, PanelKernel, Parameters, QR, QR_MESSAGE, Scope};

#[derive(Debug)]
struct Qr;

/// The elements of a thread's column, with its share of the square at the top of the panel.
fn column_length(point: &Parameters, key: &Key) -> usize {
    point.elements + key.capacity.pow(2).div_ceil(point.threads)
}

impl PanelKernel for Qr {
    fn routine(&self) -> &'static str {
        "geqrf"
    }

    fn entry(&self) -> &'static str {
        "factor_qr_in_registers"
    }

    fn files(&self) -> &'static [&'static str] {
        &[REFLECTOR, QR_MESSAGE, ALL_GATHER, QR]
    }

    fn message_bytes(&self, key: &Key) -> usize {
        key.capacity * key.scalar.size()
    }

    /// One round scales the columns, and each step may be repeated.
    fn max_rounds(&self, key: &Key) -> usize {
        2 * key.capacity + 1
    }

    fn rows_per_thread(&self, point: &Parameters, _: &Key) -> usize {
        point.elements
    }

    /// A thread keeps the step's column beside its own.
    fn register_elements(&self, point: &Parameters, key: &Key) -> usize {
        2 * column_length(point, key)
    }

    fn workspace_bytes(&self, point: &Parameters, key: &Key) -> usize {
        let (width, row_blocks) = (key.capacity, point.threads / key.capacity);
        let elements = 10 * point.threads
            + row_blocks * column_length(point, key).next_multiple_of(4)
            + width * (2 * width + 8);
        elements * key.scalar.size() + 2 * PACK_BYTES
    }

    /// A narrow panel needs half as many work-groups.
    fn max_count(&self, key: &Key, device: &Info) -> usize {
        device.compute_units / if key.capacity < 32 { 2 } else { 4 }
    }

    fn model(&self, _: &Key) -> Vec<Parameters> {
        let point = |scope, elements| Parameters::new(scope, 256, elements);
        vec![
            point(Scope::Cluster, 8),
            point(Scope::Cluster, 16),
            point(Scope::Alone, 32),
            point(Scope::Cluster, 32),
            point(Scope::Cluster, 48),
            point(Scope::Grid, 48),
            point(Scope::Grid, 24),
        ]
    }
}

/// Whether this kernel is the best way to factor `capacity` columns of the block.
pub fn takes(capacity: usize, block: Block) -> Result<bool> {
    register_panel::takes(&Qr, capacity, block.a)
}

/// Factors a panel if [`takes`] holds and the driver agrees, and says whether it did.
///
/// The kernel also fills the dense matrices `v` and `w`, for which Qᴴ = I − V·W·Vᴴ.
pub fn offer(capacity: usize, panel: Block, v: View, w: View) -> Result<bool> {
    // Every work-group has its own copy of the square at the top.
    let below_square = panel.a.rows() - panel.a.cols();
    register_panel::offer(&Qr, capacity, panel, below_square, &[&v.memory, &w.memory])
}
