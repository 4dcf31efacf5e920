//! Linear combinations of a few matrices and the identity, with weights for each matrix of a batch.

use super::elementwise_family;
use crate::kernels::common::*;

const MAX_TERMS: usize = 5;

elementwise_family!(Combine, "combine", "combine", [Terms::TEXT, kernel_file!("combine.cl")]);

c_struct! {
    struct Terms { inputs: i32, first_output: i32, outputs: i32, are_shared: i32 }
}

/// Overwrites some of the matrices with combinations of the first `inputs`. All are scratch of one layout.
///
/// Each output has a weight for each input, and then one for the identity. The weights are given for
/// each matrix of the batch in turn, or once for all. A term whose weight is zero may be NaN.
pub fn combine(
    matrices: &[View],
    inputs: usize,
    outputs: Range<usize>,
    weights: &[f64],
) -> Result<()> {
    let (like, length) = (matrices[0], outputs.len() * (inputs + 1));
    assert!(matrices.len() <= MAX_TERMS && matrices.iter().all(|own| own.layout == like.layout));
    assert!([length, length * like.count()].contains(&weights.len()));
    if like.device.is_host() {
        return host::spread_columns(Combine::NAME, &like, super::ELEMENT_COST, |matrix, col| {
            let own = weights[matrix * length % weights.len()..].chunks_exact(inputs + 1);
            for row in 0..like.rows() {
                // SAFETY: this task alone has the column.
                let given: [c64; MAX_TERMS] = std::array::from_fn(|n| unsafe {
                    if n < inputs { host::entry(&matrices[n], matrix, row, col) } else { c64::ZERO }
                });
                for (output, weights) in matrices[outputs.clone()].iter().zip(own.clone()) {
                    let terms =
                        given.iter().zip(&weights[..inputs]).filter(|(_, weight)| **weight != 0.0);
                    let sum: c64 = terms.map(|(element, weight)| element * weight).sum();
                    let sum = sum + if row == col { weights[inputs] } else { 0.0 };
                    // SAFETY: as above.
                    unsafe { host::set_entry(output, matrix, row, col, sum) };
                }
            }
        });
    }
    let uploaded = Scratch::new(&like.real_parts(), 1, weights.len(), 1)?;
    uploaded.view().set_from_c64(&host_collect(weights.iter().map(c64::from))?)?;
    let [first_output, outputs] = [outputs.start as i32, outputs.len() as i32];
    let terms = Terms {
        inputs: inputs as i32,
        first_output,
        outputs,
        are_shared: (weights.len() == length).into(),
    };
    let [x0, x1, x2, x3, x4]: &[View; MAX_TERMS] =
        &std::array::from_fn(|n| *matrices.get(n).unwrap_or(&like));
    let arguments: Arguments =
        &[&terms, &uploaded.view().memory, &x0.memory, &x1.memory, &x2.memory, &x3.memory, x4];
    Combine::launch(&like, 2 * matrices.len(), arguments)
}
