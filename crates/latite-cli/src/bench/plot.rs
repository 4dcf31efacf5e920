//! The picture that `bench --plot` draws: a panel for each sweep, with times as multiples of the floor.

use std::error::Error;

use latite::Workload;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::Row;

const PANEL: (u32, u32) = (420, 300);
const PANELS_ACROSS: usize = 2;
const OURS: RGBColor = RGBColor(0, 110, 190);
const PEER: RGBColor = RGBColor(220, 110, 0);
const FLOOR: RGBColor = RGBColor(140, 140, 140);

/// Workloads that differ only in shape and batch.
struct Sweep<'a> {
    title: String,
    /// The rows, each after its largest extent and sorted by that.
    rows: Vec<(f64, &'a Row)>,
}

fn sweeps<'a>(workloads: &[Workload], rows: &'a [Row]) -> Vec<Sweep<'a>> {
    let mut sweeps: Vec<Sweep> = Vec::new();
    // An empty problem has no floor to be measured against.
    for (workload, row) in workloads.iter().zip(rows).filter(|(_, row)| row.floor_ms > 0.0) {
        let options = row.workload.find(':').map_or("", |start| &row.workload[start..]);
        let stored = row.workload.split('/').nth(1).unwrap_or_default().to_ascii_lowercase();
        let title = format!("{}/{stored}{options} on {}", workload.routine(), row.device);
        let point = (workload.largest_extent() as f64, row);
        match sweeps.iter_mut().find(|sweep| sweep.title == title) {
            Some(sweep) => sweep.rows.push(point),
            None => sweeps.push(Sweep { title, rows: vec![point] }),
        }
    }
    sweeps.iter_mut().for_each(|sweep| sweep.rows.sort_by(|a, b| a.0.total_cmp(&b.0)));
    sweeps
}

pub fn picture(workloads: &[Workload], rows: &[Row]) -> Result<String, Box<dyn Error>> {
    let (sweeps, mut svg) = (sweeps(workloads, rows), String::new());
    let across = sweeps.len().clamp(1, PANELS_ACROSS);
    let down = sweeps.len().div_ceil(across).max(1);
    {
        let size = (PANEL.0 * across as u32, PANEL.1 * down as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        area.fill(&WHITE)?;
        for (sweep, panel) in sweeps.iter().zip(area.split_evenly((down, across))) {
            draw(sweep, &panel)?;
        }
        area.present()?;
    }
    Ok(svg)
}

fn draw(sweep: &Sweep, panel: &DrawingArea<SVGBackend, Shift>) -> Result<(), Box<dyn Error>> {
    let curve = |ms: fn(&Row) -> Option<f64>| {
        let point = |&(size, row): &(f64, &Row)| Some((size, ms(row)? / row.floor_ms));
        Vec::from_iter(sweep.rows.iter().filter_map(point).filter(|(_, times)| *times > 0.0))
    };
    let mut peers =
        Vec::from_iter(sweep.rows.iter().filter_map(|(_, row)| row.comparison.as_ref()?.release()));
    peers.sort();
    peers.dedup();
    let curves = [
        (peers.join(", "), PEER, curve(|row| row.comparison.as_ref()?.peer_ms)),
        ("Latite".into(), OURS, curve(|row| Some(row.ms))),
        ("floor".into(), FLOOR, curve(|row| Some(row.floor_ms))),
    ];
    let points = curves.iter().flat_map(|(_, _, points)| points);
    let span = |values: &mut dyn Iterator<Item = f64>| {
        values.fold((f64::MAX, 0.0f64), |(least, most), value| (least.min(value), most.max(value)))
    };
    let (left, right) = span(&mut points.clone().map(|point| point.0));
    let (bottom, top) = span(&mut points.map(|point| point.1));

    let mut chart = ChartBuilder::on(panel);
    chart.caption(&sweep.title, ("sans-serif", 18)).margin(12);
    // The legend goes above the curves.
    let mut chart = chart.x_label_area_size(36).y_label_area_size(48).build_cartesian_2d(
        (left / 1.1..right * 1.1).log_scale().base(2.0),
        (bottom / 1.2..top * (top / bottom).max(4.0).powf(0.4)).log_scale().base(2.0),
    )?;
    let plain = |value: &f64| value.to_string();
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).x_label_formatter(&plain).y_label_formatter(&plain);
    mesh.x_desc("size").y_desc("time over the floor").draw()?;
    for (name, colour, points) in curves.into_iter().filter(|(_, _, points)| !points.is_empty()) {
        let stroke = colour.stroke_width(2);
        chart.draw_series(points.iter().map(|point| Circle::new(*point, 2, colour.filled())))?;
        let line = chart.draw_series([PathElement::new(points, stroke)])?;
        line.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], stroke));
    }
    chart.configure_series_labels().position(SeriesLabelPosition::UpperRight).draw()?;
    Ok(())
}
