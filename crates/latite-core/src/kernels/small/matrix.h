// One matrix of a batch in global memory, and its rows under LU's interchanges.

// A table of rows has 16 bits for each.
#define MAX_ROWS 32767

// The host has checked that its offsets fit in 32 bits, which makes an address one instruction.
typedef struct {
    GLOBAL scalar* start;
    int down;
    int across;
    int rows;
} Matrix;

FUNCTION GLOBAL scalar* entry_of(Matrix a, int row, int col) {
    return a.start + (row * a.down + col * a.across);
}

FUNCTION bool is_by_rows(Matrix a) { return abs(a.across) < abs(a.down); }

FUNCTION Matrix matrix_of(GLOBAL scalar* buffer, Strides strides, index_t matrix, int rows) {
    const Matrix whole = {buffer + matrix_start(strides, matrix), (int)strides.row,
                          (int)strides.col, rows};
    return whole;
}

// The block from (top, left), with so many rows.
FUNCTION Matrix corner_of(Matrix a, int top, int left, int rows) {
    const Matrix corner = {entry_of(a, top, left), a.down, a.across, rows};
    return corner;
}

FUNCTION Matrix transposed(Matrix a, int cols) {
    const Matrix transpose = {a.start, a.across, a.down, cols};
    return transpose;
}

// Where the interchanges take a row, or with `is_undone` which row they bring to it.
FUNCTION int interchanged(int row, LOCAL const short* pivots, int rows, bool is_undone) {
    UNROLL_ON_GPU_BY(4)
    for (int n = 0; n < rows; n++) {
        const int step = is_undone ? rows - 1 - n : n, pivot = pivots[step];
        row = row == step ? pivot : row == pivot ? step : row;
    }
    return row;
}
