//! The header and the pkg-config file say what the sources do.

use std::path::Path;

/// A source file in which each entry of a `routines!` table has become the function that it declares,
/// without its body. cbindgen expands no macro.
fn with_prototypes(source: &str) -> String {
    let Some((before, rest)) = source.split_once("\nroutines! {\n") else { return source.into() };
    let (table, after) = rest.split_once("\n}\n").unwrap();
    let prototypes = table.split("\n\n").map(|entry| {
        let (doc, rest) = entry.split_once("\n    latite_").unwrap();
        let (name, rest) = rest.split_once('(').unwrap();
        let parameters = rest.split_once(')').unwrap().0.split_terminator(',');
        let typed =
            |own: &str| format!(", {own}{}", if own.contains(':') { "" } else { ": Matrix" });
        let parameters = String::from_iter(parameters.map(typed));
        let function = format!("fn latite_{name}(queue: *mut Queue{parameters}) -> Code {{}}");
        format!("{doc}\n#[unsafe(no_mangle)]\npub unsafe extern \"C\" {function}\n")
    });
    format!("{before}\n{}{}", String::from_iter(prototypes), with_prototypes(after))
}

#[test]
fn the_header_is_what_the_sources_generate() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let expanded = Path::new(env!("CARGO_TARGET_TMPDIR")).join("header");
    std::fs::create_dir_all(&expanded).unwrap();
    for file in std::fs::read_dir(root.join("src")).unwrap().map(Result::unwrap) {
        let source = std::fs::read_to_string(file.path()).unwrap();
        std::fs::write(expanded.join(file.file_name()), with_prototypes(&source)).unwrap();
    }
    let builder = cbindgen::Builder::new().with_src(expanded.join("lib.rs"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    builder.with_config(config).generate().unwrap().write(&mut generated);

    let header = root.join("include/latite.h");
    if std::env::var_os("LATITE_BLESS").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert!(std::fs::read(header).unwrap() == generated, "run this test with LATITE_BLESS=1");
}

#[test]
fn the_pkg_config_file_has_this_version() {
    let line = format!("Version: {}", env!("CARGO_PKG_VERSION"));
    assert!(include_str!("../latite.pc").lines().any(|own| own == line));
}
