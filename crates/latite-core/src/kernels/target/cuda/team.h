// A team's exchanges in CUDA. See ../team.h.

#define TEAM_MASK (TEAM >= WARP ? ~0u : ((1u << TEAM % WARP) - 1) << (THREAD & (WARP - 1) & -TEAM))
#define TEAM_BARRIER() (TEAM > WARP ? __syncthreads() : TEAM > 1 ? __syncwarp(TEAM_MASK) : (void)0)
#define TEAM_SHUFFLE_XOR(value, gap) __shfl_xor_sync(TEAM_MASK, value, gap)
