//! `latite bench`. This folder is the only code that loads another linear algebra library.

mod peers;
mod plot;
mod timing;

use std::collections::HashMap;

use latite_core::peak;
use latite_harness::workload::{Instance, routine_types};

use crate::prelude::*;
use peers::Peer;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(
        value_name = "WORKLOAD",
        help = "ROUTINE/TYPE/SHAPE[/BATCH][:OPTION…], such as gemm/f64/4096; else a few large ones"
    )]
    workloads: Vec<String>,
    /// Also time cuBLAS, cuSOLVER and MAGMA, CLBlast or OpenBLAS, where they are installed
    #[arg(long)]
    peers: bool,
    /// The library that exports MAGMA, such as PyTorch's libtorch_cuda_linalg.so; else libmagma.so
    #[arg(long, value_name = "FILE", requires = "peers")]
    magma: Option<PathBuf>,
    /// Draw the times against size, beside the peer and the floor
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl Arguments {
    pub fn paths(&self) -> Paths {
        Paths::default().with(Role::Input, &self.magma).with(Role::Output, &self.plot)
    }
}

#[derive(Serialize)]
struct Row {
    workload: String,
    device: String,
    ms: f64,
    floor_ms: f64,
    /// How long the call takes to return.
    host_ms: f64,
    gflops: f64,
    residual: f64,
    #[serde(flatten)]
    comparison: Option<Comparison>,
}

/// The comparison with a peer. Its fields are `null` if no peer has the routine.
#[derive(Default, Serialize)]
struct Comparison {
    peer: Option<String>,
    peer_version: Option<String>,
    peer_mode: Option<&'static str>,
    peer_ms: Option<f64>,
    speedup: Option<f64>,
}

impl Comparison {
    /// The peer's name, with its version if that is known.
    fn release(&self) -> Option<String> {
        let name = self.peer.clone()?;
        Some(self.peer_version.iter().fold(name, |name, version| format!("{name} {version}")))
    }
}

/// A device, with what is measured or loaded once for all its workloads.
struct Bench {
    device: Device,
    bandwidth: f64,
    peaks: HashMap<ScalarType, f64>,
    peers: Option<Vec<Box<dyn Peer>>>,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let named = arguments.workloads.iter().map(|text| common.workload(text));
    let workloads = if named.len() == 0 { default_workloads(common) } else { named.collect() }?;
    let mut benches: Vec<Bench> = Vec::new();
    let mut rows = Vec::new();
    let outcome = workloads.iter().try_for_each(|workload| {
        // On a GPU without f64, the default device depends on the type.
        let device = common.open_device(workload.scalar())?;
        let known = benches.iter().position(|bench| bench.device.name() == device.name());
        if known.is_none() {
            benches.push(Bench::new(device, arguments)?);
        }
        let last = benches.len() - 1;
        let row = benches[known.unwrap_or(last)].measure(workload)?;
        if common.json {
            tracing::info!("{}", describe(&row));
        } else {
            output::line(describe(&row))?;
        }
        rows.push(row);
        Ok::<(), Failure>(())
    });
    // What was measured before a failure is still worth having.
    if common.json {
        output::json(&rows)?;
    }
    if let Some(path) = arguments.plot.as_ref().filter(|_| !rows.is_empty()) {
        files::write_text(path, &plot::picture(&workloads, &rows).map_err(Failure::at_work)?)?;
    }
    outcome?;
    match rows.iter().find(|row| row.residual >= ACCURACY_LIMIT) {
        Some(wrong) => Err(Failure::at_work(format!("{} gave a wrong result", wrong.workload))),
        None => Ok(()),
    }
}

fn default_workloads(common: &Common) -> Outcome<Vec<Workload>> {
    let device = common.open_device(common.scalar.unwrap_or(ScalarType::F32))?;
    let widest = if device.supports(ScalarType::F64) { ScalarType::F64 } else { ScalarType::F32 };
    let scalar = common.scalar.unwrap_or(widest);
    let order = if device.info().is_gpu { 2048 } else { 1024 };
    ["gemm", "trsm", "getrf", "potrf"]
        .iter()
        .filter(|routine| routine_types(routine).contains(&scalar))
        .map(|routine| common.workload(&format!("{routine}/{scalar}/{order}")))
        .collect()
}

impl Bench {
    fn new(device: Device, arguments: &Arguments) -> Outcome<Self> {
        tracing::info!("timing on {device}");
        let bandwidth = peak::bandwidth(&device)?;
        let peers = arguments.peers.then(|| peers::load(&device, arguments.magma.as_deref()));
        Ok(Self { device, bandwidth, peaks: HashMap::new(), peers })
    }

    fn peak(&mut self, scalar: ScalarType) -> Outcome<f64> {
        if !self.peaks.contains_key(&scalar) {
            self.peaks.insert(scalar, peak::flops(&self.device, scalar)?);
        }
        Ok(self.peaks[&scalar])
    }

    fn measure(&mut self, workload: &Workload) -> Outcome<Row> {
        let mut instance = Instance::new(&self.device, workload)?;
        let floor = (workload.flops() / self.peak(workload.scalar())?)
            .max(workload.bytes() / self.bandwidth);
        let peers = self.peers.as_deref().unwrap_or_default();
        let mut ready_peers = peers::prepare(peers, &self.device, workload, &mut instance)?;
        let times = timing::alternate(&self.device, &mut instance, &mut ready_peers)?;

        let fastest = ready_peers
            .iter()
            .zip(&times.peers)
            .min_by(|first, second| first.1.total_cmp(second.1));
        let comparison = fastest.map_or_else(Comparison::default, |(peer, seconds)| Comparison {
            peer: Some(peer.label.name.clone()),
            peer_version: peer.label.version.clone(),
            peer_mode: peer.label.mode,
            peer_ms: Some(seconds * 1e3),
            speedup: Some(seconds / times.ours),
        });
        Ok(Row {
            workload: workload.to_string(),
            device: self.device.name(),
            ms: times.ours * 1e3,
            floor_ms: floor * 1e3,
            host_ms: times.host * 1e3,
            gflops: workload.flops() / times.ours / 1e9,
            residual: instance.verify()?,
            comparison: self.peers.is_some().then_some(comparison),
        })
    }
}

fn describe(row: &Row) -> String {
    let [ms, gflops, floor, residual] =
        [row.ms, row.gflops, row.floor_ms, row.residual].map(rounded);
    let comparison = match &row.comparison {
        Some(fastest @ Comparison { peer_ms: Some(ms), speedup: Some(speedup), .. }) => {
            let peer = fastest.release().unwrap_or_default();
            let mode = fastest.peer_mode.map(|mode| format!(", {mode}")).unwrap_or_default();
            format!("  speed-up {speedup:.2} over {peer} at {} ms{mode}", rounded(*ms))
        }
        Some(_) => "  no peer".into(),
        None => String::new(),
    };
    format!(
        "{:<24} {ms:>8} ms {gflops:>7} GFLOP/s  floor {floor:>8} ms  residual {residual:<8}{comparison}",
        row.workload
    )
}
