//! The outer loop of a large factorization: a panel at a time, with look-ahead.
//!
//! A panel is limited by latency and leaves most of a GPU idle. So the next one is updated first, and
//! is factored while the rest of the matrix takes its update.

use std::ops::Range;

use latite_device::Info;
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, ScalarType};
use crate::kernels::{Block, Method, crew};
use crate::plan::Family;

/// QR's temporaries have a row for each column of a panel. From this order on, that is at most this
/// share of the matrix.
const LEAN_ORDER: usize = 4096;
const LEAN_SHARE: usize = 32;

pub struct Blocking;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        method: Method,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Widths {
        /// That of a panel. With 0 the whole matrix is one, and is halved.
        panel: usize = [0, 8, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096],
        looks_ahead: bool = [false, true] if |point| point.panel > 0,
        /// In LU and QR, the columns that a crew factors at once.
        leaf: usize = [8, 16, 32],
        /// The widest block that is not halved, but goes to crews one leaf after another.
        run: usize = [32, 64, 128, 256, 512, 1024, 2048],
    }
}

impl Family for Blocking {
    const NAME: &'static str = "blocking";
    type Key = Key;
    type Parameters = Widths;

    fn check(widths: &Widths, key: &Key, _: &Info) -> Constraint {
        let must_be_lean = key.method == Method::Qr && key.cols.size() >= LEAN_ORDER;
        let is_lean = (1..=key.cols.size() / LEAN_SHARE).contains(&widths.panel);
        require(!must_be_lean || is_lean, "the temporaries must be small beside the matrix")
    }

    fn idle(key: &Key, device: &Info) -> &'static [&'static str] {
        let has_crews = key.method != Method::Cholesky && crew::exists_on(device);
        if has_crews { &[] } else { &["leaf", "run"] }
    }

    fn model(key: &Key, device: &Info) -> Vec<Widths> {
        let cols = key.cols.size();
        let is_latency_bound = device.is_gpu && key.count.size() <= device.compute_units / 4;
        let panel = match (key.method, cols) {
            (Method::Qr, 16_384..) => 512,
            (Method::Qr, 8192..) => 256,
            (Method::Qr, LEAN_ORDER..) => 128,
            _ if !is_latency_bound => 0,
            (Method::Cholesky, ..=4096) => 0,
            (Method::Cholesky, _) => 1024,
            (_, ..=1536) => 0,
            (Method::Qr, _) => 128,
            (_, 8193..) => 512,
            _ => 256,
        };
        // A leaf's update moves all of the run, which had better stay in the cache.
        let run = match key.rows.size() {
            ..=1536 => 2048,
            1537..=8192 => 256,
            _ => 128,
        };
        vec![Widths { panel, looks_ahead: panel > 0 && is_latency_bound, leaf: 32, run }]
    }
}

impl Widths {
    /// For a leaf that its crew has declined.
    pub fn without_crews(self) -> Self {
        Self { run: 0, ..self }
    }

    pub fn of(Block { method, a, .. }: Block) -> Result<Self> {
        let (scalar, [rows, cols, count]) = (a.scalar, a.buckets());
        a.device.parameters::<Blocking>(Key { scalar, method, rows, cols, count })
    }
}

/// `0..length` in pieces of `width`.
pub fn pieces(length: usize, width: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(width).map(move |first| first..length.min(first + width))
}

/// A factorization, as its steps. Ranges are of the whole block's columns.
pub trait Steps {
    fn factor(&self, panel: Block) -> Result<()>;

    /// Brings later columns up to date with a factored panel, which it only reads.
    fn update(&self, whole: Block, panel: &Range<usize>, cols: Range<usize>) -> Result<()>;

    /// The same for the columns before the panel.
    fn update_earlier(&self, _whole: Block, _panel: &Range<usize>) -> Result<()> {
        Ok(())
    }

    /// Factors a block that has at least as many rows as columns.
    fn sweep(&self, widths: Widths, whole: Block) -> Result<()> {
        let cols = whole.a.cols();
        if !(1..cols).contains(&widths.panel) {
            return self.factor(whole);
        }
        let mut panel = 0..widths.panel;
        self.factor(whole.panel(&panel))?;
        for next in pieces(cols, widths.panel).skip(1) {
            let advance = |whole: Block, end: usize| {
                self.update(whole, &panel, next.start..end)?;
                self.factor(whole.panel(&next))
            };
            let catch_up = |start: usize| {
                if start < cols {
                    self.update(whole, &panel, start..cols)?;
                }
                self.update_earlier(whole, &panel)
            };
            if widths.looks_ahead {
                let device = whole.a.device;
                device.overlap(
                    |side| advance(whole.through(side), next.end),
                    || catch_up(next.end),
                )?;
            } else {
                advance(whole, cols)?;
                catch_up(cols)?;
            }
            panel = next;
        }
        self.update_earlier(whole, &panel)
    }
}
