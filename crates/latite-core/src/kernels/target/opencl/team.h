// A team's exchanges in OpenCL C 1.2, where a warp is one thread. See ../team.h.

#if TEAM > 1
#define TEAM_BARRIER FULL_BARRIER
#else
#define TEAM_BARRIER()
#endif
#define TEAM_SHUFFLE_XOR(value, gap) (value)
