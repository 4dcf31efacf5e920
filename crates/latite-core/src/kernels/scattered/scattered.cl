// Copies matrices of one layout that are not evenly spaced into a dense batch, or back.
//
// A thread takes CELLS neighbouring columns of one row, and neighbouring threads go down them.

#define MAX_AXES 6

typedef struct {
    index_t extent;
    index_t stride;
} Axis;

typedef struct {
    index_t rows;
    index_t cols;
    index_t count;
    index_t first_matrix;
    index_t dense_offset;
    index_t least_below; // the range of row - col that is moved
    index_t most_below;
    index_t is_outwards;
    index_t axis_count;  // 0 if `stored` is a table of addresses
    Axis axes[MAX_AXES]; // the fastest first
} Problem;

KERNEL scattered(index_t first_group, Problem problem, GLOBAL element* stored, Strides strides,
                 GLOBAL element* dense) {
    const index_t number = GROUP * THREADS + THREAD, strips = (problem.cols + CELLS - 1) / CELLS;
    const index_t line = number / problem.rows, row = number - line * problem.rows;
    const index_t matrix = line / strips, first_col = (line - matrix * strips) * CELLS;
    if (matrix >= problem.count) return;

    index_t rest = problem.first_matrix + matrix;
#if HAS_ADDRESSES
    if (problem.axis_count == 0) stored = ((element* const*)stored)[rest];
#endif
    UNROLL
    for (int axis = 0; axis < MAX_AXES; axis++) {
        if (axis < problem.axis_count) {
            stored += rest % problem.axes[axis].extent * problem.axes[axis].stride;
            rest /= problem.axes[axis].extent;
        }
    }
    stored += strides.offset + at(strides, row, first_col);
    dense += problem.dense_offset + (matrix * problem.cols + first_col) * problem.rows + row;

    element values[CELLS];
    bool is_moved[CELLS];
    UNROLL_ON_GPU
    for (int j = 0; j < CELLS; j++) {
        const index_t col = first_col + j, below = row - col;
        is_moved[j] =
            col < problem.cols && below >= problem.least_below && below <= problem.most_below;
        if (is_moved[j])
            values[j] = problem.is_outwards ? dense[j * problem.rows] : stored[j * strides.col];
    }
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int j = 0; j < CELLS; j++) {
        if (is_moved[j] && problem.is_outwards) stored[j * strides.col] = values[j];
        if (is_moved[j] && !problem.is_outwards) dense[j * problem.rows] = values[j];
    }
}
