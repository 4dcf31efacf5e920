use latite::{Scalar, ScalarType, c32, c64};

use super::{assert_refused, open, read};
use crate::files::Header;

/// A file from the end of its banner onward, with `|` for a newline.
fn file(text: &str) -> String {
    format!("%%MatrixMarket matrix {}\n", text.replace('|', "\n"))
}

#[track_caller]
fn values<T: Scalar>(text: &str) -> Vec<T> {
    read("a.mtx", file(text)).unwrap().values
}

#[test]
fn the_header_gives_shape_and_type() {
    for (field, scalar) in [("pattern", ScalarType::F64), ("complex", ScalarType::C64)] {
        let opened = open("A.MTX", file(&format!("coordinate {field} general|2 3 0"))).unwrap();
        assert_eq!(opened.header(), Header { rows: 2, cols: 3, count: 1, dimensions: 2, scalar });
    }
}

#[test]
fn real_files_are_expanded_column_by_column() {
    let cases: &[(&str, &[i8])] = &[
        ("array real general|2 3|1|2|3|4|5|6", &[1, 2, 3, 4, 5, 6]),
        ("array integer symmetric|3 3|1|2|3|4|5|6", &[1, 2, 3, 2, 4, 5, 3, 5, 6]),
        ("array real skew-symmetric|3 3|1|2|3", &[0, 1, 2, -1, 0, 3, -2, -3, 0]),
        ("array real skew-symmetric|1 1", &[0]),
        ("array double hermitian|2 2|1|2|3", &[1, 2, 2, 3]),
        ("coordinate real general|2 3 2|1 3 5|2 1 -2", &[0, -2, 0, 0, 5, 0]),
        ("coordinate pattern symmetric|2 2 2|2 1|2 2", &[0, 1, 1, 1]),
        ("coordinate integer skew-symmetric|2 2 2|1 1 0|2 1 7", &[0, 7, -7, 0]),
        // The upper triangle, both triangles, and duplicates.
        ("coordinate real skew-symmetric|2 2 1|1 2 7", &[0, -7, 7, 0]),
        ("coordinate real symmetric|2 2 2|1 2 7|2 1 7", &[0, 7, 7, 0]),
        ("coordinate real symmetric|2 2 3|2 1 3|1 2 7|2 1 4", &[0, 7, 7, 0]),
        ("coordinate real symmetric|2 2 3|1 2 0|2 1 7|1 2 7", &[0, 7, 7, 0]),
        ("coordinate real skew-symmetric|2 2 2|2 1 0|1 2 0", &[0, 0, 0, 0]),
        ("coordinate unsigned-integer general|1 1 2|1 1 3|1 1 4", &[7]),
        // Empty matrices.
        ("coordinate real symmetric|0 0 0", &[]),
        ("array real general|0 18446744073709551615", &[]),
    ];
    for (text, expected) in cases {
        let expected: Vec<_> = expected.iter().copied().map(f64::from).collect();
        assert_eq!(values::<f64>(text), expected, "{text}");
    }
}

#[test]
fn complex_files_mirror_by_their_symmetry() {
    let lower = c64::new(2.0, 3.0);
    for (symmetry, upper) in [
        ("general", c64::ZERO),
        ("symmetric", lower),
        ("skew-symmetric", -lower),
        ("hermitian", lower.conj()),
    ] {
        let text = format!("coordinate complex {symmetry}|2 2 1|2 1 2 3");
        assert_eq!(values::<c64>(&text), [c64::ZERO, lower, upper, c64::ZERO]);
    }
    let expected =
        [(1.0, 0.0), (2.0, 3.0), (2.0, -3.0), (4.0, 0.0)].map(|(re, im)| c32::new(re, im));
    assert_eq!(values::<c32>("array complex hermitian|2 2|1 0|2 3|4 0"), expected);
    assert_eq!(values::<c32>("array real general|1 1|1"), [c32::ONE]);
}

#[test]
fn a_symmetry_is_expanded_across_bands() {
    let entry = |row: usize, col: usize| (100 * row.max(col) + row.min(col)) as f64;
    let lower = (0..70).flat_map(|col| (col..70).map(move |row| format!("|{}", entry(row, col))));
    let text = format!("array real symmetric|70 70{}", lower.collect::<String>());
    let expected: Vec<_> = (0..70 * 70).map(|index| entry(index % 70, index / 70)).collect();
    assert_eq!(values::<f64>(&text), expected);
}

#[test]
fn untidy_files_read_like_the_clean_one() {
    let clean = file("coordinate real general|2 2 2|1 1 1.5|2 1 -20");
    let untidy: [Vec<u8>; _] = [
        clean.to_uppercase().into(),
        clean.trim_end().into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace(' ', " \t\u{a0}").into(),
        clean.replace('\n', " \n\n  ").into(),
        clean.replace('\n', "\n% a comment\n").into(),
        clean.replace('\n', " % a comment\n").into(),
        clean.replace("%%", "%").into(),
        clean.replace("1 1 1.5", "+1 01 +.15D+01").replace("-20", "-2.e1").into(),
        format!("\u{feff}{clean}").into(),
        format!("\n% a title\n{clean}").into(),
        [clean.as_bytes(), b"% caf\xe9\n"].concat(),
    ];
    for content in untidy {
        assert_eq!(read::<f64>("a.mtx", content).unwrap().values, [1.5, -20.0, 0.0, 0.0]);
    }
}

#[test]
fn literal_infinities_and_nans_pass() {
    let values = values::<f32>("array real general|4 1|inf|-Infinity|1e-999|NaN");
    assert_eq!(values[..3], [f32::INFINITY, f32::NEG_INFINITY, 0.0]);
    assert!(values[3].is_nan());
    let mirrored = self::values::<f32>("coordinate real symmetric|2 2 2|2 1 nan|1 2 nan");
    assert!(mirrored[1].is_nan() && mirrored[2].is_nan());
}

#[test]
fn a_bad_header_is_refused_on_opening() {
    for (text, expected) in [
        ("dense real general|1 1|1", "a.mtx:1: expected coordinate or array, found \"dense\""),
        ("array float general|1 1|1", ":1: expected real, complex, integer or pattern"),
        ("array real|1 1|1", ":1: expected general, symmetric, skew-symmetric or hermitian"),
        ("array real general\r1 1\r1", ":1: the lines end in CR alone"),
        ("array real general 1 1|1", ":1: expected the end of the banner"),
        ("array pattern general|1 1", ":1: a pattern has no values"),
        ("array real general", ":1: expected the sizes \"ROWS COLUMNS\", found nothing"),
        ("coordinate real general|%|1 1", ":3: expected the sizes \"ROWS COLUMNS ENTRIES\""),
        ("array real general|-1 1", ":2: expected a size, found \"-1\""),
        ("array real symmetric|2 3", ":2: a matrix with a symmetry must be square"),
        ("array real general|4294967296 4294967296", ":2: the shape is too large"),
        ("array real general|50000 50000|1", ":2: the header declares 2500000000 entries"),
        ("coordinate real general|9 9 2|1 1 1", ":2: the header declares 2 entries"),
    ] {
        assert_refused(open("a.mtx", file(text)), expected);
    }
    assert_refused(open("a.mtx", ""), "a.mtx: expected ASCII or UTF-8 text");
    assert_refused(open("a.mtx", "1 2\n3 4\n"), "a.mtx:1: expected ASCII or UTF-8 text");
    assert_refused(open("a.mtx", vec![0; 2 << 20]), "a.mtx:1: the line is longer than");
}

#[test]
fn a_bad_entry_is_refused_with_its_line() {
    for (text, expected) in [
        ("array real general|2 1|1.25", ":3: the file ends after 1 of the 2 entries"),
        ("array real general|1 1|1||2", ":5: the file goes on after the 1 entries"),
        ("array real general|2 2|1 2|3 4", ":3: expected one value on each line"),
        ("array real general|1 1|1,5", ":3: \"1,5\" has a comma"),
        ("array real general|1 1|5%", ":3: expected a number, found \"5%\""),
        ("array real general|1 1|\u{1b}", ":3: expected a number, found \"\\u{1b}\""),
        ("array real general|1 1|-1e999", ":3: \"-1e999\" is too large for f64"),
        ("array integer general|1 1|1.5", ":3: expected an integer"),
        ("array complex hermitian|1 1|1 1", ":3: entry (1, 1) is on the diagonal of a hermitian"),
        ("coordinate real general|2 2 1|0 1 1", ":3: row 0 is outside 1 to 2"),
        ("coordinate real general|3 2 1|1 3 1", ":3: column 3 is outside 1 to 2"),
        ("coordinate real general|2 2 1|1.5 1 1", ":3: expected an index"),
        ("coordinate real general|2 2 1|1 1 1 1", ":3: expected \"ROW COLUMN VALUE\""),
        ("coordinate pattern general|2 2 1|1 1 1", ":3: expected a pattern's \"ROW COLUMN\""),
        ("coordinate real general|1 1 2|1 1 1e308|1 1 1e308", ":4: the sum of the entries at"),
        ("coordinate real skew-symmetric|2 2 1|2 2 1", ":3: entry (2, 2) is on the diagonal"),
    ] {
        assert_refused(read::<c64>("a.mtx", file(text)), expected);
    }
}

#[test]
fn triangles_that_contradict_each_other_are_refused() {
    for (text, line) in [
        ("real symmetric|3 3 2|3 2 1|2 3 3", 4),
        ("real skew-symmetric|3 3 2|3 2 1|2 3 1", 4),
        ("complex hermitian|3 3 2|3 2 1 1|2 3 1 1", 4),
        ("real symmetric|3 3 2|3 2 nan|2 3 1", 4),
        // An explicit zero is an entry like any other, and so is a sum that cancels.
        ("real symmetric|3 3 3|3 2 5|2 3 0|1 1 1", 4),
        ("real symmetric|3 3 2|2 3 0|3 2 5", 3),
        ("integer skew-symmetric|3 3 2|3 2 0|2 3 5", 4),
        ("complex hermitian|3 3 2|3 2 0 5|2 3 0 0", 4),
        ("real symmetric|3 3 3|3 2 5|2 3 5|3 2 -5", 4),
    ] {
        let refusal = format!("a.mtx:{line}: entries (2, 3) and (3, 2) break");
        assert_refused(read::<c64>("a.mtx", file(&format!("coordinate {text}"))), &refusal);
    }
}

#[test]
fn values_must_fit_the_type() {
    let large = file("array real general|1 1|1e39");
    assert_refused(read::<f32>("a.mtx", large), "a.mtx:3: 1e39 is too large for f32");
    let complex = file("array complex general|1 1|1 0");
    assert_refused(read::<f64>("a.mtx", complex), "a.mtx: the values are complex");
}

#[test]
fn a_matrix_must_fit_the_memory() {
    let square =
        |n: u32| open("a.mtx", file(&format!("coordinate real general|{n} {n} 0"))).unwrap();
    assert_eq!(square(10).read::<f32>(400).unwrap().values, [0.0; 100]);
    assert_refused(
        square(10).read::<f32>(399),
        ":2: the matrix needs 400 bytes of memory, but 399",
    );
    assert!(square(1 << 30).read::<f32>(u64::MAX).unwrap_err().is_out_of_memory());
}
