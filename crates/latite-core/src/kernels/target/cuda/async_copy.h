// Asynchronous copies in CUDA. See ../async_copy.h.

#define HAS_ASYNC_COPY (__CUDA_ARCH__ >= 800)

#if HAS_ASYNC_COPY

#if FETCHES_LINES
#define FETCH_SIZE ".L2::128B"
#else
#define FETCH_SIZE ""
#endif

FUNCTION void copy_async(element* to, const element* from, int length, int count) {
    const unsigned address = __cvta_generic_to_shared(to);
    const int run_bytes = length * sizeof(element), bytes = count * sizeof(element);
    // Only a 16-byte copy may bypass the L1 cache.
    if (run_bytes == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                     "r"(bytes));
    else
        asm volatile("cp.async.ca.shared.global" FETCH_SIZE " [%0], [%1], %3, %2;" ::"r"(address),
                     "l"(from), "r"(bytes), "n"(sizeof(element)));
}
FUNCTION void commit_copies() { asm volatile("cp.async.commit_group;"); }
#define AWAIT_COPIES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

#endif
