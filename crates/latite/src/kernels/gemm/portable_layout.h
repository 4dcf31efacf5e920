// Each thread owns PART_ROWS x PART_COLS sums. They lie in runs of RUN, interleaved with the runs of
// the other threads, so that a run is one wide load and neighbouring threads use different banks.

#define RESULT_ROWS PART_ROWS
#define RESULT_COLS PART_COLS
#define THREADS_DOWN (TILE_ROWS / PART_ROWS)
#define THREADS_ACROSS (TILE_COLS / PART_COLS)

FUNCTION int interleaved(int index, int run, int thread, int threads) {
    return (index / run * threads + thread) * run + index % run;
}

FUNCTION int result_row(int i) {
    return interleaved(i, SMALLER(RUN, PART_ROWS), THREAD % THREADS_DOWN, THREADS_DOWN);
}

FUNCTION int result_col(int j) {
    return interleaved(j, SMALLER(RUN, PART_COLS), THREAD / THREADS_DOWN, THREADS_ACROSS);
}
