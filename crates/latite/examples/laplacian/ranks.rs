//! The ranks of MPI's world.

use std::ops::Range;

use latite::krylov::Solver;
use latite::{Scalar, Storage, Vector};
use mpi::environment::Universe;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};

pub struct Processes {
    world: SimpleCommunicator,
    /// MPI ends when this is dropped.
    _universe: Universe,
}

impl Processes {
    pub fn start() -> Self {
        let universe = mpi::initialize().expect("MPI is started only here");
        Self { world: universe.world(), _universe: universe }
    }

    pub fn count(&self) -> usize {
        self.world.size() as usize
    }

    pub fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    /// The rank among those on this machine.
    pub fn local_rank(&self) -> usize {
        self.world.split_shared(self.world.rank()).rank() as usize
    }

    pub fn join<'a, L: Scalar<Wide = f64>>(&'a self, solver: &mut Solver<'a, f64, L>) {
        solver.communicator(&self.world);
    }

    /// Sends each neighbour its face of `x`, and returns what they sent.
    pub fn exchange<T: Scalar>(
        &self,
        x: &Vector<T>,
        neighbours: [Option<usize>; 2],
        faces: [Range<usize>; 2],
    ) -> latite::Result<[Option<Vector<T>>; 2]> {
        let [below, above] = [0, 1].map(|end| {
            let neighbour = self.world.process_at_rank(neighbours[end]? as i32);
            let (face, mut halo) =
                (x.part_to_vec(faces[end].clone()), vec![T::ZERO; faces[end].len()]);
            // Even a rank whose device has failed sends something, or its neighbour would wait for ever.
            let sent: Vec<u8> = bytemuck::cast_slice(face.as_ref().unwrap_or(&halo)).into();
            send_receive_into(
                &sent,
                &neighbour,
                bytemuck::cast_slice_mut::<_, u8>(&mut halo),
                &neighbour,
            );
            Some(face.and_then(|_| Vector::from_slice(x.device(), Storage::Full, &halo)))
        });
        Ok([below.transpose()?, above.transpose()?])
    }

    /// Gives the first rank all the parts, in order.
    pub fn gather(&self, mut part: Vec<f64>) -> Option<Vec<f64>> {
        if self.rank() > 0 {
            self.world.process_at_rank(0).send(&part);
            return None;
        }
        for rank in 1..self.world.size() {
            part.extend(self.world.process_at_rank(rank).receive_vec::<f64>().0);
        }
        Some(part)
    }

    pub fn abort(&self) -> ! {
        self.world.abort(1)
    }
}
