//! The family's key and parameters, their constraints, and the kernel that they select.

use std::fmt;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::ScalarType;
use crate::kernels::source::{DIVISOR, Defines, REFLECTOR, STATUS, kernel_file};
use crate::kernels::target::{ALL_GATHER, GROUP_SYNC, WARP};
use crate::kernels::{Method, PACK_BYTES, require_group_fits};
use crate::plan::Family;

/// What a thread needs beside its share of the panel.
const SPARE_REGISTERS: usize = 46;

const LU: [&str; 3] = [kernel_file!("lu_message.h"), ALL_GATHER, kernel_file!("lu.cl")];
const QR: [&str; 4] = [REFLECTOR, kernel_file!("qr_message.h"), ALL_GATHER, kernel_file!("qr.cl")];

pub struct Crew;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// LU or QR.
        method: Method,
        /// The most columns that the kernel takes.
        capacity: usize,
        rows: Bucket,
        count: Bucket,
    }
}

/// How the members reach one another. The order is that of the kernel's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Alone,
    Cluster,
    Grid,
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["alone", "cluster", "grid"][*self as usize])
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Over the keys, this is the cross-over to the portable panels.
        enabled: bool = [false, true],
        link: Link = [Link::Alone, Link::Cluster, Link::Grid] if |point| point.enabled,
        /// Those of a member.
        threads: usize = [32, 64, 128, 256, 512] if |point| point.enabled,
        /// The elements that a thread holds, in whole rows for LU and in one column for QR.
        cells: usize = [8, 16, 24, 32, 48, 64, 96, 128] if |point| point.enabled,
    }
}

impl Key {
    fn is_qr(&self) -> bool {
        self.method == Method::Qr
    }

    pub fn message_bytes(&self) -> usize {
        let size = self.scalar.size();
        // LU's has a merit, a place and a reciprocal too.
        let extra = if self.is_qr() { 0 } else { 2 * self.scalar.real().size() + size };
        (self.capacity * size + extra).next_multiple_of(PACK_BYTES)
    }

    /// QR makes one exchange to scale its columns, and may repeat each step.
    pub fn most_turns(&self) -> usize {
        if self.is_qr() { 2 * self.capacity + 1 } else { self.capacity }
    }
}

impl Parameters {
    /// The members that hold this many rows.
    pub fn members(&self, key: &Key, rows: usize) -> usize {
        // CUDA's memory checker refuses a write through a cluster that has a single member.
        let least = if self.link == Link::Cluster { 2 } else { 1 };
        rows.div_ceil(self.threads * self.cells / key.capacity).max(least)
    }

    /// The same for any of the key's panels. On CUDA it is loose, so that keys share their kernels.
    fn most_members(&self, key: &Key, device: &Info) -> usize {
        match self.link {
            Link::Alone => 1,
            _ if device.features.are_emulated => self.members(key, key.rows.size()),
            Link::Cluster => device.features.max_cluster_size,
            Link::Grid => device.compute_units,
        }
    }

    /// Without CUDA, one work-group stands for the whole crew.
    fn members_in_group(&self, key: &Key, device: &Info) -> usize {
        if device.features.are_emulated { self.most_members(key, device) } else { 1 }
    }

    /// Those of a thread of QR, with its share of the square at the top.
    fn qr_cells(&self, key: &Key) -> usize {
        self.cells + key.capacity.pow(2).div_ceil(self.threads)
    }

    /// That of the kernels' `Post`, and of QR's `Workspace`.
    fn dynamic_local_bytes(&self, key: &Key, device: &Info) -> usize {
        let inboxes = if self.link == Link::Cluster { 2 } else { 1 };
        let post = inboxes * self.most_members(key, device) * key.message_bytes() + PACK_BYTES;
        let (width, teams) = (key.capacity, self.threads / key.capacity);
        let cells = 10 * self.threads
            + teams * self.qr_cells(key).next_multiple_of(4)
            + width * (2 * width + 8);
        let workspace = if key.is_qr() { cells * key.scalar.size() + 2 * PACK_BYTES } else { 0 };
        post + workspace * self.members_in_group(key, device)
    }
}

impl Family for Crew {
    const NAME: &'static str = "crew";
    const TEXT: &'static [&'static str] =
        &[STATUS, WARP, GROUP_SYNC, DIVISOR, LU[0], LU[1], LU[2], QR[0], QR[1], QR[3]];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let Parameters { enabled, link, threads, cells } = *parameters;
        if !enabled {
            return Ok(());
        }
        require(key.is_qr() || cells.is_multiple_of(key.capacity), "LU holds whole rows")?;
        // QR keeps the step's column beside its own.
        let held =
            if key.is_qr() { 2 * parameters.qr_cells(key) } else { cells } * key.scalar.size() / 4;
        let available = device.features.register_budget(threads);
        require(held + SPARE_REGISTERS <= available, "the panel must fit in registers")?;
        require(
            link != Link::Cluster || device.features.max_cluster_size > 1,
            "the device has no clusters",
        )?;
        require(
            link != Link::Grid || threads * 8 >= key.message_bytes(),
            "a thread posts one word",
        )?;
        let members = parameters.members(key, key.rows.size());
        require(members <= parameters.most_members(key, device), "the crew cannot hold the rows")?;
        let in_group = parameters.members_in_group(key, device);
        let all = members.saturating_mul(key.count.size());
        require(
            link == Link::Alone || device.features.are_emulated || all <= device.compute_units,
            "all members must run at once",
        )?;

        let warps = threads * in_group / device.features.warp_size;
        let nominees = if key.is_qr() { 0 } else { 2 * warps * key.message_bytes() };
        let fits =
            parameters.dynamic_local_bytes(key, device) + nominees <= device.dynamic_local_bytes;
        require(fits, "the messages must fit in local memory")?;
        require_group_fits(device, threads * in_group, nominees)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // A batch that fills the device needs no haste within a matrix.
        let is_short_lu = !key.is_qr() && key.rows.size() <= 512;
        let most_matrices = device.compute_units / if is_short_lu { 16 } else { 4 };
        let suits = !device.features.are_emulated && key.count.size() <= most_matrices;
        let row = key.capacity;
        // Thin members end a step sooner, and few of them exchange sooner.
        let teams: &[(Link, usize, usize)] = if key.is_qr() {
            &[
                (Link::Cluster, 256, 8),
                (Link::Cluster, 256, 16),
                (Link::Alone, 256, 32),
                (Link::Cluster, 256, 32),
                (Link::Cluster, 256, 48),
                (Link::Grid, 256, 48),
                (Link::Grid, 256, 24),
            ]
        } else {
            &[
                (Link::Alone, 256, row),
                (Link::Cluster, 128, row),
                (Link::Alone, 256, 2 * row),
                (Link::Cluster, 128, 2 * row),
                (Link::Cluster, 256, row),
                (Link::Cluster, 256, 2 * row),
                (Link::Cluster, 256, 3 * row),
                (Link::Grid, 256, 2 * row),
                (Link::Grid, 256, row),
            ]
        };
        let points = teams.iter().map(|&(link, threads, cells)| Parameters {
            enabled: true,
            link,
            threads,
            cells,
        });
        let mut points = Vec::from_iter(points);
        points.insert(if suits { points.len() } else { 0 }, Parameters::default());
        points
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let Parameters { enabled, link, threads, cells } = *parameters;
        let defines = Defines::bare(key.scalar, threads * parameters.members_in_group(key, device))
            .with("SCOPE", link as usize)
            .with("GROUP_THREADS", threads)
            .with("MAX_GROUPS", parameters.most_members(key, device))
            .with("MAX_ROUNDS", key.most_turns())
            .with("CAPACITY", key.capacity)
            .with("DEPTH", if key.is_qr() { cells } else { cells / key.capacity });
        let (entry, own) = if key.is_qr() {
            ("factor_qr_in_crew", &QR[..])
        } else {
            ("factor_lu_in_crew", &LU[..])
        };
        let source = defines.source(entry, &[&[STATUS, WARP, GROUP_SYNC, DIVISOR], own].concat());
        enabled.then(|| Source {
            dynamic_local_bytes: parameters.dynamic_local_bytes(key, device),
            ..source
        })
    }

    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.enabled
    }
}
