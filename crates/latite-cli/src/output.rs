//! Results go to standard output; warnings and progress go to standard error.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};

use latite::{Scalar, c64};
use serde::Serialize;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::failure::{Failure, Outcome};

/// Prints a result.
pub fn line(text: impl Display) -> Outcome {
    printed(writeln!(io::stdout(), "{text}"))
}

/// A reader that has gone, as `head` does, is no failure.
fn printed(result: io::Result<()>) -> Outcome {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::at_work(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints each value that is known, after its label.
pub fn labelled<'a>(lines: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Outcome {
    let mut known = lines.into_iter().filter_map(|(label, value)| Some((label, value?)));
    known.try_for_each(|(label, value)| line(format!("{label:<16} {value}")))
}

/// Prints lines in the column of values, with a label beside the first.
pub fn block(label: &str, lines: impl Iterator<Item = String>) -> Outcome {
    labelled(std::iter::once(label).chain(std::iter::repeat("")).zip(lines.map(Some)))
}

/// Prints JSON as it is made, since it can outgrow memory. Numbers that are not finite become `null`.
pub fn json(value: &impl Serialize) -> Outcome {
    let mut output = BufWriter::new(io::stdout());
    let written = serde_json::to_writer_pretty(&mut output, value).map_err(io::Error::from);
    printed(written.and_then(|()| writeln!(output)).and_then(|()| output.flush()))
}

/// A number with the digits that its type holds.
pub fn precise<T: Scalar>(value: &T) -> String {
    let digits = if T::TYPE.is_double() { 15 } else { 6 };
    match value.to_c64() {
        c64 { re, im: 0.0 } => format!("{re:.digits$e}"),
        value => format!("{value:.digits$e}"),
    }
}

/// A number to three or more significant digits.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e6 => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

pub fn show_warnings(verbose: bool) {
    let level = if verbose { Level::DEBUG } else { Level::INFO };
    let printer = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level);
    // It fails only if the process has a subscriber already, which then gets the warnings.
    let _ = printer.event_format(Plain).try_init();
}

/// A message as a person would write it, with no time, level or module.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        mut writer: Writer,
        event: &Event,
    ) -> fmt::Result {
        if *event.metadata().level() == Level::WARN {
            write!(writer, "warning: ")?;
        }
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_keep_three_digits() {
        let printed = [0.0, 0.012345, -2.5, 1234.56, 3.6e16, 1e-7].map(super::rounded);
        assert_eq!(printed, ["0", "0.0123", "-2.50", "1235", "3.60e16", "1.00e-7"]);
    }
}
