//! LU or QR of a tall, narrow panel that a crew of work-groups holds in its registers.
//!
//! One large factorization is limited by the time of each column's step. Here that is one exchange
//! among the crew, and no access to global memory.

mod parameters;

use latite_device::{Groups, Info};

use super::launch::Argument;
use super::{Block, Method};
use crate::base::Result;
use crate::view::View;
pub use parameters::Crew;
use parameters::{Key, Link};

/// No device holds a taller panel, and a row's number has room to spare in an `int`.
const MAX_ROWS: usize = 1 << 24;

pub fn exists_on(device: &Info) -> bool {
    device.features.has_cooperative_launches || device.features.are_emulated
}

fn key(capacity: usize, Block { method, a, .. }: Block) -> Option<Key> {
    let (scalar, [rows, _, count]) = (a.scalar, a.buckets());
    let method = if method == Method::Qr { method } else { Method::Lu };
    (exists_on(a.device.info()) && a.rows() <= MAX_ROWS).then_some(Key {
        scalar,
        method,
        capacity,
        rows,
        count,
    })
}

/// Whether this family is the best way to factor `capacity` columns of the block.
pub fn takes(capacity: usize, block: Block) -> Result<bool> {
    key(capacity, block)
        .map_or(Ok(false), |key| Ok(block.a.device.parameters::<Crew>(key)?.enabled))
}

/// Factors a panel by LU if [`takes`] holds and the driver agrees, and says whether it did.
pub fn offer_lu(capacity: usize, panel: Block) -> Result<bool> {
    offer(capacity, panel, &[&i32::from(panel.method == Method::Lu)])
}

/// The same by QR. It also fills dense matrices with V and W, for which Qᴴ = I − V·W·Vᴴ.
pub fn offer_qr(capacity: usize, panel: Block, v: View, w: View) -> Result<bool> {
    offer(capacity, panel, &[&v.memory, &w.memory])
}

fn offer(capacity: usize, panel: Block, last_arguments: &[&dyn Argument]) -> Result<bool> {
    let Block { a, origin, steps, statuses, .. } = panel;
    assert!(a.cols() <= capacity.min(a.rows()));
    let Some(key) = key(capacity, panel) else { return Ok(false) };
    let (device, count) = (a.device, a.count());
    device.with_plan::<Crew, _>(key, |plan| {
        if !plan.parameters.enabled {
            return Ok(false);
        }
        let held = if panel.method == Method::Qr { a.rows() - a.cols() } else { a.rows() };
        let members = plan.parameters.members(&key, held);
        let groups = match plan.parameters.link {
            _ if device.info().features.are_emulated => Groups::Independent(count),
            Link::Alone => Groups::Independent(count),
            Link::Cluster => Groups::Clusters { count, size: members },
            Link::Grid => Groups::Cooperative(count * members),
        };
        let slots = if let Groups::Cooperative(all) = groups { all * key.most_turns() } else { 0 };
        let mut mailbox = device.queue().allocate_briefly((slots * key.message_bytes()) as u64)?;
        mailbox.fill(0xff)?;
        let [rows, cols, members, origin] =
            &[a.rows(), a.cols(), members, origin].map(|n| n as i32);
        let (strides, mailbox) = (a.strides(), mailbox.memory());
        let shared: [&dyn Argument; 10] = [
            rows,
            cols,
            members,
            &a.memory,
            &strides,
            origin,
            &steps.memory,
            &steps.stride,
            &statuses.memory,
            &mailbox,
        ];
        // SAFETY: these are the kernel's parameters. It stays within the views and the mailbox, and
        // writes the panel's own steps and one status for each matrix.
        unsafe { plan.launch_at_once(device, groups, &[&shared, last_arguments].concat()) }?;
        Ok(true)
    })
}
