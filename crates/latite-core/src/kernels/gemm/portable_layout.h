// Each thread owns PART_ROWS x PART_COLS sums. They lie in runs of RUN, interleaved with the runs
// of the other threads, so that a run is one wide load and neighbouring threads use different
// banks.

#define RESULT_ROWS PART_ROWS
#define RESULT_COLS PART_COLS
#define THREADS_DOWN (TILE_ROWS / PART_ROWS)
#define THREADS_ACROSS (TILE_COLS / PART_COLS)
#define ROW_RUN SMALLER(RUN, PART_ROWS)
#define COL_RUN SMALLER(RUN, PART_COLS)
#define FIRST_ROW (THREAD % THREADS_DOWN * ROW_RUN)
#define FIRST_COL (THREAD / THREADS_DOWN * COL_RUN)

FUNCTION int row_step(int i) { return i / ROW_RUN * (THREADS_DOWN * ROW_RUN) + i % ROW_RUN; }
FUNCTION int col_step(int j) { return j / COL_RUN * (THREADS_ACROSS * COL_RUN) + j % COL_RUN; }
