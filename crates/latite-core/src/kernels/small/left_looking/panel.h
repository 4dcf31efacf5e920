// A panel of WIDTH columns, of a matrix's whole height, that a work-group holds in local memory.
//
// It is stored by rows. A row stays where it was loaded, which is its home, however the rows are
// interchanged.
//
// Defines, which `Geometry` computes:
//
// WIDTH, PITCH     The columns of a panel, and the distance between its rows.
// DEPTH            The earlier columns that one update takes.
// PANEL_ELEMENTS   The local memory of the panel and what follows it, unless the launch gives that.

// The rows of a strip, which one warp updates.
#define SIDE 16
#define WARPS (THREADS / MMA_LANES)
#define OWN_WARP (THREAD / MMA_LANES)
#define OWN_LANE (THREAD % MMA_LANES)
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

// If they are not listed, each row is at home.
FUNCTION Homes listed_if(bool is_listed, LOCAL const short* table) {
    const Homes homes = {is_listed, table, 0, 1};
    return homes;
}

FUNCTION Homes listed(LOCAL const short* table) { return listed_if(true, table); }

FUNCTION int home_of(Homes homes, int row) {
    return homes.is_listed ? homes.table[row] : homes.first + homes.step * row;
}

// The elements of a block that are moved: those of its first `cols` columns, in the rows from
// `top`, whose row - col is at least `min_below`.
typedef struct {
    int top;
    int cols;
    int min_below;
} Part;

FUNCTION Part part_from(int top, int cols, int min_below) {
    const Part part = {top, cols, min_below};
    return part;
}

#define WHOLE_ROWS (-WIDTH)
// The elements that a thread moves at a time.
#define RUN 8

// A thread takes some columns of a row, and the lanes take adjacent rows.
FUNCTION void move_by_columns(bool inwards, LOCAL scalar* block, int capacity, Homes homes,
                              Matrix a, Part part) {
    const unsigned runs = capacity / RUN;
    KEEP_ROLLED
    for (unsigned n = OWN_WARP; part.top + (int)(n / runs * MMA_LANES) < a.rows; n += WARPS) {
        const int row = part.top + n / runs * MMA_LANES + OWN_LANE, first = n % runs * RUN;
        if (row >= a.rows) continue;
        const int length = min(part.cols, row - part.min_below + 1) - first;
        LOCAL scalar* const copy = &IN(block, home_of(homes, row), first);
        GLOBAL scalar* stored = entry_of(a, row, first);
        PIN(stored);
        scalar values[RUN];
        UNROLL_ON_GPU
        for (int col = 0; col < RUN && !inwards; col++) values[col] = copy[col];
        UNROLL_ON_GPU
        for (int col = 0; col < RUN; col++) {
            if (inwards && col < length) copy_async(copy + col, stored + col * a.across, 1, 1);
            if (!inwards && col < length) stored[col * a.across] = values[col];
        }
    }
}

// A thread takes some rows of a column, and the lanes take adjacent columns.
FUNCTION void move_by_rows(bool inwards, LOCAL scalar* block, int capacity, Homes homes, Matrix a,
                           Part part) {
    KEEP_ROLLED
    for (unsigned n = THREAD; part.top + (int)(n / capacity * RUN) < a.rows; n += THREADS) {
        const int top = part.top + n / capacity * RUN, col = n % capacity;
        if (col >= part.cols) continue;
        GLOBAL scalar* stored = entry_of(a, top, col);
        PIN(stored);
        UNROLL_ON_GPU
        for (int i = 0; i < RUN; i++) {
            LOCAL scalar* const copy = &IN(block, home_of(homes, min(top + i, a.rows - 1)), col);
            const bool exists = top + i < a.rows && top + i - col >= part.min_below;
            if (inwards && exists) copy_async(copy, stored + i * a.down, 1, 1);
            if (!inwards && exists) stored[i * a.down] = *copy;
        }
    }
}

// One of the two ways gets no rows, since PoCL 5 aborts on a branch between them.
FUNCTION void move_block(bool inwards, LOCAL scalar* block, int capacity, Homes homes, Matrix a,
                         Part part) {
    const bool by_rows = is_by_rows(a);
    move_by_rows(inwards, block, capacity, homes, corner_of(a, 0, 0, by_rows ? a.rows : 0), part);
    move_by_columns(inwards, block, capacity, homes, corner_of(a, 0, 0, by_rows ? 0 : a.rows),
                    part);
}

// Starts to load a block of at most `capacity` columns. The rest of local memory stays as it is,
// and no step lets it reach a result.
FUNCTION void load_block(LOCAL scalar* block, int capacity, Homes homes, Matrix a, Part part) {
    move_block(true, block, capacity, homes, a, part);
    commit_copies();
}

FUNCTION void await_loads(void) {
    AWAIT_COPIES(0);
    LOCAL_BARRIER();
}

FUNCTION void store_panel(LOCAL scalar* panel, Homes homes, Matrix a, Part part) {
    move_block(false, panel, WIDTH, homes, a, part);
}
