// Copies from global to local memory that are asynchronous. Each target defines
// HAS_ASYNC_COPY, and if that is true also these. Elsewhere the copies below run at once.
//
// copy_async     Copies `count` of a run's `length` elements, and zeroes the rest of the run.
//                A run is 4, 8 or 16 bytes, and is aligned to its size on both sides.
// commit_copies  Closes a batch of this thread's copies.
// AWAIT_COPIES   Waits until at most `pending` of this thread's batches are unfinished.
//
// A kernel that will soon want the rest of each line of the cache may define FETCHES_LINES.

#if !HAS_ASYNC_COPY
FUNCTION void copy_async(LOCAL element* to, GLOBAL const element* from, int length, int count) {
    for (int i = 0; i < length; i++) to[i] = i < count ? from[i] : narrow(ZERO);
}
FUNCTION void commit_copies(void) {}
#define AWAIT_COPIES(pending)
#endif
