//! LU's kernel of the [`register_panel`] family.

use crate::kernels::common::*;
use crate::kernels::register_panel::{self, Key, LU, LU_MESSAGE, PanelKernel, Parameters, Scope};

#[derive(Debug)]
struct Lu;

impl PanelKernel for Lu {
    fn routine(&self) -> &'static str {
        "getrf"
    }

    fn entry(&self) -> &'static str {
        "factor_lu_in_registers"
    }

    fn files(&self) -> &'static [&'static str] {
        &[MAGNITUDE, LU_MESSAGE, ALL_GATHER, LU]
    }

    /// A message has a row, its magnitude, its position and a reciprocal.
    fn message_bytes(&self, key: &Key) -> usize {
        (key.capacity + 1) * key.scalar.size() + 2 * key.scalar.real().size()
    }

    fn max_rounds(&self, key: &Key) -> usize {
        key.capacity
    }

    fn rows_per_thread(&self, point: &Parameters, key: &Key) -> usize {
        point.elements / key.capacity
    }

    fn check(&self, point: &Parameters, key: &Key) -> Constraint {
        require(point.elements.is_multiple_of(key.capacity), "LU holds whole rows")
    }

    fn register_elements(&self, point: &Parameters, _: &Key) -> usize {
        point.elements
    }

    /// A warp has a pivot candidate for this step and one for the next.
    fn messages_per_warp(&self) -> usize {
        2
    }

    fn max_count(&self, key: &Key, device: &Info) -> usize {
        device.compute_units / if key.rows.size() <= 512 { 16 } else { 4 }
    }

    fn model(&self, key: &Key) -> Vec<Parameters> {
        let point = |scope, threads, rows| Parameters::new(scope, threads, rows * key.capacity);
        vec![
            point(Scope::Alone, 256, 1),
            point(Scope::Cluster, 128, 1),
            point(Scope::Alone, 256, 2),
            point(Scope::Cluster, 128, 2),
            point(Scope::Cluster, 256, 1),
            point(Scope::Cluster, 256, 2),
            point(Scope::Cluster, 256, 3),
            point(Scope::Grid, 256, 2),
            point(Scope::Grid, 256, 1),
        ]
    }
}

/// Whether this kernel is the best way to factor `capacity` columns of the block.
pub fn takes(capacity: usize, block: Block) -> Result<bool> {
    register_panel::takes(&Lu, capacity, block.a)
}

/// Factors a panel if [`takes`] holds and the driver agrees, and says whether it did.
pub fn offer(capacity: usize, panel: Block) -> Result<bool> {
    let searches = i32::from(panel.method.searches_for_pivots());
    register_panel::offer(&Lu, capacity, panel, panel.a.rows(), &[&searches])
}
