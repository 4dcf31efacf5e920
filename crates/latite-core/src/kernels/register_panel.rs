//! The family that factors a tall, narrow panel in the registers of one or more work-groups.
//!
//! One large factorization is limited by the latency of each column's step. Here a step takes one
//! all-gather among the work-groups, and does not touch the panel in global memory. This file has
//! the parameters and the launch. The kernels are in `getrf/` and `geqrf/`, behind [`PanelKernel`].

use std::fmt;
use std::hash::{Hash, Hasher};

use super::common::*;

/// No device holds a taller panel, and a row's number has room to spare in an `int`.
const MAX_ROWS: usize = 1 << 24;
/// The registers that a thread needs beside its share of the panel.
const SPARE_REGISTERS: usize = 46;

pub(super) const LU_MESSAGE: &str = kernel_file!("getrf/register_panel.h");
pub(super) const LU: &str = kernel_file!("getrf/register_panel.cl");
pub(super) const QR_MESSAGE: &str = kernel_file!("geqrf/register_panel.h");
pub(super) const QR: &str = kernel_file!("geqrf/register_panel.cl");

/// What the family needs to know of the kernel of one factorization.
pub trait PanelKernel: fmt::Debug + Sync {
    /// The LAPACK routine whose panels the kernel factors.
    fn routine(&self) -> &'static str;

    fn entry(&self) -> &'static str;

    /// The kernel's own files, which follow the headers that the family shares.
    fn files(&self) -> &'static [&'static str];

    /// The size of the kernel's `Message`, before it is padded to whole packs.
    fn message_bytes(&self, key: &Key) -> usize;

    /// The most all-gathers that a panel needs.
    fn max_rounds(&self, key: &Key) -> usize;

    /// The rows of which a thread holds elements.
    fn rows_per_thread(&self, point: &Parameters, key: &Key) -> usize;

    /// The kernel's own constraints on a point.
    fn check(&self, _: &Parameters, _: &Key) -> Constraint {
        Ok(())
    }

    /// The elements that a thread has in registers at once.
    fn register_elements(&self, point: &Parameters, key: &Key) -> usize;

    /// The messages that each warp keeps in static local memory.
    fn messages_per_warp(&self) -> usize {
        0
    }

    /// The dynamic local memory that a work-group needs beside its `Inbox`.
    fn workspace_bytes(&self, _: &Parameters, _: &Key) -> usize {
        0
    }

    /// The most matrices for which the kernel pays. A batch that fills the device gains nothing
    /// from a shorter latency within each matrix.
    fn max_count(&self, key: &Key, device: &Info) -> usize;

    /// Promising points, best first. Small work-groups end a step sooner, and few of them exchange
    /// their messages sooner.
    fn model(&self, key: &Key) -> Vec<Parameters>;
}

/// A key tells kernels apart by their routines' names.
impl PartialEq for dyn PanelKernel {
    fn eq(&self, other: &Self) -> bool {
        self.routine() == other.routine()
    }
}

impl Eq for dyn PanelKernel {}

impl Hash for dyn PanelKernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.routine().hash(state);
    }
}

impl fmt::Display for dyn PanelKernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.routine())
    }
}

named_enum! {
    /// The work-groups that share a matrix, which decides how their messages travel.
    pub enum Scope {
        /// One work-group has the whole panel.
        Alone = "alone",
        /// The work-groups are a cluster, and write into one another's local memory.
        Cluster = "cluster",
        /// The launch is cooperative, and the work-groups write into a mailbox in global memory.
        Grid = "grid",
    }
}

pub struct RegisterPanel;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        method: &'static dyn PanelKernel,
        /// The most columns that the kernel takes.
        capacity: usize,
        rows: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Whether the family is used. Over the keys, this is the cross-over to the portable panels.
        enabled: bool = [false, true],
        scope: Scope = [Scope::Alone, Scope::Cluster, Scope::Grid] if |point| point.enabled,
        /// The threads of each work-group.
        threads: usize = [32, 64, 128, 256, 512] if |point| point.enabled,
        /// The elements that a thread holds, in whole rows for LU and in one column for QR.
        elements: usize = [8, 16, 24, 32, 48, 64, 96, 128] if |point| point.enabled,
    }
}

impl Key {
    fn of(method: &'static dyn PanelKernel, capacity: usize, a: View) -> Option<Self> {
        let (scalar, [rows, _, count]) = (a.scalar, a.buckets());
        let is_possible = exists_on(a.device.info()) && a.rows() <= MAX_ROWS;
        is_possible.then_some(Self { scalar, method, capacity, rows, count })
    }

    fn message_bytes(&self) -> usize {
        self.method.message_bytes(self).next_multiple_of(PACK_BYTES)
    }
}

impl Parameters {
    pub(super) fn new(scope: Scope, threads: usize, elements: usize) -> Self {
        Self { enabled: true, scope, threads, elements }
    }

    /// The work-groups that it takes to hold this many rows.
    fn groups(&self, key: &Key, rows: usize) -> usize {
        // CUDA's memory checker refuses a write through a cluster of a single work-group.
        let min = if self.scope == Scope::Cluster { 2 } else { 1 };
        rows.div_ceil(self.threads * self.elements / key.capacity).max(min)
    }

    /// A bound on the work-groups of a panel. On CUDA it is loose, so that keys share their kernels.
    fn max_groups(&self, key: &Key, device: &Info) -> usize {
        match self.scope {
            Scope::Alone => 1,
            _ if device.features.are_emulated => self.groups(key, key.rows.size()),
            Scope::Cluster => device.features.max_cluster_size,
            Scope::Grid => device.compute_units,
        }
    }

    /// The work-groups that a real one stands for: under emulation, all that share a matrix.
    fn emulated_groups(&self, key: &Key, device: &Info) -> usize {
        if device.features.are_emulated { self.max_groups(key, device) } else { 1 }
    }

    /// The size of the all-gather's `Inbox`, and of the kernel's workspaces.
    fn dynamic_local_bytes(&self, key: &Key, device: &Info) -> usize {
        let buffers = if self.scope == Scope::Cluster { 2 } else { 1 };
        let inbox = buffers * self.max_groups(key, device) * key.message_bytes() + PACK_BYTES;
        inbox + key.method.workspace_bytes(self, key) * self.emulated_groups(key, device)
    }
}

impl Family for RegisterPanel {
    const NAME: &'static str = "register_panel";
    const TEXT: &'static [&'static str] = &[
        STATUS, WARP, GROUP_SYNC, DIVISOR, REFLECTOR, ALL_GATHER, MAGNITUDE, LU_MESSAGE, LU,
        QR_MESSAGE, QR,
    ];
    const COMPILE_MS: usize = 500;
    type Key = Key;
    type Parameters = Parameters;

    fn check(point: &Parameters, key: &Key, device: &Info) -> Constraint {
        let (Parameters { enabled, scope, threads, .. }, kernel) = (*point, key.method);
        if !enabled {
            return Ok(());
        }
        let features = &device.features;
        kernel.check(point, key)?;
        let registers = kernel.register_elements(point, key) * key.scalar.size() / 4;
        require(
            registers + SPARE_REGISTERS <= features.register_budget(threads),
            "the panel must fit in registers",
        )?;
        require(
            scope != Scope::Cluster || features.max_cluster_size > 1,
            "the device has no clusters",
        )?;
        require(
            scope != Scope::Grid || threads * 8 >= key.message_bytes(),
            "each word of a message needs a thread to send it",
        )?;
        let groups = point.groups(key, key.rows.size());
        require(groups <= point.max_groups(key, device), "the work-groups cannot hold the rows")?;
        let all_groups = groups.saturating_mul(key.count.size());
        require(
            scope == Scope::Alone || features.are_emulated || all_groups <= device.compute_units,
            "all work-groups must run at once",
        )?;

        let real_threads = threads * point.emulated_groups(key, device);
        let warps = real_threads / features.warp_size;
        let static_bytes = kernel.messages_per_warp() * warps * key.message_bytes();
        require(
            point.dynamic_local_bytes(key, device) + static_bytes <= device.dynamic_local_bytes,
            "the messages must fit in local memory",
        )?;
        require_group_fits(device, real_threads, static_bytes)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let suits =
            !device.features.are_emulated && key.count.size() <= key.method.max_count(key, device);
        let mut points = key.method.model(key);
        points.insert(if suits { points.len() } else { 0 }, Parameters::default());
        points
    }

    fn source(point: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let kernel = key.method;
        let defines = Defines::bare(key.scalar, point.threads * point.emulated_groups(key, device))
            .with("IS_CLUSTER", point.scope == Scope::Cluster)
            .with("IS_COOPERATIVE", point.scope == Scope::Grid)
            .with("GROUP_THREADS", point.threads)
            .with("MAX_GROUPS", point.max_groups(key, device))
            .with("MAX_ROUNDS", kernel.max_rounds(key))
            .with("CAPACITY", key.capacity)
            .with("ROWS_PER_THREAD", kernel.rows_per_thread(point, key));
        let files = [&[STATUS, WARP, GROUP_SYNC, DIVISOR], kernel.files()].concat();
        point.enabled.then(|| Source {
            dynamic_local_bytes: point.dynamic_local_bytes(key, device),
            ..defines.source(kernel.entry(), &files)
        })
    }

    fn is_portable(point: &Parameters) -> bool {
        !point.enabled
    }
}

/// Whether the device can run the family's kernels.
pub fn exists_on(device: &Info) -> bool {
    device.features.has_cooperative_launches || device.features.are_emulated
}

/// Whether this family is the best way to factor `capacity` columns of `a`.
pub(super) fn takes(kernel: &'static dyn PanelKernel, capacity: usize, a: View) -> Result<bool> {
    Key::of(kernel, capacity, a)
        .map_or(Ok(false), |key| Ok(a.device.parameters::<RegisterPanel>(key)?.enabled))
}

/// Factors a panel if [`takes`] holds and the driver agrees, and says whether it did.
///
/// The work-groups share out `split_rows` of its rows. `last_arguments` are the kernel's own.
pub(super) fn offer(
    kernel: &'static dyn PanelKernel,
    capacity: usize,
    panel: Block,
    split_rows: usize,
    last_arguments: Arguments,
) -> Result<bool> {
    let Block { a, origin, ipiv_or_tau, statuses, .. } = panel;
    assert!(a.cols() <= capacity.min(a.rows()));
    let Some(key) = Key::of(kernel, capacity, a) else { return Ok(false) };
    let (device, count) = (a.device, a.count());
    device.with_plan::<RegisterPanel, _>(key, |plan| {
        if !plan.parameters.enabled {
            return Ok(false);
        }
        let size = plan.parameters.groups(&key, split_rows);
        let (groups, messages) = match plan.parameters.scope {
            _ if device.info().features.are_emulated => (Groups::Independent(count), 0),
            Scope::Alone => (Groups::Independent(count), 0),
            Scope::Cluster => (Groups::Clusters { count, size }, 0),
            Scope::Grid => {
                (Groups::Cooperative(count * size), count * size * kernel.max_rounds(&key))
            }
        };
        let mut mailbox =
            device.queue().allocate_briefly((messages * key.message_bytes()) as u64)?;
        mailbox.fill(0xff)?;
        let [rows, cols, size, origin] = &[a.rows(), a.cols(), size, origin].map(|n| n as i32);
        let shared: [&dyn Argument; 8] =
            [rows, cols, size, &a, origin, &ipiv_or_tau, &statuses.memory, &mailbox.memory()];
        plan.launch_at_once(device, groups, &[&shared, last_arguments].concat())?;
        Ok(true)
    })
}
