// Factors small matrices, solves with their factors, or does both, moving each matrix only once. By
// its defines it is LAPACK's getrf, getrs, gesv, getri, potrf, potrs, posv, potri, geqrf, ormqr,
// gels or trtri, or the BLAS's trsm.
//
// A work-group stages its matrices in local memory. Each matrix's threads then work on their own,
// as layout.h says. A solve finds the factors in the same place, whether they were loaded or have
// just been computed.
//
// Defines: those of layout.h and lu.h, and these switches:
//
// FACTORS_LU, _CHOLESKY, _QR  The factorization that is computed, if any.
// SEARCHES_FOR_PIVOTS         LU interchanges rows.
// HAS_PIVOTS                  The factors that are computed or used are LU's.
// IS_POSITIVE_DEFINITE        They are Cholesky's.
// HAS_REFLECTORS              They are QR's.
// SUBSTITUTES                 There is a triangular solve.
// IS_TRIANGULAR               Only the lower triangle of A is stored.
// INVERTS                     X starts as the identity, and is not read.
// OVERWRITES_TRIANGLE         Only the lower triangle of X is stored.
// CAN_BYPASS                  LU may move its tiles straight to and from global memory.

#define FACTORS (FACTORS_LU || FACTORS_CHOLESKY || FACTORS_QR)
#define IS_FUSED (FACTORS && RHS_CAPACITY)

#if FACTORS
FUNCTION void find_first_failure(Window a, LOCAL Workspace* work) {
    for (int step = THREAD_IN_MATRIX; step < min(a.rows, a.cols); step += MATRIX_THREADS) {
        if (!is_usable_pivot(ENTRY(a, step, step), FACTORS_CHOLESKY))
            LOWER_TO(&work->first_failure, step);
    }
}

FUNCTION void report_status(Problem problem, Window a, int failure, GLOBAL int* status) {
    start_status(status, problem.origin);
    if (failure < STEP_CAPACITY)
        report_failure(status, problem.origin + failure, is_finite(ENTRY(a, failure, failure)));
}
#endif

#if RHS_CAPACITY
FUNCTION void solve(Problem problem, Share share, scalar alpha, Window a, Window x,
                    LOCAL Workspace* work) {
    const bool conjugates = problem.conjugates_a;
#if SUBSTITUTES && !HAS_REFLECTORS
    const bool is_scaled = !HAS_PIVOTS && !IS_POSITIVE_DEFINITE;
    const Start start = {INVERTS, (int)share.first_rhs, is_scaled ? alpha : ONE};
#endif
#if SHIFTS_COLUMNS
    find_shifts(x, start.first_col, work);
    substitute(a, conjugates, true, start, x, work);
    substitute_backwards(a, conjugates, false, x, work);
#elif HAS_PIVOTS
    const bool is_adjoint = !FACTORS && problem.is_adjoint;
    // The host has transposed the factors for an adjoint solve, so U^H is the lower triangle.
    interchange(x, is_adjoint ? 0 : a.rows, false, work);
    substitute(a, conjugates, !is_adjoint, start, x, work);
    substitute_backwards(a, conjugates, is_adjoint, x, work);
    interchange(x, is_adjoint ? a.rows : 0, true, work);
#elif HAS_REFLECTORS
    multiply_by_q(a, conjugates, problem.is_adjoint, x, work);
#if SUBSTITUTES
    substitute_backwards(a, conjugates, false, x, work);
#endif
#elif IS_POSITIVE_DEFINITE
    substitute(a, conjugates, false, start, x, work);
    substitute_backwards(transposed(a), !conjugates, false, x, work);
#else
    substitute(a, conjugates, problem.has_unit_diagonal, start, x, work);
#endif
}
#endif

// Moves a matrix's pivots or taus into its workspace, or out of it.
FUNCTION void move_ipiv_or_tau(Problem problem, index_t matrix, bool inwards, GLOBAL int* pivots,
                               GLOBAL scalar* taus, LOCAL Workspace* work) {
#if HAS_PIVOTS || HAS_REFLECTORS
    for (int step = THREAD_IN_MATRIX; step < min(problem.rows, problem.cols);
         step += MATRIX_THREADS) {
        const index_t stored = matrix * problem.ipiv_or_tau_stride + problem.origin + step;
#if HAS_PIVOTS
        if (inwards) work->pivots[step] = pivots[stored];
        if (!inwards) pivots[stored] = problem.origin + work->pivots[step];
#else
        if (inwards) work->taus[step] = taus[stored];
        if (!inwards) taus[stored] = work->taus[step];
#endif
    }
#endif
}

// A kernel that factors reads `b` in place of the operand that gets its result: X if it also
// solves, and otherwise A.
KERNEL solve_on_chip(index_t first_group, Problem general_problem, scalar alpha, GLOBAL scalar* a,
                     Strides a_strides, GLOBAL scalar* x, Strides x_strides, GLOBAL int* pivots,
                     GLOBAL scalar* taus, GLOBAL int* statuses, GLOBAL scalar* b,
                     Strides b_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, GROUP_MATRICES * WORKSPACE_PITCH);
    // Pinning the address repays its register where steps have many conditional stores.
    const bool pins = SUBSTITUTES || (FACTORS_LU && THREAD_COLS > 1);
    LOCAL scalar* memory = pins ? (LOCAL scalar*)pinned_local(declared) : declared;
    LOCAL Workspace* first = (LOCAL Workspace*)memory;
    LOCAL Workspace* work = (LOCAL Workspace*)(memory + OWN_MATRIX * WORKSPACE_PITCH);
    const Problem problem = specialised(general_problem);
    const Share share = share_of(problem, GROUP);
    // Threads whose matrix is past the end of the batch pass every barrier, and write nothing.
    const bool has_matrix = OWN_MATRIX < share.matrices;
    const index_t matrix = share.first_matrix + (has_matrix ? OWN_MATRIX : 0);

    Transfer a_transfer = transfer_of_a(problem, share, a, a_strides, first);
    const Window own_a = own_window(a_transfer);
    const bool bypasses = CAN_BYPASS && a_strides.row == 1 && b_strides.row == 1;
    if (!bypasses)
        stage_in(RHS_CAPACITY ? a_transfer : transfer_of_a(problem, share, b, b_strides, first));
#if RHS_CAPACITY
    Transfer x_transfer = transfer_of_x(problem.rows, share, x, x_strides, first);
    if (IS_FUSED && !INVERTS) stage_in(transfer_of_x(problem.rows, share, b, b_strides, first));
    if (!IS_FUSED && !INVERTS) stage_in(x_transfer);
#endif
    if (!FACTORS) move_ipiv_or_tau(problem, matrix, true, pivots, taus, work);
    if (FACTORS && THREAD_IN_MATRIX == 0) work->first_failure = STEP_CAPACITY;
    await_staging();

#if FACTORS
#if FACTORS_LU
    const Bypass bypass = {
        bypasses,      has_matrix && THREAD_ROW < problem.rows, b + matrix_start(b_strides, matrix),
        b_strides.col, a + matrix_start(a_strides, matrix),     a_strides.col};
    factor_lu(own_a, bypass, work);
#elif FACTORS_CHOLESKY
    factor_cholesky(own_a, work);
    if (!IS_FUSED && problem.clears_above) {
        clear_above_diagonal(own_a);
        a_transfer.min_below = MIN_INT;
    }
#elif FACTORS_QR
    factor_qr(own_a, work);
#endif
    LOCAL_BARRIER();
    find_first_failure(own_a, work);
    const bool stores_factors = !IS_FUSED || !problem.leaves_a;
    if (stores_factors && !bypasses) stage_out(a_transfer);
    if (stores_factors && has_matrix) move_ipiv_or_tau(problem, matrix, false, pivots, taus, work);
    MATRIX_BARRIER();
    if (has_matrix && THREAD_IN_MATRIX == 0)
        report_status(problem, own_a, work->first_failure, statuses + matrix);
#endif

#if RHS_CAPACITY
    solve(problem, share, alpha, own_a, own_window(x_transfer), work);
    LOCAL_BARRIER();
    if (OVERWRITES_TRIANGLE) x_transfer.min_below = problem.has_unit_diagonal;
#if SHIFTS_COLUMNS
    x_transfer.is_shifted = true;
    x_transfer.shifts = first->shifts;
#endif
    stage_out(x_transfer);
#endif
}
