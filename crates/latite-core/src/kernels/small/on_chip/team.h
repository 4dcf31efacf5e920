// How the threads of a work-group hold small matrices in their registers.
//
// Each matrix has a team of LANE_ROWS x LANE_COLS threads. Rows and columns are dealt out to them
// in turn, so every thread keeps its share of the work as a factorization shrinks. A thread's
// elements are its tile. A register cannot be indexed at run time, so the loops over a tile are
// unrolled, and teams exchange rows and columns through their workspace in local memory.

#define UNROLL_A_LITTLE UNROLL_ON_GPU_BY(8)

#define TEAM (LANE_ROWS * LANE_COLS)
#define TEAMS (THREADS / TEAM)
// Unsigned, so that the compiler knows each range and drops the conditions that cannot fail.
#define THREAD_DIGIT(unit, base) ((int)((unsigned)THREAD / (unit) % (base)))
#define OWN_TEAM THREAD_DIGIT(TEAM, TEAMS)
#define LANE THREAD_DIGIT(1, TEAM)
#define LANE_ROW THREAD_DIGIT(1, LANE_ROWS)
#define LANE_COL THREAD_DIGIT(LANE_ROWS, LANE_COLS)
#define TEAM_BARRIER() BARRIER_AMONG(TEAM)

// The lanes down a column are LINKS runs of LINKED, each within a warp.
#define LINKED SMALLER(LANE_ROWS, WARP)
#define LINKS (LANE_ROWS / LINKED)
#define COLS_IN_WARP (WARP / LINKED)

#define STEP_CAPACITY SMALLER(ROW_CAPACITY, COL_CAPACITY)
#define TILE_ROWS ((ROW_CAPACITY + LANE_ROWS - 1) / LANE_ROWS)
#define A_TILE_COLS ((COL_CAPACITY + LANE_COLS - 1) / LANE_COLS)
#define X_TILE_COLS ((RHS_CAPACITY + LANE_COLS - 1) / LANE_COLS)
// The inverse of P^T * L * U is U^-1 * L^-1, with its columns in other places.
#define SHIFTS_COLUMNS (INVERTS && HAS_PIVOTS)
#define TILE(i, j) tile[(j)*TILE_ROWS + (i)]

// Has a value computed here. The compiler would rather keep its inputs until it is used.
FUNCTION scalar settled(scalar value) {
    real re = real_part(value), im = imaginary_part(value);
    COMPUTE_NOW(re);
    if (IS_COMPLEX) COMPUTE_NOW(im);
    return from_parts(re, im);
}

FUNCTION int row_of(int i) { return i * LANE_ROWS + LANE_ROW; }
FUNCTION int col_of(int j) { return j * LANE_COLS + LANE_COL; }

// Loops from `first` over a tile's rows or columns. The bounds are constants once all is unrolled.
#define FOR_TILE(index, first, end)                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int index = 0; index < (end); index++)                                                    \
        if (index >= (first))

// Counts `step` from `begin` to `steps`, which is at most `end`, in runs of `lanes` that start at
// `first`. Within a run the step's row or column has one place in the tiles, so only the loop over
// runs is unrolled. A negative `begin` shortens the first run.
// clang-format off
#if IS_UNROLLED
#define FOR_STEPS_OF(lanes, begin, end, steps)                                                     \
    UNROLL for (int first = (begin); first < (end); first += (lanes))                              \
        KEEP_ROLLED for (int step = max(first, 0); step < min(first + (lanes), steps); step++)
#else
#define FOR_STEPS_OF(lanes, begin, end, steps)                                                     \
    KEEP_ROLLED for (int first = (begin), step = max(first, 0); step < (steps);                    \
                     step++, first = step - (step - (begin)) % (lanes))
#endif
#define FOR_EACH_STEP(lanes, steps) FOR_STEPS_OF(lanes, 0, STEP_CAPACITY, steps)
// clang-format on

#if IS_DOUBLE
typedef index_t merit_t;
#else
typedef int merit_t;
#endif

// The best pivot that a run of linked lanes has.
typedef struct ALIGNED_TO(16) {
    Divisor divisor;
    merit_t merit;
    int place;
    scalar value;
} Candidate;

// Those parts that the task needs. `Geometry::workspace_bytes` must count each.
typedef struct ALIGNED_TO(16) {
    scalar a[A_PITCH * COL_CAPACITY] ALIGNED_TO(16);
#if RHS_CAPACITY
    scalar x[X_PITCH * X_TILE_COLS * LANE_COLS] ALIGNED_TO(16);
#endif
#if FACTORS_LU
    scalar pivot_row[LANE_COLS][PIVOT_ROW_PITCH] ALIGNED_TO(16);
    Candidate candidates[LINKS];
#endif
#if SUBSTITUTES || FACTORS_CHOLESKY
    Divisor divisors[STEP_CAPACITY] ALIGNED_TO(16);
#endif
#if HAS_REFLECTORS
    scalar taus[STEP_CAPACITY] ALIGNED_TO(16);
#if LINKS > 1
    scalar partial_sums[A_TILE_COLS + X_TILE_COLS][LANE_COLS][LINKS] ALIGNED_TO(16);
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

// The distance between the workspaces of two teams.
#define TEAM_PITCH (WORKSPACE_BYTES / SCALAR_BYTES)

// A matrix in a workspace, which may be read transposed or backwards.
typedef struct {
    LOCAL scalar* origin;
    int down;
    int across;
    int rows;
    int cols;
} Window;

#define CELL(window, row, col) (window).origin[(row) * (window).down + (col) * (window).across]

FUNCTION Window window_on(LOCAL scalar* origin, int pitch, int rows, int cols) {
    const Window window = {origin, 1, pitch, rows, cols};
    return window;
}

FUNCTION Window transposed(Window w) {
    const Window window = {w.origin, w.across, w.down, w.cols, w.rows};
    return window;
}

// Its first `rows` rows, last first.
FUNCTION Window upside_down(Window w, int rows) {
    const Window window = {&CELL(w, rows - 1, 0), -w.down, w.across, rows, w.cols};
    return window;
}

// A tile's rows past the end repeat the last, which spares their reads a condition.
FUNCTION scalar in_column(Window window, int row, int col) {
    return CELL(window, min(row, window.rows - 1), col);
}

FUNCTION void load_rows(scalar* tile, int tile_rows, int tile_cols, Window from) {
    FOR_TILE (j, 0, tile_cols)
        FOR_TILE (i, 0, tile_rows) {
            const bool exists = row_of(i) < from.rows && col_of(j) < from.cols;
            TILE(i, j) = exists ? CELL(from, row_of(i), col_of(j)) : ZERO;
        }
}

FUNCTION void load_tile(scalar* tile, int tile_cols, Window from) {
    load_rows(tile, TILE_ROWS, tile_cols, from);
}

FUNCTION void store_tile(const scalar* tile, int tile_cols, Window to) {
    FOR_TILE (j, 0, tile_cols)
        FOR_TILE (i, 0, TILE_ROWS) {
            if (row_of(i) < to.rows && col_of(j) < to.cols)
                CELL(to, row_of(i), col_of(j)) = TILE(i, j);
        }
}
