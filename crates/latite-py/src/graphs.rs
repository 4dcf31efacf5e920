//! Replays a call on a card as a graph, once it has come a few times with the same layouts.

use std::sync::Mutex;

use latite_core::base::Result;
use latite_core::ops;
use latite_core::plan::Device;
use latite_device::{ALIGNMENT, Graph, Memory};
use smallvec::SmallVec;

use crate::argument::Argument;
use crate::routine::PerSlot;

/// A graph takes some 50 µs to make, which a call that never comes again should not pay.
const CALLS_BEFORE_RECORDING: u32 = 2;
/// The most combinations of a stream and layouts that one plan remembers.
const MAX_VARIANTS: usize = 8;

/// Dispatches the call to this device, with these arguments and any statuses that are not among them.
pub type Dispatch<'a> = dyn Fn(&Device, &[Argument], Option<Memory>) -> Result<()> + 'a;

/// The graphs of one plan, from the one that was used last.
#[derive(Default)]
pub struct Graphs(Mutex<Vec<Variant>>);

struct Variant {
    device: Device,
    /// The strides, the alignment and the conjugation of each argument.
    layouts: SmallVec<[isize; 32]>,
    state: State,
}

enum State {
    Dispatched(u32),
    Recorded(Box<Graph>),
    Unrecordable,
}

impl Graphs {
    /// Has the effect of `dispatch`, which must do the same for every call of the plan.
    pub fn run(
        &self,
        device: &Device,
        arguments: &[Argument],
        info: Option<Memory>,
        dispatch: &Dispatch,
    ) -> Result<()> {
        // A thread does not wait for another's graph, which also keeps a fork from hanging here.
        let Ok(mut variants) = self.0.try_lock() else { return dispatch(device, arguments, info) };
        let state = state_of(&mut variants, device, arguments);
        let addresses = arguments.iter().map(|argument| Memory(argument.arrays[0].address));
        let operands = PerSlot::from_iter(addresses.chain(info));

        if matches!(state, State::Dispatched(CALLS_BEFORE_RECORDING..))
            && !device.queue().is_capturing()?
        {
            let graph = ops::record(device, &operands, |recorder, stand_ins| {
                let moved = arguments.iter().zip(stand_ins).map(|(own, at)| own.moved_to(at.0));
                let info = stand_ins.get(arguments.len()).copied();
                dispatch(recorder, &PerSlot::from_iter(moved), info)
            });
            *state = graph.map_or(State::Unrecordable, |graph| State::Recorded(graph.into()));
        }
        if let State::Recorded(graph) = state {
            // SAFETY: the arguments differ from those that were recorded only in their addresses.
            match unsafe { graph.replay(&operands) } {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                // If the fault is not the graph's, the dispatch meets it too.
                Err(_) => *state = State::Unrecordable,
            }
        }
        dispatch(device, arguments, info)?;
        // Only a launch shows that the driver accepts a kernel.
        if let State::Dispatched(calls) = state {
            *calls = calls.saturating_add(1);
        }
        Ok(())
    }
}

fn state_of<'a>(
    variants: &'a mut Vec<Variant>,
    device: &Device,
    arguments: &[Argument],
) -> &'a mut State {
    let mut layouts = SmallVec::new();
    for Argument { arrays, is_conjugated, .. } in arguments {
        layouts.extend_from_slice(&arrays[0].strides);
        // A tensor whose storage was freed has a null address, which only a dispatch refuses.
        let remainder = match arrays[0].address {
            0 => -1,
            address => (address % ALIGNMENT) as isize,
        };
        layouts.extend([remainder, isize::from(*is_conjugated)]);
    }
    let known = variants.iter().position(|own| own.device == *device && own.layouts == layouts);
    match known {
        Some(place) => variants[..=place].rotate_right(1),
        None => {
            let (device, state) = (device.clone(), State::Dispatched(0));
            variants.truncate(MAX_VARIANTS - 1);
            variants.insert(0, Variant { device, layouts, state });
        }
    }
    &mut variants[0].state
}
