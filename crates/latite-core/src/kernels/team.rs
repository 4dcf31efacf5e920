//! The host's side of a team: the threads that share one matrix or one vector. See `target/team.h`.

use latite_device::Features;

use super::common::*;
use super::target::TEAM_EXCHANGES;

/// What a kernel of teams starts with.
pub const TEXT: [&str; 6] = [
    WARP,
    TEAM_EXCHANGES,
    DIVISOR,
    kernel_file!("prelude/team.h"),
    kernel_file!("prelude/matrix.h"),
    kernel_file!("prelude/spectral_status.h"),
];

/// A kernel's files, after those of [`TEXT`].
macro_rules! team_text {
    ($($file:expr),+ $(,)?) => {{
        use $crate::kernels::team::TEXT;
        [TEXT[0], TEXT[1], TEXT[2], TEXT[3], TEXT[4], TEXT[5], $($file),+]
    }};
}
pub(super) use team_text;

/// The threads of a team, and of its work-group.
#[derive(Clone, Copy)]
pub struct Teams {
    pub team: usize,
    pub threads: usize,
}

impl Teams {
    /// Teams of about the `wanted` size and then smaller ones, in work-groups of at least
    /// `least_threads` where those may hold several.
    pub fn ranked(
        device: &Info,
        wanted: usize,
        least_threads: usize,
    ) -> impl Iterator<Item = Self> + Clone + use<> {
        let Features { warp_size, simd_width, .. } = device.features;
        let (wanted, least_threads) = match wanted.next_power_of_two() {
            _ if device.compiles_slowly => (1, 1),
            // Without exchanges between lanes, a small team would leave most of a warp idle.
            few if few > warp_size && few <= simd_width / 8 => (1, least_threads),
            wanted => (wanted, least_threads),
        };
        halving_from(wanted).flat_map(move |team| {
            let most = if team <= warp_size { least_threads.max(team) } else { team };
            halving_from(most)
                .filter(move |own| *own >= team)
                .map(move |threads| Self { team, threads })
        })
    }

    pub fn check(self, device: &Info) -> Constraint {
        let Self { team, threads } = self;
        require(
            team == threads || team <= device.features.warp_size.min(threads),
            "a team is a whole work-group, or part of a warp",
        )?;
        require(
            team == 1 || !device.compiles_slowly,
            "this compiler takes no barrier in a branch",
        )?;
        require_group_fits(device, threads, 0)
    }

    pub fn per_group(self) -> usize {
        self.threads / self.team
    }

    /// The local memory that a team's reductions take.
    pub fn reduction_bytes(self, scalar: ScalarType, device: &Info) -> usize {
        (self.team.div_ceil(device.features.warp_size) * scalar.real().size())
            .next_multiple_of(PACK_BYTES)
    }

    pub fn defines(self, scalar: ScalarType) -> Defines {
        Defines::bare(scalar, self.threads).with("TEAM", self.team)
    }

    /// The grid of this many teams, each with so many multiply-adds on elements in a cache.
    pub fn grid(self, scalar: ScalarType, teams: usize, multiply_adds: usize) -> Grid {
        let multiply_adds = multiply_adds.saturating_mul(self.per_group());
        Grid { groups: teams.div_ceil(self.per_group()), scalar, multiply_adds, elements_moved: 0 }
    }
}
