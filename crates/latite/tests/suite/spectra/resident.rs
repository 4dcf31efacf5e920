//! Batches whose panels keep their vectors in local memory.

use latite::{DeviceKind, Hermitian, HermitianEigen, Status, Svd, c32, explain};

use super::tiny::batch_of;
use super::{checked_eigenvalues, checked_singular_values};
use crate::dense::Dense;
use crate::support::{accelerators, bits, simulated};

const FORCED: &str =
    "two_sided_teams.enabled=false,resident_panel.enabled=true,resident_panel.width=8";

fn hermitian(a: Dense) -> Dense {
    a.map(|row, col, entry| (entry + a.at(col, row).conj()) / 2.0)
}

#[test]
fn deficient_clustered_and_badly_scaled_matrices_are_decomposed_beside_a_nan() {
    for device in accelerators().map(|device| simulated(&device, "checked")) {
        // On CUDA several work-groups share each matrix.
        let (order, threads) =
            if device.kind() == DeviceKind::Cuda { (333, 256) } else { (29, 16) };
        device.set_parameters(&format!("{FORCED},resident_panel.threads={threads}")).unwrap();
        let steps = explain(&device, &format!("gebrd/c32/{order}/6").parse().unwrap()).unwrap();
        assert!(steps.iter().any(|step| step.family == "resident_panel" && step.kernel.is_some()));

        let with = |value: &dyn Fn(f64) -> f64| {
            hermitian(Dense::with_spectrum::<c32>([order; 2], true, value))
        };
        let mut matrices = [
            with(&|place| 1.0 + 1e-5 * place),
            with(&|place| if place < 0.2 { 1.0 } else { 0.0 }),
            with(&|place| 1e-20f64.powf(place)).scaled(1e30),
            with(&|place| place - 0.5).scaled(1e-30),
            Dense::from_fn(order, order, |_, _| 1.0.into()),
            Dense::from_fn(order, order, |_, _| 0.0.into()),
        ];
        let sound = batch_of::<c32>(&device, &matrices);
        checked_eigenvalues(&sound, "a resident panel");
        checked_singular_values(&sound, "a resident panel");

        matrices[0] = matrices[0]
            .map(|row, col, entry| if (row, col) == (20, 3) { f64::NAN.into() } else { entry });
        let [before, after] = [sound, batch_of(&device, &matrices)].map(|a| {
            let eigen = HermitianEigen::new(Hermitian::from_lower(a.view())).unwrap();
            let svd = Svd::new(a.view()).unwrap();
            let others = [eigen.vectors(), svd.u()].map(|all| bits(all.matrices(1..).unwrap()));
            ([eigen.status().unwrap()[0], svd.status().unwrap()[0]], others)
        });
        assert_eq!(after.0, [Status::NonFinite { column: 3 }; 2]);
        assert!(before.1 == after.1);
    }
}
