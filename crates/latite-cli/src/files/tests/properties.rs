use latite::{Scalar, ScalarType, c32, c64};
use latite_core::with_scalar;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{MEMORY_LIMIT, npy_file, read, write};
use crate::files::{HostMatrix, MatrixFile};

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn sound_files() -> Vec<(&'static str, Vec<u8>)> {
    let market = |text: &str| ("a.mtx", format!("%%MatrixMarket matrix {text}").into_bytes());
    vec![
        market("array real general\n2 2\n1\n2.5\n3e1\n4\n"),
        market("array integer skew-symmetric\n3 3\n1\n2\n3\n"),
        market("array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"),
        market("coordinate real general\n% comment\n2 3 3\n1 1 1\n2 3 2\n2 3 4\n"),
        market("coordinate pattern symmetric\n3 3 3\n1 1\n3 1\n2 3\n"),
        ("a.npy", npy_file("'<f8'", false, "(2, 3)", &[1; 48])),
        ("a.npy", npy_file("'>c8'", true, "(2, 1, 2)", &[2; 32])),
        ("a.npy", npy_file("'|b1'", false, "(0, 4, 4)", &[])),
    ]
}

/// Random bytes, or text that gets further into a parser.
fn debris() -> impl Strategy<Value = Vec<u8>> {
    let words =
        ["", "0", "9", "-", " ", "\n", "%", ",", "(", "e999", "4294967296", "18446744073709551615"];
    prop_oneof![1 => vec(any::<u8>(), 1..4), 4 => select(words.to_vec()).prop_map(Vec::from)]
}

fn assert_round_trip<T: Scalar>(name: &str, shape: &[usize], parts: &[(f64, f64)]) {
    let (count, rows, cols) = match *shape {
        [rows] => (1, rows, 1),
        [rows, cols] => (1, rows, cols),
        _ => (shape[0], shape[1], shape[2]),
    };
    let values = parts[..count * rows * cols].iter().map(|&(re, im)| T::from_c64(c64::new(re, im)));
    let written =
        HostMatrix { rows, cols, count, dimensions: shape.len(), values: values.collect() };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    write(&path, &written).unwrap();
    let read = MatrixFile::open(&path).unwrap().read::<T>(MEMORY_LIMIT).unwrap();
    // As text, NaN equals itself and the two zeros differ.
    assert_eq!(format!("{read:?}"), format!("{written:?}"));
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn a_damaged_file_is_read_or_refused(
        (name, mut content) in select(sound_files()),
        edits in vec((any::<Index>(), 0..3_usize, debris()), 1..4),
        cut in prop::option::weighted(0.1, any::<Index>()),
    ) {
        for (position, removed, inserted) in edits {
            let start = position.index(content.len());
            content.splice(start..content.len().min(start + removed), inserted);
        }
        if let Some(cut) = cut {
            content.truncate(cut.index(content.len()));
        }
        match read::<c32>(name, content) {
            Ok(matrix) => prop_assert!(matrix.shape().is_ok()),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control), "{error}"),
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn written_files_read_back_exactly(
        scalar in select(ScalarType::ALL),
        shape in vec(0..5_usize, 1..=3),
        parts in vec((prop::num::f64::ANY, prop::num::f32::ANY.prop_map(f64::from)), 64),
    ) {
        with_scalar!(scalar, T => {
            assert_round_trip::<T>("x.npy", &shape, &parts);
            if shape.len() == 2 {
                assert_round_trip::<T>("x.mtx", &shape, &parts);
            }
        });
    }
}

#[test]
fn the_files_to_damage_are_sound() {
    for (name, content) in sound_files() {
        read::<c32>(name, content).unwrap();
    }
}
