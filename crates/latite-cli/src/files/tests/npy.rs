use latite::{ScalarType, c32, c64};

use super::{assert_refused, npy_file, open, read};
use crate::files::{Header, HostMatrix};

#[test]
fn every_type_is_read_in_both_byte_orders() {
    let cases: &[(&str, &[u8], f64)] = &[
        ("b1", &[1], 1.0),
        ("i1", &(-3_i8).to_le_bytes(), -3.0),
        ("i2", &(-300_i16).to_le_bytes(), -300.0),
        ("i4", &(-70_000_i32).to_le_bytes(), -7e4),
        ("i8", &(-5_000_000_000_i64).to_le_bytes(), -5e9),
        ("u1", &[200], 200.0),
        ("u2", &60_000_u16.to_le_bytes(), 6e4),
        ("u4", &4_000_000_000_u32.to_le_bytes(), 4e9),
        ("u8", &10_u64.pow(19).to_le_bytes(), 1e19),
        ("f4", &1.5_f32.to_le_bytes(), 1.5),
        ("f8", &0.1_f64.to_le_bytes(), 0.1),
    ];
    for &(code, little, expected) in cases {
        let big: Vec<_> = little.iter().rev().copied().collect();
        for (mark, data) in [('<', little), ('>', &big)] {
            let file = npy_file(&format!("'{mark}{code}'"), false, "(1,)", data);
            let scalar = if code == "f4" { ScalarType::F32 } else { ScalarType::F64 };
            let header = Header { rows: 1, cols: 1, count: 1, dimensions: 1, scalar };
            assert_eq!(open("a.npy", &file).unwrap().header(), header);
            assert_eq!(read::<f64>("a.npy", &file).unwrap().values, [expected], "{mark}{code}");
        }
    }
}

#[test]
fn complex_values_change_precision_but_stay_complex() {
    let single = npy_file("'>c8'", false, "(1,)", &[1_f32, -2.0].map(f32::to_be_bytes).concat());
    let double = npy_file("'<c16'", false, "(1,)", &[1_f64, -2.0].map(f64::to_le_bytes).concat());
    assert_eq!(open("a.npy", &single).unwrap().header().scalar, ScalarType::C32);
    assert_eq!(read::<c64>("a.npy", &single).unwrap().values, [c64::new(1.0, -2.0)]);
    assert_eq!(read::<c32>("a.npy", &double).unwrap().values, [c32::new(1.0, -2.0)]);
    assert_refused(read::<f64>("a.npy", double), "a.npy: the values are complex");
}

#[test]
fn both_orders_become_column_major() {
    let shapes =
        [(1, 2, 3), (1, 1, 450), (1, 450, 1), (1, 3, 450), (2, 150, 3), (3, 21, 23), (450, 2, 2)];
    for (count, rows, cols) in shapes.into_iter().chain([(0, 2, 2), (2, 0, 2), (2, 2, 0)]) {
        // Each element holds its own position in the file.
        let data: Vec<_> = (0..(count * rows * cols) as u16).flat_map(u16::to_le_bytes).collect();
        for fortran_order in [false, true] {
            let position = |index: usize| {
                let (matrix, col, row) = (index / (rows * cols), index / rows % cols, index % rows);
                if fortran_order {
                    (col * rows + row) * count + matrix
                } else {
                    (matrix * rows + row) * cols + col
                }
            };
            let values = (0..count * rows * cols).map(|index| position(index) as f64).collect();
            let file =
                npy_file("'<u2'", fortran_order, &format!("{:?}", (count, rows, cols)), &data);
            let expected = HostMatrix { rows, cols, count, dimensions: 3, values };
            assert_eq!(read::<f64>("a.npy", file).unwrap(), expected);
        }
    }
}

#[test]
fn later_versions_have_a_longer_length_field() {
    for version in [2, 3] {
        let mut file = npy_file("'|u1'", false, "(2, 2)", &[1, 2, 3, 4]);
        file[6] = version;
        file.splice(10..10, [0, 0]);
        assert_eq!(read::<f64>("a.NPY", file).unwrap().values, [1.0, 3.0, 2.0, 4.0]);
    }
}

#[test]
fn python_2_wrote_a_shape_with_long_integers() {
    for (shape, expected) in
        [("(2L, 2L)", [1, 3, 2, 4]), ("(4L,)", [1, 2, 3, 4]), ("(2L, 1, 2L)", [1, 2, 3, 4])]
    {
        let file = npy_file("'|u1'", false, shape, &[1, 2, 3, 4]);
        assert_eq!(read::<f64>("a.npy", file).unwrap().values, expected.map(f64::from));
    }
}

#[test]
fn only_finite_values_overflow() {
    let file = |value: f64| npy_file("'<f8'", false, "(1,)", &value.to_le_bytes());
    assert_eq!(read::<f32>("a.npy", file(f64::INFINITY)).unwrap().values, [f32::INFINITY]);
    assert_refused(read::<f32>("a.npy", file(-1e300)), "a.npy: -1e300 is too large for f32");
}

#[test]
fn a_bad_file_is_refused_on_opening() {
    let nested = format!("{}1{}", "(".repeat(100), ")".repeat(100));
    for (dtype, shape, expected) in [
        ("'<f2'", "(4,)", "a.npy: the dtype float16 is not supported"),
        ("'|O'", "(1,)", "the dtype object is not supported"),
        ("'<U2'", "(1,)", "the dtype <U2 is not supported"),
        ("[('x', '<f8')]", "(1,)", "a structured or time dtype is not supported"),
        ("'<f8'", "()", "the array has 0 dimensions"),
        ("'<f8'", "(1, 1, 1, 1)", "the array has 4 dimensions"),
        ("'<f8'", "(50000, 50000)", "declares 20000000000 bytes of data, but 8 follow"),
        ("'<f4'", "(1,)", "4 bytes follow the array"),
        ("'<f8'", "(4294967296, 4294967296)", "the shape is too large"),
        ("'<f8'", "(0, 4294967296, 4294967296)", "the shape is too large"),
        ("'<f8'", "(0x100000000, 0x100000000)", "the header is damaged"),
        ("'<f8'", "(1LL,)", "the header is damaged"),
        ("'<f8'", "(1L0,)", "the header is damaged"),
        ("'<f8'", "(-1,)", "the header is damaged"),
        ("'<f8'", &nested, "the header is damaged"),
    ] {
        assert_refused(open("a.npy", npy_file(dtype, false, shape, &[0; 8])), expected);
    }
    assert_refused(open("a.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{"), "the header is damaged");
    assert_refused(open("a.npy", "1 2\n3 4\n"), "not a NumPy file");
}
