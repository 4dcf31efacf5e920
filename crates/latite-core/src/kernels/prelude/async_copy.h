// Copies from global to local memory that run behind the thread. Without CUDA they run at once.
//
// copy_async      copies `count` of a run's `length` elements, and zeroes the rest of the run.
//                 A run is 4, 8 or 16 bytes, and is aligned to its size on both sides.
// commit_copies   closes a batch of this thread's copies.
// AWAIT_COPIES    waits until at most `pending` of this thread's batches are unfinished.

#ifdef __OPENCL_VERSION__

FUNCTION void copy_async(LOCAL element* to, GLOBAL const element* from, int length, int count) {
    for (int i = 0; i < length; i++) to[i] = i < count ? from[i] : narrow(ZERO);
}
FUNCTION void commit_copies(void) {}
#define AWAIT_COPIES(pending)

#else

FUNCTION void copy_async(element* to, const element* from, int length, int count) {
    const unsigned address = __cvta_generic_to_shared(to);
    const int run_bytes = length * sizeof(element), bytes = count * sizeof(element);
    // Only a 16-byte copy may bypass the L1 cache.
    if (run_bytes == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                     "r"(bytes));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(address), "l"(from),
                     "r"(bytes), "n"(sizeof(element)));
}
FUNCTION void commit_copies() { asm volatile("cp.async.commit_group;"); }
#define AWAIT_COPIES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

#endif
