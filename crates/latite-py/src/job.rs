//! Dispatches a call whose arrays all exist, and reads its statuses. None of this needs the GIL.

use latite_core::base::{Result, ScalarType, host_zeros};
use latite_core::ops::{self, Access, Diagnose, Dim, FlagFailure, Lacpy, Op, Operand};
use latite_core::plan::{Device, DeviceKind};
use latite_device::{Buffer, Memory};

use crate::argument::{Argument, Placed};
use crate::dlpack::Axes;
use crate::graphs::Graphs;
use crate::routine::{PerSlot, Routine};

/// More statuses than this take longer to copy and search than the card takes to look at them.
const MAX_READ_BLINDLY: usize = 1 << 12;

pub struct Job<'a> {
    pub routine: &'a Routine,
    /// The device that holds the arrays.
    pub home: &'a Device,
    /// The device that does the work. Only arrays of the host go to another than their own.
    pub device: &'a Device,
    /// The inputs, then the results. Their memory is kept until the work has ended.
    pub arguments: &'a [Argument],
    /// The batch to which the inputs broadcast.
    pub batch: &'a [usize],
    /// Where the graphs of such calls are kept, if they are.
    pub graphs: Option<&'a Graphs>,
}

impl Job<'_> {
    /// Runs a call whose last result is the statuses, if they are wanted. It waits for no card.
    pub fn run_unchecked(&self) -> Result<()> {
        self.run(None)?;
        let has_all = self.arguments.len() == self.routine.slots().count();
        match (self.routine.signature.failure().filter(|_| has_all), self.arguments) {
            // A card would pay a launch for the diagnosis, whether or not a matrix has failed.
            (Some(_), [.., info]) if self.home.kind() == DeviceKind::Cpu => {
                self.first_failure(Memory(info.arrays[0].address)).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Runs a call and waits. Gives the index and the status of the first matrix that failed.
    pub fn run_checked(&self) -> Result<Option<(Vec<usize>, i32)>> {
        let first = &self.arguments[0];
        let info = self.scratch(ScalarType::I32, first.count() + 1, [1, 1])?;
        self.run(Some(info.memory()))?;
        if let Some(flag) = self.flag_after(info.memory()) {
            let mut value = [0; 4];
            // SAFETY: the flag is one integer, which the call has written.
            unsafe { self.home.queue().read(flag, 0, &mut value) }?;
            if value == [0; 4] {
                return Ok(None);
            }
        }
        let index = |matrix: usize| {
            let step = |axis: usize| first.batch[axis + 1..].iter().product::<usize>();
            (0..first.batch.len()).map(|axis| matrix / step(axis) % first.batch[axis]).collect()
        };
        Ok(self.first_failure(info.memory())?.map(|(matrix, status)| (index(matrix), status)))
    }

    /// `info` is where the statuses go, unless they are among the results.
    fn run(&self, info: Option<Memory>) -> Result<()> {
        let Some(graphs) = self.graphs.filter(|_| self.home.kind() == DeviceKind::Cuda) else {
            return self.run_afresh(info);
        };
        graphs.run(self.home, self.arguments, info, &|device, arguments, info| {
            Job { home: device, device, arguments, ..*self }.run_afresh(info)
        })
    }

    fn run_afresh(&self, info: Option<Memory>) -> Result<()> {
        self.run_routine(info.map(|memory| self.statuses(memory)))?;
        let Some((Memory(address), flag)) = info.zip(info.and_then(|own| self.flag_after(own)))
        else {
            return Ok(());
        };
        // SAFETY: the flag is one integer of the caller's scratch.
        unsafe { Buffer::borrowed(self.home.queue(), flag, size_of::<i32>()) }.fill(0)?;
        let column = Placed::dense(address, ScalarType::I32, 1, [self.arguments[0].count(), 1]);
        let flag = Placed::dense(flag.0, ScalarType::I32, 1, [1, 1]);
        ops::dispatch(
            &FlagFailure,
            &mut [self.operand(&column, false)?, self.operand(&flag, true)?],
        )
    }

    /// Where a checked call on a card has many statuses, the integer after them says if any is not 0.
    fn flag_after(&self, Memory(info): Memory) -> Option<Memory> {
        let count = self.arguments[0].count();
        (self.home.kind() == DeviceKind::Cuda && count > MAX_READ_BLINDLY)
            .then_some(Memory(info + count * size_of::<i32>()))
    }

    fn run_routine(&self, info: Option<Placed>) -> Result<()> {
        let (own_count, count) = (self.arguments[0].count(), self.batch.iter().product::<usize>());
        // An operation takes one first matrix for the whole call, or one for each of its results.
        let is_uneven = own_count != count && (own_count != 1 || count == 0);
        if is_uneven && self.routine.slots().any(|slot| slot.follows_first) {
            return self.run_side_by_side(info);
        }
        let mut placed = PerSlot::new();
        for (slot, argument) in self.routine.slots().zip(self.arguments) {
            placed.push(argument.placed(if slot.follows_first {
                &argument.batch
            } else {
                self.batch
            })?);
        }
        placed.extend(info);
        self.dispatch_routine(&placed)
    }

    /// Runs a call in which each matrix of A serves several of B, as in `(4, 1, n, n)` with `(5, n, k)`.
    ///
    /// Those are copied side by side into one wide B, so that each matrix of A is factored once.
    fn run_side_by_side(&self, info: Option<Placed>) -> Result<()> {
        let first = &self.arguments[0];
        let extents = first.batch.iter().rev().copied().chain(std::iter::repeat(1));
        let is_shared = Axes::from_iter(extents.take(self.batch.len()).map(|extent| extent == 1));
        let axes = |argument: &Argument, wanted: bool| {
            let all = argument.axes(self.batch).zip(&is_shared);
            Axes::from_iter(all.filter_map(|(axis, own)| (*own == wanted).then_some(axis)))
        };
        let repeats: usize = axes(first, true).iter().map(|axis| axis.extent).product();

        let (mut placed, mut copies) = (PerSlot::new(), Vec::new());
        for (place, (slot, argument)) in self.routine.slots().zip(self.arguments).enumerate() {
            if place == 0 || slot.follows_first {
                placed.push(argument.placed(&argument.batch)?);
                continue;
            }
            let (core, count) = (argument.cores[0], first.count() * repeats);
            let (shape @ [rows, cols], scalar) = (core.shape(), core.scalar);
            let scratch = self.scratch(scalar, count, shape)?;
            let Memory(address) = scratch.memory();
            // A vector has an element for each column of B, so it grows longer.
            let wide = if slot.shape[1] == Dim::ONE {
                [rows * repeats, 1]
            } else {
                [rows, cols * repeats]
            };
            placed.push(Placed::dense(address, scalar, first.count(), wide));
            let stored = argument
                .placed_along(axes(argument, true).into_iter().chain(axes(argument, false)));
            copies.push((
                slot.access,
                stored,
                Placed::dense(address, scalar, count, shape),
                scratch,
            ));
        }
        placed.extend(info);
        let copy = |from, to| {
            ops::dispatch(&Lacpy::PLAIN, &mut [self.operand(from, false)?, self.operand(to, true)?])
        };
        let (inputs, results): (Vec<_>, Vec<_>) =
            copies.iter().partition(|own| own.0 == Access::Input);
        inputs.into_iter().try_for_each(|(_, stored, dense, _)| copy(stored, dense))?;
        self.dispatch_routine(&placed)?;
        results.into_iter().try_for_each(|(_, stored, dense, _)| copy(dense, stored))
    }

    /// Waits, and gives the first matrix that failed with its status. If one has, this first looks
    /// for a NaN or an infinity behind the pivot at which each stopped.
    fn first_failure(&self, info: Memory) -> Result<Option<(usize, i32)>> {
        let first = &self.arguments[0];
        let mut statuses = host_zeros::<i32>(first.count())?;
        let mut read = || -> Result<_> {
            // SAFETY: the routine has written a status for each of the first input's matrices.
            unsafe { self.home.queue().read(info, 0, bytemuck::cast_slice_mut(&mut statuses)) }?;
            Ok(statuses.iter().copied().enumerate().find(|(_, status)| *status != 0))
        };
        let failure = read()?;
        let Some(diagnose) = failure.and_then(|_| Diagnose::of(&self.routine.signature)) else {
            return Ok(failure);
        };
        let (a, info) = (first.placed(&first.batch)?, self.statuses(info));
        self.dispatch(&diagnose, &mut [self.operand(&a, false)?, self.operand(&info, true)?])?;
        read()
    }

    fn dispatch_routine(&self, placed: &[Placed]) -> Result<()> {
        let (mut operands, mut placed) = (PerSlot::new(), placed.iter());
        for slot in &self.routine.signature.slots {
            operands.push(match slot.is_used().then(|| placed.next()).flatten() {
                Some(placed) => self.operand(placed, slot.access != Access::Input)?,
                None => Operand::NONE,
            });
        }
        self.dispatch(&*self.routine.op, &mut operands)
    }

    fn dispatch(&self, op: &dyn Op, operands: &mut [Operand]) -> Result<()> {
        match self.device == self.home {
            true => ops::dispatch(op, operands),
            false => ops::dispatch_on(self.device, op, operands),
        }
    }

    fn operand<'a>(&'a self, placed: &'a Placed, is_written: bool) -> Result<Operand<'a>> {
        // SAFETY: the matrices are an argument's, or lie in scratch that is freed in the queue's
        // order. Those that are written are new, so nothing else uses them.
        unsafe { placed.operand(self.home, is_written) }
    }

    fn statuses(&self, Memory(address): Memory) -> Placed {
        Placed::dense(address, ScalarType::I32, self.arguments[0].count(), [1, 1])
    }

    fn scratch(
        &self,
        scalar: ScalarType,
        count: usize,
        [rows, cols]: [usize; 2],
    ) -> Result<Buffer> {
        let bytes = [count, rows, cols].into_iter().fold(scalar.size(), usize::saturating_mul);
        Ok(self.home.queue().allocate_briefly(bytes as u64)?)
    }
}
