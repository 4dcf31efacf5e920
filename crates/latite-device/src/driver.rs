//! The interface that each back end implements.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Result;

/// A driver's handle on an allocation: a host address, a `CUdeviceptr` or a `cl_mem`.
///
/// The handle's bytes are what a kernel takes as a pointer argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Memory(pub usize);

/// A driver's handle on a queue: a `CUstream` or a `cl_command_queue`.
#[derive(Clone, Copy, Debug)]
pub struct Stream(pub usize);

/// The whole text of one kernel, and the shape of its work-groups.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// The kernel function's name.
    pub entry: &'static str,
    /// The text, with its defines and headers written out.
    pub text: String,
    /// The threads of each work-group.
    pub threads: usize,
    /// The local memory to ask for at launch. OpenCL kernels declare all of theirs.
    pub dynamic_local_bytes: usize,
    /// Whether the compiler may flush denormals, as some GPUs always do.
    pub flushes_denormals: bool,
}

/// The work-groups of a launch, and which of them are sure to run at the same time.
///
/// Only work-groups that run at the same time may wait for one another. A driver that cannot promise
/// it refuses the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Groups {
    /// This many work-groups, which run in any order.
    Independent(usize),
    /// On `sm_90` and later, clusters that can reach one another's local memory.
    Clusters {
        /// The number of clusters.
        count: usize,
        /// The number of work-groups in a cluster.
        size: usize,
    },
    /// A cooperative launch on CUDA, in which this many work-groups all run at once.
    Cooperative(usize),
}

/// A launch that is kept for later.
pub struct Launch {
    pub function: Arc<dyn Function>,
    pub groups: Groups,
    pub arguments: Vec<Box<[u8]>>,
}

/// A chain of launches that one call of the driver enqueues.
pub trait Executable: Send {
    /// Gives one launch other arguments. What has been enqueued keeps the old ones.
    fn update(&mut self, place: usize, launch: &Launch) -> Result<()>;
    /// Enqueues them all. Each must be as [`crate::Queue::launch`] requires.
    unsafe fn launch(&mut self, stream: Stream) -> Result<()>;
}

/// An event: a point in a queue's work. It may outlive the queue.
pub trait Mark: Send + Sync {
    /// Whether the work before the event has ended, or never will.
    fn is_reached(&self) -> bool;
    /// Waits for the work before the event.
    fn wait(&self) -> Result<()>;
}

/// One card's context: memory and queues.
///
/// The `unsafe` methods require live handles of this context, and ranges within their allocations.
pub trait Driver: Send + Sync {
    fn create_stream(&self) -> Result<Stream>;
    /// Gives up a stream from `create_stream`. Work that it holds still completes.
    unsafe fn destroy_stream(&self, stream: Stream);

    /// A stream whose kernels start before those of others. `None` where there is no such thing.
    fn create_urgent_stream(&self) -> Result<Option<Stream>> {
        Ok(None)
    }
    /// Makes the future work of `later` wait for all that `earlier` has been given so far.
    unsafe fn order(&self, earlier: Stream, _later: Stream) -> Result<()> {
        // SAFETY: the caller vouches for the stream.
        unsafe { self.synchronize(earlier) }
    }

    /// Records an event, or returns `None` if the work has ended or has gone into a graph.
    unsafe fn mark(&self, stream: Stream) -> Result<Option<Box<dyn Mark>>> {
        // SAFETY: the caller vouches for the stream.
        unsafe { self.synchronize(stream) }.map(|()| None)
    }

    /// Whether the stream's work is going into a graph.
    unsafe fn is_capturing(&self, _: Stream) -> Result<bool> {
        Ok(false)
    }
    /// Chains launches of this context's kernels. `None` where there is no such thing.
    fn instantiate(&self, _: &[Launch]) -> Result<Option<Box<dyn Executable>>> {
        Ok(None)
    }

    /// The bytes that no process has taken, if the driver tells.
    fn free_bytes(&self) -> Option<u64> {
        None
    }
    /// Returns `None` when memory is full.
    fn allocate(&self, bytes: usize) -> Result<Option<Memory>>;
    /// Frees the allocation once `stream` has finished with it.
    unsafe fn free(&self, stream: Stream, memory: Memory, bytes: usize);

    /// Memory for the stream's later work, which belongs to the graph if that work goes into one.
    unsafe fn allocate_in_order(&self, _: Stream, bytes: usize) -> Result<Option<Memory>> {
        self.allocate(bytes)
    }
    unsafe fn free_in_order(&self, stream: Stream, memory: Memory, bytes: usize) {
        // SAFETY: the caller vouches for the handles.
        unsafe { self.free(stream, memory, bytes) }
    }
    /// Releases the idle memory of the driver's stream-ordered pool.
    fn release_ordered_memory(&self) {}

    unsafe fn write(&self, stream: Stream, to: Memory, offset: usize, from: &[u8]) -> Result<()>;
    unsafe fn read(&self, stream: Stream, from: Memory, offset: usize, to: &mut [u8])
    -> Result<()>;
    /// Reads and waits in one round trip, if the driver can for so many bytes, and says whether it
    /// did. Unlike the other waits, this one may be [interrupted](crate::interrupt) by itself.
    unsafe fn read_staged(&self, _: Stream, _: Memory, _: usize, _: &mut [u8]) -> Result<bool> {
        Ok(false)
    }
    unsafe fn copy(&self, stream: Stream, from: Memory, to: Memory, bytes: usize) -> Result<()>;
    unsafe fn fill(&self, stream: Stream, to: Memory, bytes: usize, value: u8) -> Result<()>;
    unsafe fn synchronize(&self, stream: Stream) -> Result<()>;

    /// How long the device takes over what `work` enqueues.
    ///
    /// The host's clock serves OpenCL too: Apple's event times are wrong, and a caller's queue may
    /// not keep any.
    unsafe fn time(&self, stream: Stream, work: &mut dyn FnMut()) -> Result<Duration> {
        // SAFETY: the caller vouches for the stream.
        let wait = || unsafe { self.synchronize(stream) };
        wait()?;
        let start = Instant::now();
        work();
        wait()?;
        Ok(start.elapsed())
    }

    /// The compiler, or `None` for a device that runs no kernels.
    fn compiler(&self) -> Option<&dyn Compiler> {
        None
    }
}

/// A function, and its binary if that is wanted and the driver will give one.
pub type Compiled = (Box<dyn Function>, Option<Vec<u8>>);

/// Turns kernel text into something that runs.
pub trait Compiler {
    /// All but the text that decides the binary: options, architecture and versions.
    fn fingerprint(&self, source: &Source) -> String;
    fn compile(&self, source: &Source, wants_binary: bool) -> Result<Compiled>;
    /// Loads a binary, which must be intact and from `compile`: drivers crash on others.
    unsafe fn load(&self, source: &Source, binary: &[u8]) -> Result<Box<dyn Function>>;
}

/// A loaded kernel.
pub trait Function: Any + Send + Sync {
    /// Enqueues the kernel. Each argument is given as its bytes. See [`crate::Queue::launch`].
    unsafe fn launch(&self, stream: Stream, groups: Groups, arguments: &[&[u8]]) -> Result<()>;
}
