// Factors a tall panel of at most CAPACITY columns with partial pivoting, as LAPACK's getf2 does.
//
// One work-group takes a matrix, and its rows are dealt cyclically to the threads. The panel stays
// in global memory, so its height has no limit. For each column the threads find the pivot, swap it
// into place, and then each updates its own rows.
//
// Defines: CAPACITY.

// A value that is not finite wins, so that it becomes a pivot and is reported.
FUNCTION real pivot_size(scalar value) { return is_finite(value) ? magnitude(value) : INFINITY; }

// The panel starts at row and column `origin` of the whole matrix, from which pivots count.
// Without `searches`, each pivot is the element on the diagonal.
KERNEL factor_lu_panel(index_t first_group, index_t rows, int cols, int searches, GLOBAL scalar* a,
                       Strides strides, int origin, GLOBAL int* pivots, index_t pivot_stride,
                       GLOBAL int* statuses) {
    LOCAL_ARRAY(real, sizes, THREADS);
    LOCAL_ARRAY(int, candidates, THREADS);
    LOCAL_ARRAY(scalar, pivot_row, CAPACITY);
    a += matrix_start(strides, GROUP);
    pivots += GROUP * pivot_stride + origin;

    KEEP_ROLLED
    for (int step = 0; step < cols; step++) {
        real best_size = -1;
        int best_row = step;
        for (index_t row = step + THREAD; row < (searches ? rows : step + 1); row += THREADS) {
            const real size = pivot_size(a[at(strides, row, step)]);
            if (size > best_size) best_size = size, best_row = (int)row;
        }
        sizes[THREAD] = best_size;
        candidates[THREAD] = best_row;
        FULL_BARRIER();
        KEEP_ROLLED
        for (int half_count = THREADS / 2; half_count > 0; half_count /= 2) {
            if (THREAD < half_count) {
                const real own = sizes[THREAD], other = sizes[THREAD + half_count];
                const int other_row = candidates[THREAD + half_count];
                if (other > own || (other == own && other_row < candidates[THREAD]))
                    sizes[THREAD] = other, candidates[THREAD] = other_row;
            }
            LOCAL_BARRIER();
        }

        const int winner = candidates[0];
        for (int col = THREAD; col < cols; col += THREADS) {
            const scalar of_winner = a[at(strides, winner, col)],
                         of_step = a[at(strides, step, col)];
            a[at(strides, winner, col)] = of_step;
            a[at(strides, step, col)] = pivot_row[col] = of_winner;
        }
        FULL_BARRIER();

        const scalar pivot = pivot_row[step];
        if (THREAD == 0) {
            pivots[step] = origin + winner;
            if (is_zero(pivot) || !is_finite(pivot))
                report_failure(statuses + GROUP, origin + step, is_finite(pivot));
        }
        for (index_t row = step + 1 + THREAD; row < rows; row += THREADS) {
            // All loads come before all stores, since the compiler would not move one past the
            // other.
            scalar values[CAPACITY], factor = a[at(strides, row, step)];
            UNROLL_ON_GPU
            for (int col = 1; col < CAPACITY; col++)
                if (col > step && col < cols) values[col] = a[at(strides, row, col)];
            // Under a zero pivot the whole column is zero, and stays so.
            if (!is_zero(pivot)) factor = divide(factor, pivot);
            a[at(strides, row, step)] = factor;
            UNROLL_ON_GPU
            for (int col = 1; col < CAPACITY; col++)
                if (col > step && col < cols)
                    a[at(strides, row, col)] =
                        multiply_subtract(factor, pivot_row[col], values[col]);
        }
        FULL_BARRIER();
    }
}
