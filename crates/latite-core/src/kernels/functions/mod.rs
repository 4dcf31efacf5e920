//! The kernels under the functions of a matrix.

pub mod combine;
pub mod conclude;
pub mod digits;
pub mod expm;
pub mod power;
pub mod squaring;
pub mod trsyl;

use super::common::*;
use super::team::Teams;

const EXPONENTIAL: &str = kernel_file!("exponential.h");
const ELEMENTWISE: &str = kernel_file!("elementwise.h");

/// On `cpu`, one element takes as long as this many multiply-adds of a large product.
const ELEMENT_COST: usize = 128;

c_struct! {
    /// The elements of a kernel that has a thread for each.
    struct Elements { rows: usize, cols: usize, count: usize }
}

impl Elements {
    fn of(view: &View) -> Self {
        Self { rows: view.rows(), cols: view.cols(), count: view.count() }
    }

    /// The grid, if each thread moves this many elements.
    fn grid(self, scalar: ScalarType, threads: usize, moved: usize) -> Grid {
        Grid::moving(
            (self.rows * self.cols * self.count).div_ceil(threads),
            scalar,
            moved * threads,
        )
    }
}

/// Declares a family whose one kernel has a thread for each element.
macro_rules! elementwise_family {
    ($family:ident, $name:literal, $entry:literal, [$($file:expr),+]) => {
        tuned_family! {
            pub struct $family { scalar: ScalarType, elements: Bucket }
            name = $name;
            parameters Parameters { threads: usize = [1, 4, 16, 32, 64, 128, 256, 512], }
            model = |_, _| [256, 64, 16, 1].map(|threads| Parameters { threads });
            rule = |_, point, device| require_group_fits(device, point.threads, 0);
            text = $crate::kernels::team::team_text![
                super::Elements::TEXT, super::ELEMENTWISE, $($file),+
            ];
            source = |key, point, _| {
                Some(super::alone(point.threads).defines(key.scalar).source($entry, Self::TEXT))
            };
        }

        impl $family {
            fn launch(like: &View, moved: usize, arguments: Arguments) -> Result<()> {
                let (scalar, elements) = (like.scalar, super::Elements::of(like));
                let key = Self { scalar, elements: Bucket::of(like.layout.elements()) };
                let first: Arguments = &[&elements];
                like.device.launch(key, &[first, arguments].concat(), |point| {
                    elements.grid(scalar, point.threads, moved)
                })
            }
        }
    };
}
use elementwise_family;

fn alone(threads: usize) -> Teams {
    Teams { team: 1, threads }
}
