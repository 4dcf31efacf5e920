//! Notes what a call would launch, with stand-ins for the addresses of its operands and its scratch.
//!
//! Each of those has a region of its own, far from any other. So a pointer tells what it points into,
//! even if the real operands overlap.

use std::ops::Range;
use std::sync::Mutex;

use crate::driver::Launch;
use crate::{Groups, Kernel, Lender, Memory, lock};

/// No choice of a kernel depends on more of an address than its remainder by this.
pub const ALIGNMENT: usize = 16;
/// Each piece of scratch starts as one from the driver would, on a line of the cache.
const SCRATCH_ALIGNMENT: usize = 256;
const REGION_BYTES: usize = 1 << 56;
/// The region of the scratch. Those of the operands follow it.
pub const SCRATCH: usize = 0;

/// The stand-in for the start of a region. It lies in the middle, since a stride may be negative.
pub fn stand_in(region: usize, Memory(address): Memory) -> Memory {
    Memory((region + 1) * REGION_BYTES + REGION_BYTES / 2 + address % ALIGNMENT)
}

/// An argument that points into a region.
pub struct Pointer {
    pub argument: usize,
    pub region: usize,
    pub stand_in: Memory,
}

#[derive(Default)]
pub struct Recording {
    pub launches: Vec<Launch>,
    /// The pointers of each launch.
    pub pointers: Vec<Vec<Pointer>>,
    /// The room that all the scratch needs, as one allocation.
    pub scratch_bytes: usize,
    /// Whether the call has done something that launches alone would not repeat.
    pub is_spoilt: bool,
    /// The parts of the scratch that are in use, in ascending order.
    lent: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Recorder(Mutex<Recording>);

impl Recorder {
    /// Bit i of `are_pointers` says that argument i is a [`Memory`].
    pub fn launch(&self, kernel: &Kernel, groups: Groups, arguments: &[&[u8]], are_pointers: u32) {
        let (mut recording, mut pointers) = (lock(&self.0), Vec::new());
        for argument in (0..arguments.len()).filter(|place| are_pointers >> place & 1 == 1) {
            let stand_in: Memory = bytemuck::pod_read_unaligned(arguments[argument]);
            match (stand_in.0 / REGION_BYTES).checked_sub(1) {
                Some(region) => pointers.push(Pointer { argument, region, stand_in }),
                // Any other memory might be gone by the time of a replay.
                None => recording.is_spoilt |= stand_in != Memory(0),
            }
        }
        let arguments = arguments.iter().map(|&bytes| bytes.into()).collect();
        recording.launches.push(Launch { function: kernel.function.clone(), groups, arguments });
        recording.pointers.push(pointers);
    }

    pub fn spoil(&self) {
        lock(&self.0).is_spoilt = true;
    }

    pub fn finish(&self) -> Recording {
        std::mem::take(&mut lock(&self.0))
    }
}

/// The launches run in order, so scratch that one has given back may serve the next.
impl Lender for Recorder {
    fn lend(&self, bytes: usize) -> Option<Memory> {
        let Recording { lent, scratch_bytes, .. } = &mut *lock(&self.0);
        let (bytes, mut start, mut place) = (bytes.next_multiple_of(SCRATCH_ALIGNMENT), 0, 0);
        while let Some(next) = lent.get(place).filter(|next| next.start - start < bytes) {
            (start, place) = (next.end, place + 1);
        }
        lent.insert(place, start..start + bytes);
        *scratch_bytes = (start + bytes).max(*scratch_bytes);
        Some(Memory(stand_in(SCRATCH, Memory(0)).0 + start))
    }

    fn take_back(&self, Memory(address): Memory, _: usize) {
        let start = address - stand_in(SCRATCH, Memory(0)).0;
        lock(&self.0).lent.retain(|part| part.start != start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scratch_is_reused_only_once_it_is_given_back_and_only_where_it_fits() {
        let (recorder, first) = (Recorder::default(), stand_in(SCRATCH, Memory(0)).0);
        let lend = |bytes| recorder.lend(bytes).unwrap().0 - first;
        assert_eq!([lend(1), lend(300), lend(256)], [0, 256, 768]);
        recorder.take_back(Memory(first + 256), 300);
        assert_eq!([lend(513), lend(200), lend(200), lend(1)], [1024, 256, 512, 1792]);
        assert_eq!(recorder.finish().scratch_bytes, 2048);
    }
}
