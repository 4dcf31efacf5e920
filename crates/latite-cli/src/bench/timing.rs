//! Times Latite and its peers alternately, so that heat and other load fall on all alike.

use latite_harness::workload::Instance;

use super::peers::ReadyPeer;
use crate::prelude::*;

const MIN_ROUNDS: usize = 7;
const MAX_ROUNDS: usize = 201;
const BUDGET: Duration = Duration::from_millis(500);
const SHORT_RUN: Duration = Duration::from_millis(1);
/// A library's idle threads spin for a while, and would take cores from the one timed next.
const THREADS_SETTLE: Duration = Duration::from_millis(150);

/// Medians, in seconds.
pub struct Times {
    pub ours: f64,
    /// The time until Latite's call returns.
    pub host: f64,
    pub peers: Vec<f64>,
}

pub fn alternate(
    device: &Device,
    instance: &mut Instance,
    peers: &mut [ReadyPeer],
) -> Outcome<Times> {
    let queue = device.queue();
    let shares_cores = device.kind() == DeviceKind::Cpu && !peers.is_empty();
    // The first run compiles, and fills the pool.
    instance.restore_inputs()?;
    instance.run()?;
    instance.restore_inputs()?;
    let is_short = queue.time(|| instance.run())? < SHORT_RUN;

    let (mut ours, mut host, mut theirs) = (Vec::new(), Vec::new(), vec![Vec::new(); peers.len()]);
    let start = Instant::now();
    while ours.len() < MIN_ROUNDS || (ours.len() < MAX_ROUNDS && start.elapsed() < BUDGET) {
        let mut run_ours = |instance: &mut Instance| {
            let called = Instant::now();
            instance.run()?;
            host.push(called.elapsed());
            Ok(())
        };
        let mut time = |run: &mut dyn FnMut(&mut Instance) -> Outcome| {
            if shares_cores {
                std::thread::sleep(THREADS_SETTLE);
            }
            // An untimed run wakes the library's own threads. On a GPU it keeps the queue busy,
            // so that the time of a short kernel does not include that of enqueueing it.
            if shares_cores || is_short {
                instance.restore_inputs()?;
                run(instance)?;
            }
            instance.restore_inputs()?;
            queue.time(|| run(instance))
        };
        ours.push(time(&mut run_ours)?);
        for (peer, times) in peers.iter_mut().zip(&mut theirs) {
            times.push(time(&mut |_| (peer.run)())?);
        }
    }
    Ok(Times {
        ours: median(ours),
        host: median(host),
        peers: theirs.into_iter().map(median).collect(),
    })
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64()
}
