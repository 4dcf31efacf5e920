// Computes C = alpha * A * X + beta * C for small matrices: the BLAS's gemm, gemmt, trmm, symm and
// hemm. C may be X. Elements of 16 bits are summed in single precision.
//
// A and X are staged whole in local memory, and a matrix's threads sum C in their tiles, as
// layout.h says. The host has made the columns of C contiguous wherever it could, so the tiles go
// straight to global memory.
//
// Defines: those of layout.h; IS_TRIANGULAR, if only the lower triangle of A is stored;
// IS_MIRRORED, if that triangle stands for a symmetric or Hermitian matrix.

FUNCTION scalar element_of_a(Problem problem, Window a, int row, int col) {
    row = min(row, a.rows - 1);
#if IS_MIRRORED
    const scalar stored = ENTRY(a, max(row, col), min(row, col));
    if (problem.is_adjoint && row == col) return from_parts(real_part(stored), 0);
    return conjugate_if(problem.is_adjoint && row < col, stored);
#else
    return IS_TRIANGULAR && problem.has_unit_diagonal && row == col ? ONE : ENTRY(a, row, col);
#endif
}

FUNCTION void sum_products(scalar* tile, Problem problem, Window a, Window x) {
    FOR_TILE (n, 0, TILE_ROWS * X_TILE_COLS) tile[n] = ZERO;
    // conj(A) * X = conj(A * conj(X)), so only X and the sums are conjugated.
    const bool conjugates = problem.conjugates_a != problem.conjugates_x;
    UNROLL_A_LITTLE
    for (int k = 0; k < a.cols; k++) {
        scalar row[X_TILE_COLS];
        FOR_TILE (j, 0, X_TILE_COLS) row[j] = conjugate_if(conjugates, ENTRY(x, k, col_of(j)));
        FOR_TILE (i, 0, TILE_ROWS) {
            const scalar factor = element_of_a(problem, a, row_of(i), k);
            // Zeros in place of the other triangle would turn an infinity in X into NaNs.
            if (!IS_TRIANGULAR || IS_MIRRORED || row_of(i) >= k) {
                FOR_TILE (j, 0, X_TILE_COLS) TILE(i, j) = multiply_add(factor, row[j], TILE(i, j));
            }
        }
    }
}

FUNCTION bool is_written(Problem problem, Share share, int i, int j) {
    const index_t below = row_of(i) - col_of(j) - share.first_rhs;
    return row_of(i) < problem.rows && col_of(j) < share.rhs &&
           (below <= 0 || problem.writes_below) && (below >= 0 || problem.writes_above);
}

KERNEL multiply_on_chip(index_t first_group, Problem general_problem, scalar alpha,
                        GLOBAL element* a, Strides a_strides, GLOBAL element* x, Strides x_strides,
                        scalar beta, GLOBAL element* c, Strides c_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, memory, GROUP_MATRICES * WORKSPACE_PITCH);
    LOCAL Workspace* first = (LOCAL Workspace*)memory;
    const Problem problem = specialised(general_problem);
    const Share share = share_of(problem, GROUP);
    const Transfer a_transfer = transfer_of_a(problem, share, a, a_strides, first);
    const Transfer x_transfer = transfer_of_x(problem.cols, share, x, x_strides, first);
    stage_in(a_transfer);
    stage_in(x_transfer);
    await_staging();
    if (OWN_MATRIX >= share.matrices) return;

    scalar tile[TILE_ROWS * X_TILE_COLS];
    sum_products(tile, problem, own_window(a_transfer), own_window(x_transfer));
    FOR_TILE (n, 0, TILE_ROWS * X_TILE_COLS)
        tile[n] = scale(alpha, conjugate_if(problem.conjugates_a, tile[n]));

    c += matrix_start(c_strides, share.first_matrix + OWN_MATRIX) +
         at(c_strides, THREAD_ROW, share.first_rhs + THREAD_COL);
    // All loads come before all stores, since the compiler would not move one past the other.
    if (!is_zero(beta)) {
        FOR_TILE (j, 0, X_TILE_COLS)
            FOR_TILE (i, 0, TILE_ROWS) {
                const bool is_read = is_written(problem, share, i, j);
                const scalar old =
                    is_read ? widen(c[at(c_strides, i * THREAD_ROWS, j * THREAD_COLS)]) : ZERO;
                TILE(i, j) = add(TILE(i, j), scale(beta, old));
            }
    }
    FOR_TILE (j, 0, X_TILE_COLS)
        FOR_TILE (i, 0, TILE_ROWS) {
            if (problem.has_real_diagonal && row_of(i) == share.first_rhs + col_of(j))
                TILE(i, j) = from_parts(real_part(TILE(i, j)), 0);
            if (is_written(problem, share, i, j))
                c[at(c_strides, i * THREAD_ROWS, j * THREAD_COLS)] = narrow(TILE(i, j));
        }
}
