// How the threads of a work-group hold small matrices in their registers.
//
// Each matrix has THREAD_ROWS x THREAD_COLS threads, and a work-group has as many matrices as that
// leaves room for. The layout is two-dimensional and cyclic, so every thread keeps its share of the
// work as a factorization shrinks. A thread's elements are its tile. A register cannot be indexed
// at run time, so the loops over a tile are unrolled, and a matrix's threads exchange rows and
// columns through its workspace in local memory.
//
// Defines, which `Geometry` computes:
//
// THREAD_ROWS, THREAD_COLS        The threads of one matrix.
// ROLL                            The runs of steps that share one copy of the code.
// IS_COMPACT                      Whether the time to compile matters more than the last cycles.
// ROW_CAPACITY, COL_CAPACITY      The largest A.
// X_ROW_CAPACITY, RHS_CAPACITY    The largest block of X. RHS_CAPACITY is 0 if there is no X.
// HAS_EXACT_ROWS, _COLS, _RHS     Whether the extent equals its capacity, unless SHARES_SIZES.
// A_PITCH, X_PITCH                The leading dimensions in the workspace.
// PIVOT_ROW_PITCH                 The padded length of one thread's part of LU's pivot row.
// WORKSPACE_BYTES                 The local memory of one matrix.
//
// `Task::switches` gives the defines that select the task. solve.cl and product.cl list them.

#if IS_COMPACT
#define UNROLL_A_LITTLE UNROLL_ON_GPU_BY(2)
#else
#define UNROLL_A_LITTLE UNROLL_ON_GPU_BY(8)
#endif

#define MATRIX_THREADS (THREAD_ROWS * THREAD_COLS)
#define GROUP_MATRICES (THREADS / MATRIX_THREADS)
// Unsigned, so that the compiler knows each range and drops the conditions that cannot fail.
#define THREAD_DIGIT(unit, base) ((int)((unsigned)THREAD / (unit) % (base)))
#define OWN_MATRIX THREAD_DIGIT(MATRIX_THREADS, GROUP_MATRICES)
#define THREAD_IN_MATRIX THREAD_DIGIT(1, MATRIX_THREADS)
#define THREAD_ROW THREAD_DIGIT(1, THREAD_ROWS)
#define THREAD_COL THREAD_DIGIT(THREAD_ROWS, THREAD_COLS)
#define MATRIX_BARRIER() BARRIER_AMONG(MATRIX_THREADS)

// The threads of one column span COLUMN_WARPS warps, and are COLUMN_LANES adjacent lanes in each.
#define COLUMN_LANES SMALLER(THREAD_ROWS, WARP)
#define COLUMN_WARPS (THREAD_ROWS / COLUMN_LANES)
#define COLS_IN_WARP (WARP / COLUMN_LANES)

#define STEP_CAPACITY SMALLER(ROW_CAPACITY, COL_CAPACITY)
#define TILE_ROWS ((ROW_CAPACITY + THREAD_ROWS - 1) / THREAD_ROWS)
#define A_TILE_COLS ((COL_CAPACITY + THREAD_COLS - 1) / THREAD_COLS)
#define X_TILE_COLS ((RHS_CAPACITY + THREAD_COLS - 1) / THREAD_COLS)
// The inverse of P^T * L * U is U^-1 * L^-1, with its columns in other places.
#define SHIFTS_COLUMNS (INVERTS && HAS_PIVOTS)
#define TILE(i, j) tile[(j)*TILE_ROWS + (i)]

FUNCTION int row_of(int i) { return i * THREAD_ROWS + THREAD_ROW; }
FUNCTION int col_of(int j) { return j * THREAD_COLS + THREAD_COL; }

// The first of a tile's rows that can lie on or below the diagonal, in its column j.
FUNCTION int first_lower_row(int j) { return j * THREAD_COLS / THREAD_ROWS; }

// Loops from `first` over a tile's rows or columns. The bounds are constants once all is unrolled.
#define FOR_TILE(index, first, end)                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int index = 0; index < (end); index++)                                                    \
        if (index >= (first))

// The steps come in runs, one step for each thread across or down the grid. Within a run the step's
// column or row has one index in the tiles. Unrolling every run would take the compiler seconds, so
// ROLL runs make a lap, which is a rolled loop. After each run the lap's columns or rows rotate by
// one, so the step's is always the lap's first, and the finished ones are its last.
typedef struct {
    int index; // of the lap's first column or row in the tiles
    int length;
    int done; // the runs that it has finished
} Lap;

FUNCTION Lap lap_at(int start, int done, int threads, int end) {
    const int runs_left = (end - start + threads - 1) / threads;
    const Lap lap = {(start + threads - 1) / threads, ROLL > 1 ? min(ROLL, runs_left) : 1, done};
    return lap;
}

FUNCTION bool is_in(Lap lap, int index) { return ROLL > 1 && index < lap.index + lap.length; }

// The index that a column or row of the tiles had before the lap, unless it is finished.
FUNCTION int unrotated(Lap lap, int index) { return is_in(lap, index) ? index + lap.done : index; }

FUNCTION bool is_finished(Lap lap, int index) {
    return is_in(lap, index) && index + lap.done >= lap.index + lap.length;
}

// Rotates the lap's part of one row or column of the tiles, whose elements are `stride` apart.
FUNCTION void rotate_line(scalar* line, int stride, Lap lap, int times) {
    line += lap.index * stride;
    for (int time = 0; time < times && ROLL > 1; time++) {
        const scalar leader = line[0];
        FOR_TILE (n, 1, ROLL) {
            if (n < lap.length) line[(n - 1) * stride] = line[n * stride];
        }
        line[(lap.length - 1) * stride] = leader;
    }
}

FUNCTION void rotate_columns(scalar* tile, int first_row, int end_row, Lap lap, int times) {
    FOR_TILE (i, first_row, end_row) rotate_line(&TILE(i, 0), TILE_ROWS, lap, times);
}

// Counts `step` from `begin` to `steps`, which is at most `end`, in runs of `threads` steps that
// start at `first`. A negative `begin` shortens the first run. `rotation` rotates `lap` by `times`.
// clang-format off
#if IS_UNROLLED
#define FOR_STEPS_OF(threads, begin, end, steps, rotation)                                           \
    const int times = 1;                                                                             \
    UNROLL for (int opening = (begin); opening < (end); opening += ROLL * (threads))                 \
        KEEP_ROLLED for (Lap lap = lap_at(opening, 0, threads, end); lap.done < lap.length;          \
                         rotation, lap.done++)                                                       \
            KEEP_ROLLED for (int first = opening + lap.done * (threads), step = max(first, 0);       \
                             step < min(first + (threads), steps); step++)
#else
#define FOR_STEPS_OF(threads, begin, end, steps, rotation)                                           \
    Lap lap = lap_at(begin, 0, threads, end);                                                        \
    KEEP_ROLLED for (int first = (begin), step = max(first, 0), times, done; step < (steps); step++, \
                     times = step < (steps) ? step == first + (threads) : lap.length - lap.done,     \
                     rotation, first = step - (step - (begin)) % (threads),                          \
                     done = (first - (begin)) / (threads) % ROLL,                                    \
                     lap = lap_at(first - done * (threads), done, threads, end))
#endif
// clang-format on

// The best pivot that one warp has found in a column.
typedef struct ALIGNED_TO(16) {
    Divisor divisor;
    magnitude_t magnitude;
    int position;
    scalar value;
} Candidate;

// A matrix's local memory, with only the parts that the task needs. `Geometry::workspace_bytes`
// must count each.
typedef struct ALIGNED_TO(16) {
    scalar a[A_PITCH * COL_CAPACITY] ALIGNED_TO(16);
#if RHS_CAPACITY
    scalar x[X_PITCH * X_TILE_COLS * THREAD_COLS] ALIGNED_TO(16);
#endif
#if FACTORS_LU
    scalar pivot_row[THREAD_COLS][PIVOT_ROW_PITCH] ALIGNED_TO(16);
    Candidate candidates[COLUMN_WARPS];
#endif
#if SUBSTITUTES || FACTORS_CHOLESKY
    Divisor divisors[STEP_CAPACITY] ALIGNED_TO(16);
#endif
#if HAS_REFLECTORS
    scalar taus[STEP_CAPACITY] ALIGNED_TO(16);
#if COLUMN_WARPS > 1
    scalar partial_sums[A_TILE_COLS + X_TILE_COLS][THREAD_COLS][COLUMN_WARPS] ALIGNED_TO(16);
#endif
#endif
#if HAS_PIVOTS
    int pivots[STEP_CAPACITY] ALIGNED_TO(16);
#endif
#if SHIFTS_COLUMNS
    int shifts[RHS_CAPACITY] ALIGNED_TO(16);
#endif
    int first_failure ALIGNED_TO(16);
} Workspace;

typedef char the_workspace_fits[sizeof(Workspace) <= WORKSPACE_BYTES ? 1 : -1];

// The distance between the workspaces of two matrices.
#define WORKSPACE_PITCH (WORKSPACE_BYTES / SCALAR_BYTES)

// A matrix in a workspace, which may be read transposed or backwards.
typedef struct {
    LOCAL scalar* origin;
    int down;
    int across;
    int rows;
    int cols;
} Window;

#define ENTRY(window, row, col) (window).origin[(row) * (window).down + (col) * (window).across]

FUNCTION Window window_on(LOCAL scalar* origin, int pitch, int rows, int cols) {
    const Window window = {origin, 1, pitch, rows, cols};
    return window;
}

FUNCTION Window transposed(Window w) {
    const Window window = {w.origin, w.across, w.down, w.cols, w.rows};
    return window;
}

// The window's first `rows` rows, in reverse order.
FUNCTION Window upside_down(Window w, int rows) {
    const Window window = {&ENTRY(w, rows - 1, 0), -w.down, w.across, rows, w.cols};
    return window;
}

// Reads an element. Rows past the end repeat the last, which spares their reads a condition.
FUNCTION scalar in_column(Window window, int row, int col) {
    return ENTRY(window, min(row, window.rows - 1), col);
}

FUNCTION void load_rows(scalar* tile, int tile_rows, int tile_cols, Window from) {
    FOR_TILE (j, 0, tile_cols)
        FOR_TILE (i, 0, tile_rows) {
            const bool exists = row_of(i) < from.rows && col_of(j) < from.cols;
            TILE(i, j) = exists ? ENTRY(from, row_of(i), col_of(j)) : ZERO;
        }
}

FUNCTION void load_tile(scalar* tile, int tile_cols, Window from) {
    load_rows(tile, TILE_ROWS, tile_cols, from);
}

FUNCTION void store_tile(const scalar* tile, int tile_cols, Window to) {
    FOR_TILE (j, 0, tile_cols)
        FOR_TILE (i, 0, TILE_ROWS) {
            if (row_of(i) < to.rows && col_of(j) < to.cols)
                ENTRY(to, row_of(i), col_of(j)) = TILE(i, j);
        }
}
