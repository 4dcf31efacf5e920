// Builds a matrix by regions. Below, on and above its diagonal it keeps its values, or takes those
// of a source, or zeros or ones. What it takes from the source may be weighted, cell by cell.
//
// The threads take the cells of the whole batch in turn, CELLS each, down the target's columns. So
// tiny matrices waste none.

enum { KEEP, COPY, SET_ZERO, SET_ONE };

typedef struct {
    index_t rows;
    index_t cols;
    index_t count;
    int below;
    int diagonal;
    int above;
    int conjugates;
    int is_weighted;
    int conjugates_weights;
} Problem;

KERNEL assemble(index_t first_group, Problem problem, GLOBAL const scalar* from,
                Strides from_strides, GLOBAL const scalar* weights, Strides weight_strides,
                GLOBAL scalar* to, Strides to_strides) {
    scalar values[CELLS];
    index_t targets[CELLS];
    UNROLL_ON_GPU
    for (int turn = 0; turn < CELLS; turn++) {
        const index_t number = (GROUP * CELLS + turn) * THREADS + THREAD;
        const index_t line = number / problem.rows, row = number - line * problem.rows;
        const index_t matrix = line / problem.cols, col = line - matrix * problem.cols;
        int action = row > col ? problem.below : row < col ? problem.above : problem.diagonal;
        if (matrix >= problem.count) action = KEEP;

        scalar value = from_parts(action == SET_ONE, 0);
        if (action == COPY) {
            value = from[matrix_start(from_strides, matrix) + at(from_strides, row, col)];
            value = conjugate_if(problem.conjugates, value);
            if (problem.is_weighted) {
                const index_t cell =
                    matrix_start(weight_strides, matrix) + at(weight_strides, row, col);
                value = multiply(conjugate_if(problem.conjugates_weights, weights[cell]), value);
            }
        }
        values[turn] = value;
        targets[turn] =
            action == KEEP ? -1 : matrix_start(to_strides, matrix) + at(to_strides, row, col);
    }
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int turn = 0; turn < CELLS; turn++)
        if (targets[turn] >= 0) to[targets[turn]] = values[turn];
}
