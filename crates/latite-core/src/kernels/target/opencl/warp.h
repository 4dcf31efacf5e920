// The exchanges within a warp in OpenCL C 1.2. See ../warp.h.
// That version has no subgroups, so a warp is one thread.

#define WARP 1
#define BARRIER_AMONG(threads)                                                                     \
    if ((threads) > 1) LOCAL_BARRIER()
#define FULL_BARRIER_AMONG(threads)                                                                \
    if ((threads) > 1) FULL_BARRIER()
#define SHUFFLE_XOR(value, gap) (value)

FUNCTION int largest_among(int threads, int value) { return value; }
FUNCTION real sum_among(int threads, real value) { return value; }
FUNCTION scalar from_lane_among(int threads, int lane, scalar value) { return value; }
FUNCTION int count_in_warp(bool condition) { return condition; }
FUNCTION LOCAL void* pinned_local(LOCAL void* memory) { return memory; }
