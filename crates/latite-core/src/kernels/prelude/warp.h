// What the threads of a warp do together without local memory. Without CUDA a warp is one thread.
//
// BARRIER_AMONG   orders local memory among each run of `threads` threads, which is a constant.
// largest_among   and `sum_among` reduce over each run of `threads` threads of a warp.
// from_lane_among gives each thread of such a run the value of one of them.
// count_in_warp   counts the threads for which a condition holds.
// LOWER_TO        lowers an integer in local memory, atomically.
//
// Every thread of a warp must reach the first four. All of a work-group must reach a barrier among
// more threads than a warp has.

#define MIN_INT (-2147483647 - 1)

#ifdef __OPENCL_VERSION__

#define WARP 1
#define BARRIER_AMONG(threads)                                                                     \
    if ((threads) > 1) LOCAL_BARRIER()
#define LOWER_TO(pointer, value) atomic_min(pointer, value)

FUNCTION int largest_among(int threads, int value) { return value; }
FUNCTION real sum_among(int threads, real value) { return value; }
FUNCTION scalar from_lane_among(int threads, int lane, scalar value) { return value; }
FUNCTION int count_in_warp(bool condition) { return condition; }

#else

#define WARP 32
#define BARRIER_AMONG(threads) ((threads) > WARP ? __syncthreads() : __syncwarp())
#define LOWER_TO(pointer, value) atomicMin(pointer, value)

FUNCTION int largest_among(int threads, int value) {
#if __CUDA_ARCH__ >= 800
    if (threads == WARP) return __reduce_max_sync(~0u, value);
#endif
    UNROLL
    for (int gap = 1; gap < threads; gap *= 2) value = max(value, __shfl_xor_sync(~0u, value, gap));
    return value;
}

FUNCTION real sum_among(int threads, real value) {
    UNROLL
    for (int gap = 1; gap < threads; gap *= 2) value += __shfl_xor_sync(~0u, value, gap);
    return value;
}

FUNCTION scalar from_lane_among(int threads, int lane, scalar value) {
    if (threads == 1) return value;
    const real re = __shfl_sync(~0u, real_part(value), lane, threads);
    return from_parts(re, IS_COMPLEX ? __shfl_sync(~0u, imaginary_part(value), lane, threads) : 0);
}

FUNCTION int count_in_warp(bool condition) { return __popc(__ballot_sync(~0u, condition)); }

#endif
