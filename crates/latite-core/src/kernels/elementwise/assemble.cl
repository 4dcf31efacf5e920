// Builds a matrix by regions, like LAPACK's laset and lacpy together. Below, on and above its
// diagonal it keeps its values, or takes those of a source, or zeros or ones. What it takes from
// the source may be weighted, element by element.
//
// The threads take the elements of the whole batch cyclically, ELEMENTS each, down the target's
// columns. So tiny matrices leave no thread idle.
//
// Defines: ELEMENTS.

KERNEL assemble(index_t first_group, Problem problem, GLOBAL const scalar* from,
                Strides from_strides, GLOBAL const scalar* weights, Strides weight_strides,
                GLOBAL scalar* to, Strides to_strides) {
    scalar values[ELEMENTS];
    index_t targets[ELEMENTS];
    UNROLL_ON_GPU
    for (int n = 0; n < ELEMENTS; n++) {
        const index_t number = (GROUP * ELEMENTS + n) * THREADS + THREAD;
        const index_t batch_col = number / problem.rows, row = number - batch_col * problem.rows;
        const index_t matrix = batch_col / problem.cols, col = batch_col - matrix * problem.cols;
        Fill action = row > col ? problem.below : row < col ? problem.above : problem.diagonal;
        if (matrix >= problem.count) action = Fill_Keep;

        scalar value = from_parts(action == Fill_One, 0);
        if (action == Fill_Copy) {
            value = from[matrix_start(from_strides, matrix) + at(from_strides, row, col)];
            value = conjugate_if(problem.conjugates, value);
            if (problem.is_weighted) {
                const index_t place =
                    matrix_start(weight_strides, matrix) + at(weight_strides, row, col);
                value = multiply(conjugate_if(problem.conjugates_weights, weights[place]), value);
            }
        }
        values[n] = value;
        targets[n] =
            action == Fill_Keep ? -1 : matrix_start(to_strides, matrix) + at(to_strides, row, col);
    }
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int n = 0; n < ELEMENTS; n++)
        if (targets[n] >= 0) to[targets[n]] = values[n];
}
