// Factors a Hermitian block of order at most CAPACITY as L * L^H, in its lower triangle, as
// LAPACK's potf2 does.
//
// One work-group takes a matrix and holds it in local memory. For each column, its threads first
// scale the column, a row each, and then update the elements to its right, an element each. After a
// failure it carries on, and the NaNs stay within that matrix.
//
// Defines: CAPACITY.

#define A(row, col) block[(col) * (CAPACITY + 1) + (row)]

// The block starts at row and column `origin` of the whole matrix.
KERNEL factor_cholesky_panel(index_t first_group, int order, GLOBAL scalar* a, Strides strides,
                             int origin, GLOBAL int* statuses) {
    LOCAL_ARRAY(scalar, block, CAPACITY * (CAPACITY + 1));
    LOCAL_ARRAY(real, roots, CAPACITY);
    a += matrix_start(strides, GROUP);

    for (int n = THREAD; n < CAPACITY * CAPACITY; n += THREADS) {
        const Position position = nth_position(n, CAPACITY, CAPACITY, strides);
        if (position.row < order && position.row >= position.col)
            A(position.row, position.col) = a[at(strides, position.row, position.col)];
    }
    FULL_BARRIER();

    KEEP_ROLLED
    for (int step = 0; step < order; step++) {
        const real pivot = real_part(A(step, step)), root = sqrt(pivot);
        if (THREAD == 0) {
            roots[step] = root;
            if (!(pivot > 0 && isfinite(pivot)))
                report_failure(statuses + GROUP, origin + step, isfinite(pivot));
        }
        for (int row = step + 1 + THREAD; row < order; row += THREADS)
            A(row, step) = divide_by_real(A(row, step), root);
        LOCAL_BARRIER();

        for (int n = (step + 1) * CAPACITY + THREAD; n < order * CAPACITY; n += THREADS) {
            const int row = n % CAPACITY, col = n / CAPACITY;
            if (row >= col && row < order)
                A(row, col) =
                    multiply_subtract(A(row, step), conjugate_if(true, A(col, step)), A(row, col));
        }
        LOCAL_BARRIER();
    }

    for (int n = THREAD; n < CAPACITY * CAPACITY; n += THREADS) {
        const Position position = nth_position(n, CAPACITY, CAPACITY, strides);
        if (position.row < order && position.row >= position.col)
            a[at(strides, position.row, position.col)] = position.row == position.col
                                                             ? from_parts(roots[position.row], 0)
                                                             : A(position.row, position.col);
    }
}
