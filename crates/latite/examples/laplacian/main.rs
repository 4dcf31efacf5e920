//! Solves Poisson's equation in a cube by conjugate gradients, in f64 and in mixed precision.
//!
//! ```text
//! cargo run --release --example laplacian -- [SIDE [FILE]]
//! cargo build --release --example laplacian --features mpi
//! mpirun -n 4 target/release/examples/laplacian 384
//! ```
//!
//! FILE gets the last solution, as little-endian `f64`. Under MPI each rank has a slab of the cube,
//! and the ranks of one machine share its GPUs out.

#[cfg_attr(feature = "mpi", path = "ranks.rs")]
#[cfg_attr(not(feature = "mpi"), path = "alone.rs")]
mod processes;

use std::ops::Range;
use std::time::Instant;

use latite::fused::fuse;
use latite::krylov::{BoxedError, Solver};
use latite::{Device, Scalar, Storage, Vector};
use processes::Processes;

const TOLERANCE: f64 = 1e-12;
const MAX_SIDE: usize = 1 << 13;

/// One process's planes of the cube. The solution is zero outside the cube.
struct Slab<'a> {
    side: usize,
    planes: Range<usize>,
    /// The ranks that have the plane below these, and the plane above.
    neighbours: [Option<usize>; 2],
    processes: &'a Processes,
}

impl<'a> Slab<'a> {
    fn new(side: usize, processes: &'a Processes) -> Self {
        let (rank, thickness) = (processes.rank(), side.div_ceil(processes.count()));
        let planes = side.min(rank * thickness)..side.min((rank + 1) * thickness);
        let below = rank.checked_sub(1).filter(|_| !planes.is_empty());
        let above = (planes.end < side).then_some(rank + 1);
        Self { side, planes, neighbours: [below, above], processes }
    }

    fn points(&self) -> Range<usize> {
        self.planes.start * self.side.pow(2)..self.planes.end * self.side.pow(2)
    }

    /// The seven-point Laplacian: one kernel, for any type and storage.
    fn apply<T: Scalar>(&self, x: &Vector<T>, y: &mut Vector<T>) -> latite::Result<()> {
        let (side, plane) = (self.side, self.side.pow(2));
        let top = x.len().saturating_sub(plane);
        let halos = self.processes.exchange(x, self.neighbours, [0..plane, top..x.len()])?;
        fuse(|pass| {
            // A read outside a vector gives zero, so only the other two axes need their edges marked.
            let mut around = pass.read_at(x, -(plane as isize)) + pass.read_at(x, plane as isize);
            for stride in [1, side] {
                let (place, stride) = (pass.coordinate(stride, side), stride as isize);
                around = around + place.gt(0).select(pass.read_at(x, -stride), T::ZERO);
                around =
                    around + place.lt(side as i64 - 1).select(pass.read_at(x, stride), T::ZERO);
            }
            for (halo, start) in halos.iter().zip([0, top as isize]) {
                around = halo.as_ref().map_or(around, |halo| around + pass.read_at(halo, -start));
            }
            pass.write(y, pass.read(x) * T::from_c64(6.0.into()) - around);
        })
    }

    /// Prints how the solve went, and returns its solution.
    fn solve<L: Scalar<Wide = f64>>(
        &self,
        name: &str,
        mut solver: Solver<'a, f64, L>,
        b: &Vector<f64>,
    ) -> Result<Vector<f64>, BoxedError> {
        let zeros = || Vector::zeros(b.device(), Storage::Full, b.len());
        self.processes.join(&mut solver);
        // A rough solve compiles the kernels, so that the time is that of the work.
        solver.tolerance(0.05).cg(b, zeros()?)?;

        let start = Instant::now();
        let solution = solver.tolerance(TOLERANCE).cg(b, zeros()?)?;
        let (seconds, iterations, residual) =
            (start.elapsed().as_secs_f64(), solution.iterations, solution.residual);
        if self.processes.rank() == 0 {
            println!(
                "{name:<6} {iterations:>5} iterations {seconds:>8.3} s   true residual {residual:.2e}"
            );
        }
        Ok(solution.x)
    }
}

/// Noise, which is the same however the cube is cut.
fn source(point: usize) -> f64 {
    2.0 * fastrand::Rng::with_seed(point as u64).f64() - 1.0
}

/// The GPU of this process's place among those on its machine, or else the best device.
fn open_device(local_rank: usize) -> latite::Result<Device> {
    let gpus = Vec::from_iter(Device::names().into_iter().filter(|name| name.starts_with("cuda")));
    match local_rank.checked_rem(gpus.len()) {
        Some(place) if std::env::var_os("LATITE_DEVICE").is_none() => Device::open(&gpus[place]),
        _ => Device::best_for(latite::ScalarType::F64),
    }
}

fn run(processes: &Processes) -> Result<(), BoxedError> {
    let mut arguments = std::env::args().skip(1);
    let side = arguments.next().map_or(Some(48), |text| text.parse().ok());
    let side = (side.filter(|side| (1..=MAX_SIDE).contains(side)))
        .ok_or(format!("SIDE is a whole number from 1 to {MAX_SIDE}"))?;
    let (device, slab) = (open_device(processes.local_rank())?, Slab::new(side, processes));
    let points = slab.points();
    println!("planes {:?} of {side}³ on {device}", slab.planes);
    let b =
        Vector::from_fn(&device, Storage::Full, points.len(), |own| source(points.start + own))?;

    slab.solve("f64", Solver::new(|x, y| slab.apply(x, y)), &b)?;
    let mixed = |storage| {
        Solver::<f64, f32>::mixed(|x, y| slab.apply(x, y), |x, y| slab.apply(x, y), storage)
    };
    slab.solve("f32", mixed(Storage::Full), &b)?;
    let x = slab.solve("f16", mixed(Storage::F16), &b)?;

    if let Some(path) = arguments.next()
        && let Some(whole) = processes.gather(x.to_vec()?)
    {
        std::fs::write(path, Vec::from_iter(whole.into_iter().flat_map(f64::to_le_bytes)))?;
    }
    Ok(())
}

fn main() {
    let processes = Processes::start();
    if let Err(error) = run(&processes) {
        eprintln!("error: {error}");
        processes.abort();
    }
}
