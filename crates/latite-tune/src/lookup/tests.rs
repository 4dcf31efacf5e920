use super::*;
use crate::{Bucket, require};

crate::key! {
    pub struct Shape {
        aligned: bool,
        rows: Bucket,
        cols: Bucket,
    }
}

crate::parameters! {
    pub struct Tile {
        rows: usize = [1, 2, 4, 8],
        cols: usize = [1, 2, 4],
    }
}

/// A family whose model prefers other tiles below 100 rows. Only tiles of 8 rows are not portable.
pub struct Tiling;

impl Rules for Tiling {
    type Key = Shape;
    type Parameters = Tile;

    fn family(&self) -> &'static str {
        "tile"
    }
    fn text(&self) -> &'static [&'static str] {
        &["today"]
    }
    fn check(&self, tile: &Tile, _: &Shape) -> Constraint {
        require(tile.rows * tile.cols <= 8, "at most 8 elements")
    }
    fn model(&self, shape: &Shape) -> Vec<Tile> {
        let all = [(4, 4), (2, 4), (1, 2), (1, 1)].map(|(rows, cols)| Tile { rows, cols });
        all[if shape.rows.size() < 100 { 2 } else { 0 }..].into()
    }
    fn is_portable(&self, tile: &Tile) -> bool {
        tile.rows < 8
    }
}

pub fn shape(rows: usize, cols: usize) -> Shape {
    Shape { aligned: true, rows: Bucket::of(rows), cols: Bucket::of(cols) }
}

fn hardware(model: &str, architecture: &str, vendor: &str) -> Hardware {
    Hardware {
        backend: "cuda".into(),
        model: model.into(),
        architecture: architecture.into(),
        vendor: vendor.into(),
        gpu: true,
    }
}

fn record(shape: Shape, rows: usize, cols: usize) -> Record {
    let (device, parameters) = (hardware("A", "sm_1", "N"), Tile { rows, cols }.values());
    Record {
        device,
        family: "tile".into(),
        key: shape.fields(),
        parameters,
        won: true,
        kernel: crate::kernel_hash(&[], &["today"]),
        ..Record::default()
    }
}

fn context_with(user: &[Record], shipped: &[Record]) -> TuningContext {
    let [user, shipped] =
        [user, shipped].map(|records| Arc::new(records.iter().cloned().collect()));
    TuningContext {
        hardware: hardware("A", "sm_1", "N"),
        user,
        shipped,
        ..TuningContext::default()
    }
}

fn choices(context: &TuningContext, shape: Shape) -> Vec<String> {
    let choices = context.look_up(&Tiling, &shape).unwrap();
    choices
        .iter()
        .map(|choice| {
            format!("{}x{} {}", choice.parameters.rows, choice.parameters.cols, choice.origin)
        })
        .collect()
}

#[test]
fn a_random_start_is_valid_repeats_and_gives_way_to_a_record() {
    let first = |context: &TuningContext| context.look_up(&Tiling, &shape(500, 500)).unwrap()[0];
    let seeded = |seed| TuningContext { start: Start::Random(seed), ..TuningContext::default() };
    let choices = Vec::from_iter((0..20).map(|seed| first(&seeded(seed))));
    assert!(choices.iter().all(|choice| choice.origin.source == Source::Random));
    assert!(choices.iter().any(|choice| *choice != choices[0]) && first(&seeded(7)) == choices[7]);

    let parameters = Tile { rows: 1, cols: 2 }.values();
    let key = shape(500, 500).fields();
    let record = Record { family: "tile".into(), key, parameters, ..Record::default() };
    let tuned = TuningContext { user: Arc::new([record].into_iter().collect()), ..seeded(7) };
    assert_eq!(first(&tuned).origin.source, Source::User);
}

#[test]
fn sources_are_consulted_in_order() {
    let wanted = shape(512, 512);
    let from = |device| Record { device, ..record(wanted, 2, 1) };
    let others =
        [hardware("D", "sm_9", "M"), hardware("C", "sm_2", "N"), hardware("B", "sm_1", "N")]
            .map(from);
    let user = [record(shape(768, 512), 4, 1), record(wanted, 4, 2), others[2].clone()];
    let mut context = context_with(&user, &[&others[..], &[record(wanted, 2, 2)]].concat());
    context.overrides = Overrides::parse("tile.cols=1", &[("tile", Tile::axes())]).unwrap();
    let expected = [
        "2x1 override",
        "4x2 user database",
        "2x2 shipped database",
        "2x1 shipped database, same architecture",
        "2x1 shipped database, same vendor",
        "2x4 cost model",
    ];
    assert_eq!(choices(&context, wanted)[..6], expected);
}

#[test]
fn a_record_serves_only_its_own_class_and_range() {
    let context = context_with(&[record(shape(192, 4096), 4, 2)], &[]);
    let serves = |shape| choices(&context, shape)[0].contains("user");
    assert!(serves(shape(129, 3073)) && serves(shape(192, 4096)));
    assert!(!serves(shape(128, 4096)) && !serves(shape(192, 4097)));
    assert!(!serves(Shape { aligned: false, ..shape(192, 4096) }));
}

#[test]
fn a_start_from_the_model_takes_shipped_records_only_as_suggestions() {
    let wanted = shape(512, 512);
    let from = |start| TuningContext { start, ..context_with(&[], &[record(wanted, 4, 2)]) };
    assert_eq!(choices(&from(Start::Model), wanted)[0], "2x4 cost model");
    let suggestions = |start| from(start).recorded(&Tiling, &wanted, false).len();
    assert_eq!([Start::Model, Start::Random(1)].map(suggestions), [1, 0]);
}

#[test]
fn the_cost_model_supplies_a_parameter_that_a_record_lacks() {
    let mut older = record(shape(512, 512), 1, 1);
    older.parameters.remove("cols");
    assert_eq!(choices(&context_with(&[older], &[]), shape(512, 512))[0], "1x4 user database");
}

#[test]
fn a_stale_record_serves_and_an_invalid_or_unsuitable_one_does_not() {
    let wanted = shape(512, 512);
    let first = |user: &[Record], shipped: &[Record]| {
        choices(&context_with(user, shipped), wanted).remove(0)
    };
    for stale in [
        Record { kernel: "old".into(), ..record(wanted, 4, 2) },
        Record { driver: "old".into(), ..record(wanted, 4, 2) },
    ] {
        assert_eq!(first(&[stale], &[]), "4x2 user database, stale");
    }
    let mut older = record(wanted, 4, 2);
    older.key.remove("aligned");
    assert_eq!(first(&[older], &[]), "4x2 user database");

    let special = Record { device: hardware("B", "sm_1", "N"), ..record(wanted, 8, 1) };
    assert_eq!(first(&[record(wanted, 4, 4)], &[special]), "2x4 cost model");
    assert_eq!(first(&[record(wanted, 3, 1)], &[]), "2x4 cost model");
}

#[test]
fn an_override_is_completed_from_the_nearest_valid_point_or_names_the_rule() {
    let under = |text| TuningContext {
        overrides: Overrides::parse(text, &[("tile", Tile::axes())]).unwrap(),
        ..TuningContext::default()
    };
    assert_eq!(choices(&under("tile.cols=2"), shape(512, 1))[0], "1x2 override");
    assert_eq!(choices(&under("tile.rows=8"), shape(512, 1))[0], "8x1 override");
    let message =
        under("tile.rows=8 tile.cols=2").look_up(&Tiling, &shape(512, 1)).unwrap_err().to_string();
    assert_eq!(message, "tile cannot run with rows=8 cols=2: at most 8 elements");
}
