//! Whether kernels read a batch's matrices where they lie, or from a copy.

use latite_tune::{Bucket, require};

use crate::base::ScalarType;
use crate::plan::tuned_family;

/// The largest extent that the cost model reads in place. A product in 16 bits depends far more on its
/// wide loads.
const MAX_EXTENT: usize = 1024;
const MAX_HALF_EXTENT: usize = 64;

tuned_family! {
    pub struct Paging { scalar: ScalarType, largest: Bucket, count: Bucket }
    name = "paging";
    parameters Parameters {
        /// Whether matrices stay in place. Their alignment is then unknown, and the lack of wide
        /// loads costs a large one more than its copy.
        enabled: bool = [false, true],
    }
    model = |key, _| {
        let largest = if key.scalar.is_half() { MAX_HALF_EXTENT } else { MAX_EXTENT };
        [key.largest.size() <= largest, false].map(|enabled| Parameters { enabled })
    };
    rule = |_, point, device| {
        require(!point.enabled || device.features.follows_addresses, "the device's kernels cannot follow addresses")
    };
}
