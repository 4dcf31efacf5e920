// A panel of WIDTH columns, of a matrix's whole height, that a work-group holds in local memory.
//
// It is stored by rows. A row stays where it was loaded, which is its home, however the rows are
// interchanged.
//
// Defines, which `Geometry` computes:
//
// WIDTH, PITCH     The columns of a panel, and the distance between its rows.
// DEPTH            The earlier columns that one update takes.
// PANEL_ELEMENTS   The local memory of the panel, and of any tables of homes that follow it.

// The rows of a strip, which one warp updates.
#define SIDE 16
// A table of homes has 16 bits for each.
#define MAX_ROWS 32767
#define WARPS (THREADS / MMA_LANES)
#define OWN_WARP (THREAD / MMA_LANES)
#define IN(block, row, col) (block)[(row)*PITCH + (col)]

FUNCTION int in_whole_strips(int rows) { return (rows + SIDE - 1) / SIDE * SIDE; }

// The homes of the rows, in one order of the matrix: from a table, or else evenly spaced.
typedef struct {
    bool is_listed;
    LOCAL const short* table;
    int first;
    int step;
} Homes;

FUNCTION Homes spaced(int first, int step) {
    const Homes homes = {false, 0, first, step};
    return homes;
}

FUNCTION Homes listed(LOCAL const short* table) {
    const Homes homes = {true, table, 0, 0};
    return homes;
}

FUNCTION int home_of(Homes homes, int row) {
    return homes.is_listed ? homes.table[row] : homes.first + homes.step * row;
}

// A matrix in global memory.
typedef struct {
    GLOBAL scalar* start;
    Strides strides;
    int rows;
} Matrix;

FUNCTION Matrix matrix_of(GLOBAL scalar* buffer, Strides strides, index_t matrix, int rows) {
    const Matrix whole = {buffer + matrix_start(strides, matrix), strides, rows};
    return whole;
}

// The block from (top, left), with so many rows.
FUNCTION Matrix corner_of(Matrix a, int top, int left, int rows) {
    const Matrix corner = {a.start + at(a.strides, top, left), a.strides, rows};
    return corner;
}

FUNCTION Matrix transposed(Matrix a, int cols) {
    const Matrix transpose = {a.start, {0, a.strides.col, a.strides.row, 0}, cols};
    return transpose;
}

// The elements of a block that exist: those of its first `cols` columns, in the rows from `top`,
// whose row - col is within the bounds.
typedef struct {
    int top;
    int cols;
    int min_below;
    int max_below;
} Part;

FUNCTION Part part_from(int top, int cols, int min_below) {
    const Part part = {top, cols, min_below, MAX_ROWS};
    return part;
}

#define WHOLE_ROWS (-WIDTH)

// Moves a block of at most `capacity` columns between global and local memory. Local memory gets
// zeros for what does not exist, down to `end_row`.
//
// A warp takes 8 elements in the order of memory, from each of 4 lines. That uses whole sectors,
// and no two lanes meet in a bank.
FUNCTION void move_block(bool inwards, LOCAL scalar* block, int capacity, Homes homes, Matrix a,
                         Part part, int end_row) {
    const int along = THREAD % 4 + THREAD % MMA_LANES / 16 * 4, line = THREAD % 16 / 4;
    const bool by_rows = nth_position(1, 2, 2, a.strides).col == 1;
    KEEP_ROLLED
    for (int n = OWN_WARP; part.top + n / 2 * 8 < end_row; n += WARPS) {
        const int across = n % 2 * 4 + line;
        const int row = part.top + n / 2 * 8 + (by_rows ? across : along);
        const int first_col = by_rows ? along : across;
        if (row >= end_row) continue;
        const int first = max(0, row - part.max_below) - first_col;
        const int end = row < a.rows ? min(part.cols, row - part.min_below + 1) - first_col : 0;
        LOCAL scalar* const copy = &IN(block, home_of(homes, row), first_col);
        GLOBAL scalar* stored = a.start + at(a.strides, row, first_col);
        UNROLL_ON_GPU
        for (int col = 0; col < capacity; col += 8) {
            const bool exists = col >= first && col < end;
            PIN(stored);
            if (inwards) copy_async(copy + col, exists ? stored : a.start, 1, exists);
            if (!inwards && exists) *stored = copy[col];
            stored += 8 * a.strides.col;
        }
    }
}

FUNCTION void load_panel(LOCAL scalar* panel, Homes homes, Matrix a, Part part) {
    move_block(true, panel, WIDTH, homes, a, part, a.rows);
}

FUNCTION void store_panel(LOCAL scalar* panel, Homes homes, Matrix a, Part part) {
    move_block(false, panel, WIDTH, homes, a, part, a.rows);
}

FUNCTION void await_loads(void) {
    commit_copies();
    AWAIT_COPIES(0);
    LOCAL_BARRIER();
}
