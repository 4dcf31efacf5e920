//! Brings the records of earlier releases up to today's names, as they are read.
//!
//! An old name is never given a new meaning. So a record needs no version, and this is idempotent.

use std::collections::BTreeMap;

use super::Record;
use crate::FieldValue;

/// Each family's old name and its present one.
const FAMILIES: &[[&str; 2]] = &[
    ["crew", "register_panel"],
    ["gather_pivots", "gather"],
    ["listed", "staging"],
    ["merge", "laed"],
    ["scattered", "gather"],
    ["strip", "fused_trsm"],
    ["sweeps", "steqr"],
];

/// A family's present name, and the old and present names of one of its parameters or key fields.
const FIELDS: &[[&str; 3]] = &[
    ["assemble", "cells", "unroll"],
    ["blocks", "strips", "chunks"],
    ["gather", "cells", "cols"],
    ["gemv", "lanes", "threads_down"],
    ["gemv", "turns", "packs"],
    ["inversion", "strips", "blocks"],
    ["map", "turns", "unroll"],
    ["on_chip", "lane_cols", "thread_cols"],
    ["on_chip", "lane_rows", "thread_rows"],
    ["outer", "cells", "columns"],
    ["outer", "lanes", "threads_down"],
    ["reduce", "turns", "unroll"],
    ["register_panel", "cells", "elements"],
    ["register_panel", "link", "scope"],
    ["scan", "cells", "elements"],
    ["sum_parts", "cells", "elements"],
    ["summary", "lanes", "ways"],
];

/// A family's present name, and a parameter that it no longer has. Its other values still hold.
const RETIRED: &[[&str; 2]] = &[["two_sided_teams", "kibibytes"]];

/// The classes that tell apart the old families which are now one, by each one's old name.
const CLASSES: &[[&str; 3]] = &[
    ["gather", "mixed", "true"],
    ["gather", "pointers", "false"],
    ["gather_pivots", "mixed", "true"],
    ["gather_pivots", "pointers", "false"],
    ["gather_pivots", "scalar", "i32"],
    ["scattered", "mixed", "false"],
];

pub(super) fn migrated(mut record: Record) -> Record {
    if !record.key.contains_key("mixed") {
        let classes = CLASSES.iter().filter(|[family, ..]| *family == record.family);
        record.key.extend(
            classes.map(|&[_, field, class]| (field.into(), FieldValue::Class(class.into()))),
        );
    }
    if let Some(&[_, present]) = FAMILIES.iter().find(|[old, _]| *old == record.family) {
        record.family = present.into();
    }
    for &[_, old, present] in FIELDS.iter().filter(|[family, ..]| *family == record.family) {
        rename(&mut record.key, old, present);
        rename(&mut record.parameters, old, present);
    }
    record.parameters.retain(|name, _| !RETIRED.contains(&[&record.family, name]));
    record
}

fn rename<T>(values: &mut BTreeMap<String, T>, old: &str, present: &str) {
    if let Some(value) = values.remove(old) {
        values.insert(present.into(), value);
    }
}
