//! The 16-bit forms, bit by bit, as the host and as a kernel write them.

use latite::fused::{self, fuse};
use latite::{Device, ErrorKind, Storage, Vector, c32};
use latite_device::Memory;

use super::full;
use crate::support::{cpu, devices};

fn both_ways(device: &Device, storage: Storage, values: &[f32]) -> [Vector<f32>; 2] {
    let mut by_kernel = Vector::zeros(device, storage, values.len()).unwrap();
    fused::copy(&full(device, values), &mut by_kernel).unwrap();
    [Vector::from_slice(device, storage, values).unwrap(), by_kernel]
}

fn stored<B: bytemuck::Pod, const N: usize>(vector: &Vector<f32>, offset: usize) -> [B; N] {
    let (mut found, memory) = ([B::zeroed(); N], Memory(vector.raw_handle().addr()));
    let queue = vector.device().queue();
    // SAFETY: the callers stay within the documented layout.
    unsafe { queue.read(memory, offset, bytemuck::cast_slice_mut(&mut found)) }.unwrap();
    found
}

fn loaded(vector: &Vector<f32>) -> [Vec<f32>; 2] {
    let mut wide = Vector::zeros(vector.device(), Storage::Full, vector.len()).unwrap();
    fused::copy(vector, &mut wide).unwrap();
    [vector.to_vec().unwrap(), wide.to_vec().unwrap()]
}

#[test]
fn a_block_shares_the_scale_of_its_largest() {
    let (nan, tiny, huge) = (f32::NAN, 1e-36, f32::MAX);
    let blocks = [
        [1.0, 0.5, -0.25],
        [0.0; 3],
        [1.0, nan, 2.0],
        [1.0, 0.0, -f32::INFINITY],
        [0.0, -tiny, 0.0],
        [huge, 0.0, -huge],
    ];
    for device in devices() {
        for vector in both_ways(
            &device,
            Storage::Scaled { block: 3 },
            &[blocks.as_flattened(), &[4.0]].concat(),
        ) {
            assert_eq!(stored::<i16, _>(&vector, 0), [32767, 16384, -8192, 0, 0, 0], "{device}");
            assert_eq!(stored::<f32, _>(&vector, vector.scales_offset().unwrap()), [1.0, 0.0]);
            for values in loaded(&vector) {
                assert_eq!([values[0], values[18]], [1.0, 4.0]);
                assert_eq!(
                    [&values[3..6], &values[12..18]].concat(),
                    [blocks[1], blocks[4], blocks[5]].as_flattened()
                );
                assert!(values[6..12].iter().all(|value| !value.is_finite()), "{values:?}");
            }
        }
    }
}

#[test]
fn halves_round_to_nearest_and_ties_to_even() {
    let ties = |bits: i32| [1.0, 3.0, 1.01].map(|halves| 1.0 + halves * 2f32.powi(-bits));
    for device in devices() {
        for (storage, bits, expected) in [
            (Storage::F16, 11, [0x3c00u16, 0x3c02, 0x3c01, 0xfc00, 0x0001]),
            (Storage::Bf16, 8, [0x3f80, 0x3f82, 0x3f81, 0xc780, 0x3380]),
        ] {
            let values =
                [&ties(bits)[..], &[-65536.0, 2f32.powi(-24), f32::from_bits(!0)]].concat();
            for vector in both_ways(&device, storage, &values) {
                assert_eq!(stored::<u16, _>(&vector, 0), expected, "{storage:?} on {device}");
                assert!(loaded(&vector).iter().all(|own| own[4] == values[4] && own[5].is_nan()));
            }
        }
    }
}

#[test]
fn a_sum_sees_the_value_as_it_is_stored_and_loses_nothing_to_f32() {
    for device in devices() {
        let mut y = Vector::<f32>::zeros(&device, Storage::Bf16, 3).unwrap();
        let x = full(&device, &[1.001, 2f32.powi(30), -(2f32.powi(30))]);
        let sum = fuse(|pass| pass.sum(pass.write(&mut y, pass.read(&x)))).unwrap();
        assert_eq!(sum.get().unwrap(), 1.0, "{device}");
    }
}

#[test]
fn any_part_of_a_vector_can_be_read() {
    let values = Vec::from_iter((0..50).map(|n| c32::new(n as f32, -32767.0)));
    let mut vector = Vector::zeros(&cpu(), Storage::Scaled { block: 6 }, 50).unwrap();
    vector.copy_from_slice(&values).unwrap();
    let whole = vector.to_vec().unwrap();
    assert!(whole.iter().zip(&values).all(|(own, given)| (own - given).norm() < 0.01));
    for part in [0..0, 1..2, 4..49, 50..50] {
        assert_eq!(vector.part_to_vec(part.clone()).unwrap(), whole[part]);
    }
    assert_eq!(vector.part_to_vec(4..51).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(vector.copy_from_slice(&values[1..]).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn a_storage_that_cannot_be_is_refused() {
    let device = cpu();
    for (error, cause) in [
        (Vector::<f64>::zeros(&device, Storage::F16, 1).unwrap_err(), "not f64"),
        (Vector::<f32>::zeros(&device, Storage::Scaled { block: 0 }, 1).unwrap_err(), "not 0"),
        (Vector::<c32>::zeros(&device, Storage::Scaled { block: 3 }, 1).unwrap_err(), "not 3"),
        (Vector::<f32>::zeros(&device, Storage::Full, usize::MAX).unwrap_err(), "bytes"),
        (Vector::<f32>::zeros(&device, Storage::F16, 1).unwrap().view().unwrap_err(), "F16"),
    ] {
        assert!(error.to_string().contains(cause), "{error}");
    }
}
