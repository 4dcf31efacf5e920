// Solves L * X = B in place by forward substitution, as the BLAS's trsm does, for L of order at
// most CAPACITY.
//
// A work-group holds L and COLUMNS columns of X in local memory. Each column has COLUMN_THREADS
// threads, to which its rows are dealt cyclically. The thread that gives a row its last update also
// divides it, so that each step needs one barrier.
//
// Defines: CAPACITY, COLUMNS.

#define COLUMN_THREADS (THREADS / COLUMNS)
#define L(row, col) triangle[(col) * (CAPACITY + 1) + (row)]
#define X(row, col) unknowns[(row) * (COLUMNS + 1) + (col)]

KERNEL substitute(index_t first_group, int order, index_t cols, int conjugates_l,
                  int has_unit_diagonal, GLOBAL const element* l, Strides l_strides,
                  GLOBAL element* x, Strides x_strides) {
    LOCAL_ARRAY(scalar, triangle, CAPACITY * (CAPACITY + 1));
    LOCAL_ARRAY(scalar, unknowns, CAPACITY * (COLUMNS + 1));
    const index_t across = (cols + COLUMNS - 1) / COLUMNS;
    const index_t matrix = GROUP / across, first_col = GROUP % across * COLUMNS;
    const int width = clipped(cols - first_col, COLUMNS);
    l += matrix_start(l_strides, matrix);
    x += matrix_start(x_strides, matrix) + at(x_strides, 0, first_col);

    for (int n = THREAD; n < CAPACITY * CAPACITY; n += THREADS) {
        const Position position = nth_position(n, CAPACITY, CAPACITY, l_strides);
        if (position.row < order && position.row >= position.col + has_unit_diagonal)
            L(position.row, position.col) =
                conjugate_if(conjugates_l, widen(l[at(l_strides, position.row, position.col)]));
    }
    for (int n = THREAD; n < CAPACITY * COLUMNS; n += THREADS) {
        const Position position = nth_position(n, CAPACITY, COLUMNS, x_strides);
        if (position.row < order && position.col < width)
            X(position.row, position.col) = widen(x[at(x_strides, position.row, position.col)]);
    }
    FULL_BARRIER();

    const int col = THREAD % COLUMNS, own_row = THREAD / COLUMNS;
    KEEP_ROLLED
    for (int step = 0; step < order; step++) {
        // Row step - 1 is final. Eliminating it from the rows below makes row `step` final.
        for (int row = step + own_row; row < order && col < width; row += COLUMN_THREADS) {
            scalar value = X(row, col);
            if (step > 0) value = multiply_subtract(L(row, step - 1), X(step - 1, col), value);
            if (row == step && !has_unit_diagonal) value = divide(value, L(row, row));
            X(row, col) = value;
        }
        LOCAL_BARRIER();
    }

    for (int n = THREAD; n < CAPACITY * COLUMNS; n += THREADS) {
        const Position position = nth_position(n, CAPACITY, COLUMNS, x_strides);
        if (position.row < order && position.col < width)
            x[at(x_strides, position.row, position.col)] = narrow(X(position.row, position.col));
    }
}
