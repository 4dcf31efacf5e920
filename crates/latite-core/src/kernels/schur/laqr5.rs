//! Chases a chain of bulges through a large Hessenberg matrix, one diagonal window at a time.

use super::BULGE;
use crate::kernels::common::*;
use crate::kernels::team::{Teams, team_text};

/// The columns from one bulge to the next.
const SPACING: usize = 3;
/// The scalars of the kernel's `Shifts`, and of its `ShortReflector`.
const TRIPLE: usize = 3;

tuned_family! {
    pub struct Laqr5 { scalar: ScalarType, order: Bucket }
    name = "laqr5";
    parameters Parameters {
        /// The order of a window. A chain fills up to half of it, and moves through the rest.
        width: usize = [16, 24, 32, 48, 64, 80, 96, 112],
        threads: usize = [1, 32, 64, 128, 256, 512, 1024],
    }
    model = |key, device| {
        let widest = if key.order.size() <= 384 { 48 } else { 96 };
        let widths = [96, 64, 48, 32, 24, 16].into_iter().filter(move |width| *width <= widest);
        Vec::from_iter(widths.flat_map(|width| {
            let teams = Teams::ranked(device, width / (2 * SPACING) * 32, 1);
            let threads = teams.map(|teams| if teams.team < 32 { 1 } else { teams.team });
            threads.map(move |threads| Parameters { width, threads })
        }))
    };
    rule = |key, point, device| {
        point.teams().check(device)?;
        let reflectors = 2 * point.bulges() * TRIPLE * key.scalar.size();
        let bytes = point.local_bytes(key) + reflectors + PACK_BYTES;
        require(bytes <= device.dynamic_local_bytes, "the window must fit in local memory")
    };
    text = team_text![REFLECTOR, Chain::TEXT, BULGE, kernel_file!("laqr5.cl")];
    source = |key, point, _| {
        let defines = point.teams().defines(key.scalar);
        let defines = defines.with("CAPACITY", point.width).with("MAX_BULGES", point.bulges());
        let dynamic_local_bytes = point.local_bytes(key);
        Some(Source { dynamic_local_bytes, ..defines.source("chase_bulges", Self::TEXT) })
    };
}

impl Parameters {
    fn teams(&self) -> Teams {
        Teams { team: self.threads, threads: self.threads }
    }

    /// The most bulges in a chain.
    fn bulges(&self) -> usize {
        self.width / (2 * SPACING)
    }

    fn local_bytes(&self, key: &Laqr5) -> usize {
        2 * (self.width + 1).pow(2) * key.scalar.size()
    }
}

c_struct! {
    /// All indices count from the window's corner.
    struct Chain {
        width: i32,
        bulges: i32,
        /// The active block.
        start: i32,
        end: i32,
        /// The steps of the leading bulge, or those that it would take if the block went on.
        first_lead: i32,
        end_of_lead: i32,
    }
}

/// Sweeps an unreduced block of H, of order 3 or more, with a bulge for each pair of shifts.
///
/// After each window, `spread` gets its first index and its U, to apply to the rest of the matrix.
pub fn sweep(
    h: View,
    active: Range<usize>,
    shifts: &[[c64; 2]],
    spread: impl Fn(usize, View) -> Result<()>,
) -> Result<()> {
    let (device, scalar) = (h.device, h.scalar);
    let key = Laqr5 { scalar, order: Bucket::of(h.rows()) };
    let point = device.parameters::<Laqr5>(key)?;
    let room = Scratch::like(&h, point.width * point.width, 1)?;
    let chains = shifts.len().div_ceil(point.bulges());
    for shifts in shifts.chunks(shifts.len().div_ceil(chains.max(1)).max(1)) {
        let triples = Scratch::like(&h, TRIPLE * shifts.len(), 1)?;
        let spread_of = |first: c64| if scalar.is_complex() { 0.0 } else { first.im.abs() };
        let values =
            shifts.iter().flat_map(|&[first, second]| [first, second, spread_of(first).into()]);
        triples.view().set_from_c64(&Vec::from_iter(values))?;

        let length = SPACING * (shifts.len() - 1);
        let (mut lead, last) = (active.start, active.end - 1 + length);
        while lead < last {
            // The window starts with the column that the last bulge is to clear.
            let first = lead.saturating_sub(length + 1).max(active.start);
            let window = first..active.end.min(first + point.width);
            let goal = if window.end == active.end { last } else { window.end - SPACING };
            let [start, end, first_lead, end_of_lead] =
                [active.start, active.end, lead, goal].map(|index| index as i32 - first as i32);
            let (width, bulges) = (window.len() as i32, shifts.len() as i32);
            let chain = Chain { width, bulges, start, end, first_lead, end_of_lead };
            let u =
                room.view().over(room.view().memory, Layout::dense(1, window.len(), window.len()));
            let arguments: Arguments =
                &[&chain, &h.block(window.clone(), window), &triples.view().memory, &u.memory];
            device.launch(key, arguments, |point| {
                point.teams().grid(scalar, 1, point.width.pow(3))
            })?;
            spread(first, u)?;
            lead = goal;
        }
    }
    Ok(())
}
