//! The page that `tune --report` writes: the verdict, the closing table, and a plot of each workload's search.

use std::error::Error;

use html_escape::encode_text;
use latite::{Device, TunedWorkload, TuningReport};
use plotters::prelude::*;

use super::summary;

const STYLE: &str = "body { font: 15px sans-serif; margin: 2em auto; max-width: 64em }
td, th { padding: .2em 1em; text-align: right }
td:first-child, th:first-child { text-align: left }";

pub fn page(device: &Device, report: &TuningReport) -> String {
    let element = |tag: &str, text: &str| format!("<{tag}>{}</{tag}>", encode_text(text));
    let row = |cells: [String; 5]| format!("<tr>{}</tr>", cells.concat());
    let cells = |workload| summary::cells(workload).map(|cell| element("td", &cell));
    let title = format!("Tuning of {device}");

    let mut lines = vec![
        "<!doctype html>\n<meta charset=\"utf-8\">".into(),
        element("title", &title),
        element("style", STYLE),
        element("h1", &title),
    ];
    lines.extend(summary::verdict(report).iter().map(|line| element("p", line)));
    lines.extend(["<table>".into(), row(summary::HEADINGS.map(|heading| element("th", heading)))]);
    lines.extend(report.workloads.iter().map(cells).map(row));
    lines.push("</table>".into());
    lines.push(element("p", "Each dot is a candidate. The grey line is before, the green after."));
    lines.extend(report.workloads.iter().filter_map(|workload| plot(workload).ok()));
    lines.extend(summary::omissions(report).map(|line| element("p", &line)));
    lines.join("\n") + "\n"
}

fn plot(row: &TunedWorkload) -> Result<String, Box<dyn Error>> {
    let mut svg = String::new();
    let speeds: Vec<f64> = row.candidates_ms.iter().map(|ms| row.before_ms / ms).collect();
    let (after, end) = (row.before_ms / row.after_ms, speeds.len() + 1);
    let top = speeds.iter().copied().filter(|speed| speed.is_finite()).fold(after, f64::max) * 1.1;
    {
        let area = SVGBackend::with_string(&mut svg, (480, 300)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area);
        chart
            .caption(row.workload.to_string(), ("sans-serif", 18))
            .margin(10)
            .x_label_area_size(36)
            .y_label_area_size(48);
        let mut chart = chart.build_cartesian_2d(0..end, 0.0..top)?;
        chart.configure_mesh().disable_mesh().x_desc("candidate").y_desc("speed-up").draw()?;
        for (speed, colour) in [(1.0, RGBColor(150, 150, 150)), (after, RGBColor(0, 140, 70))] {
            chart.plotting_area().draw(&PathElement::new([(0, speed), (end, speed)], colour))?;
        }
        chart.draw_series((1..).zip(speeds).map(|point| Circle::new(point, 2, BLUE.filled())))?;
        area.present()?;
    }
    Ok(svg)
}
