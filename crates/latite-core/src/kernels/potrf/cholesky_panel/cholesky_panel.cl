// Factors a Hermitian block of order at most CAPACITY as L * L^H, in its lower triangle.
//
// One work-group takes a matrix and holds it in local memory. For each column, its threads first
// scale the column, a row each, and then update the cells to its right, a cell each. After a
// failure it carries on, and the NaNs stay within that matrix.

#define A(row, col) block[(col) * (CAPACITY + 1) + (row)]

// The block starts at row and column `origin` of the whole matrix.
KERNEL factor_cholesky_panel(index_t first_group, int order, GLOBAL scalar* a, Strides strides,
                             int origin, GLOBAL int* statuses) {
    LOCAL_ARRAY(scalar, block, CAPACITY * (CAPACITY + 1));
    LOCAL_ARRAY(real, roots, CAPACITY);
    a += matrix_start(strides, GROUP);

    for (int n = THREAD; n < CAPACITY * CAPACITY; n += THREADS) {
        const Cell cell = nth_cell(n, CAPACITY, CAPACITY, strides);
        if (cell.row < order && cell.row >= cell.col)
            A(cell.row, cell.col) = a[at(strides, cell.row, cell.col)];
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
        const Cell cell = nth_cell(n, CAPACITY, CAPACITY, strides);
        if (cell.row < order && cell.row >= cell.col)
            a[at(strides, cell.row, cell.col)] =
                cell.row == cell.col ? from_parts(roots[cell.row], 0) : A(cell.row, cell.col);
    }
}
