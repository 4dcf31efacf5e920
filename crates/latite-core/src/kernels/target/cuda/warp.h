// The exchanges within a warp in CUDA. See ../warp.h.

#define WARP 32
#define BARRIER_AMONG(threads) ((threads) > WARP ? __syncthreads() : __syncwarp())
#define FULL_BARRIER_AMONG(threads) BARRIER_AMONG(threads)
#define SHUFFLE_XOR(value, gap) __shfl_xor_sync(~0u, value, gap)

FUNCTION int largest_among(int threads, int value) {
#if __CUDA_ARCH__ >= 800
    if (threads == WARP) return __reduce_max_sync(~0u, value);
#endif
    UNROLL
    for (int gap = 1; gap < threads; gap *= 2) value = max(value, SHUFFLE_XOR(value, gap));
    return value;
}

FUNCTION real sum_among(int threads, real value) {
    UNROLL
    for (int gap = 1; gap < threads; gap *= 2) value += SHUFFLE_XOR(value, gap);
    return value;
}

FUNCTION scalar from_lane_among(int threads, int lane, scalar value) {
    if (threads == 1) return value;
    const real re = __shfl_sync(~0u, real_part(value), lane, threads);
    return from_parts(re, IS_COMPLEX ? __shfl_sync(~0u, imaginary_part(value), lane, threads) : 0);
}

FUNCTION int count_in_warp(bool condition) { return __popc(__ballot_sync(~0u, condition)); }

// Since sm_90 the address of local memory is in a slow special register, which the assembler would
// read again at each use. It cannot recompute the result of a shuffle, so it keeps that in a
// register.
FUNCTION void* pinned_local(void* memory) {
#if __CUDA_ARCH__ >= 900
    const unsigned address = __shfl_sync(~0u, (unsigned)__cvta_generic_to_shared(memory), 0);
    memory = __builtin_assume_aligned(__cvta_shared_to_generic(address), 16);
#endif
    return memory;
}
