//! The outer loop of a large factorization: a panel at a time, with look-ahead.
//!
//! A panel is limited by latency and leaves most of a GPU idle. So the next one is updated first, and
//! is factored while the rest of the matrix takes its update.

use latite_tune::require;

use super::common::*;
use crate::kernels::register_panel;

/// From this order on, a QR panel is at most 1/`LEAN_SHARE` of the matrix's width. That bounds the
/// temporaries, which have a row for each column of a panel.
const LEAN_ORDER: usize = 4096;
const LEAN_SHARE: usize = 32;

tuned_family! {
    pub struct Blocking {
        scalar: ScalarType,
        method: Method,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
    name = "blocking";
    parameters Widths {
        /// The width of a panel. With 0 the whole matrix is one panel, which is split recursively.
        panel: usize = [0, 8, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096],
        looks_ahead: bool = [false, true] if |point| point.panel > 0,
        /// In LU and QR, the columns that a register panel factors at once.
        leaf: usize = [8, 16, 32],
        /// The widest block that is factored as a sequence of register panels, and not split
        /// recursively.
        run: usize = [32, 64, 128, 256, 512, 1024, 2048],
    }
    model = |key, device| {
        let cols = key.cols.size();
        let is_latency_bound = device.is_gpu && key.count.size() <= device.compute_units / 4;
        let leaves_units_idle = device.is_gpu && key.count.size() <= device.compute_units / 2;
        let panel = match (key.method, cols) {
            (Method::Qr, 16_384..) => 512,
            (Method::Qr, 8192..) => 256,
            (Method::Qr, LEAN_ORDER..) => 128,
            // Halving would apply reflectors in blocks so wide that their system is much of the work.
            (Method::Qr, 513..) if device.is_gpu && !is_latency_bound => 128,
            (Method::Lu | Method::Cholesky, 513..) if leaves_units_idle && !is_latency_bound => 256,
            _ if !is_latency_bound => 0,
            (Method::Cholesky, ..=4096) => 0,
            (Method::Cholesky, _) => 1024,
            (_, ..=1536) => 0,
            (Method::Qr, _) => 128,
            (_, 8193..) => 512,
            _ => 256,
        };
        // Each leaf's update passes over the whole block, which should therefore fit in the cache.
        let run = match key.rows.size() {
            ..=1536 => 2048,
            1537..=8192 => 256,
            _ => 128,
        };
        // In a batch, only narrow panels of QR fit in the registers of all matrices at once.
        let is_narrow = key.method == Method::Qr && device.is_gpu && !is_latency_bound && key.rows.size() > 512;
        let [leaf, run] = if is_narrow { [16, 64] } else { [32, run] };
        [Widths { panel, looks_ahead: panel > 0 && (is_latency_bound || leaves_units_idle && key.method != Method::Qr), leaf, run }]
    };
    rule = |key, widths, _| {
        let must_be_lean = key.method == Method::Qr && key.cols.size() >= LEAN_ORDER;
        let is_lean = (1..=key.cols.size() / LEAN_SHARE).contains(&widths.panel);
        require(!must_be_lean || is_lean, "the temporaries must be small beside the matrix")
    };
    items {
        fn idle(key: &Blocking, device: &Info) -> &'static [&'static str] {
            let has_register_panels =
                key.method != Method::Cholesky && register_panel::exists_on(device);
            if has_register_panels { &[] } else { &["leaf", "run"] }
        }
    }
}

impl Widths {
    /// These widths with register panels turned off, for a leaf that their kernel has declined.
    pub fn without_register_panels(self) -> Self {
        Self { run: 0, ..self }
    }

    pub fn of(Block { method, a, .. }: Block) -> Result<Self> {
        let (scalar, [rows, cols, count]) = (a.scalar, a.buckets());
        a.device.parameters::<Blocking>(Blocking { scalar, method, rows, cols, count })
    }
}

/// The panel and update steps of a blocked factorization. Ranges count the whole block's columns.
pub trait BlockedAlgorithm {
    fn factor(&self, panel: Block) -> Result<()>;

    /// Brings later columns up to date with a factored panel, which it only reads.
    fn update(&self, whole: Block, panel: &Range<usize>, cols: Range<usize>) -> Result<()>;

    /// Applies a factored panel to the columns before it, as LU must with its interchanges.
    fn update_earlier(&self, _whole: Block, _panel: &Range<usize>) -> Result<()> {
        Ok(())
    }

    /// Factors a block that has at least as many rows as columns.
    fn factor_by_panels(&self, widths: Widths, whole: Block) -> Result<()> {
        let cols = whole.a.cols();
        if !(1..cols).contains(&widths.panel) {
            return self.factor(whole);
        }
        let mut panel = 0..widths.panel;
        self.factor(whole.panel(&panel))?;
        for next in pieces(0..cols, widths.panel).skip(1) {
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
