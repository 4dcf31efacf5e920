// Factors small matrices, solves with their factors, or does both, moving each matrix only once.
//
// A work-group stages its matrices in local memory. Each team then works on its own, and finds the
// factors in the same place whether they were loaded or have just been computed.

#define FACTORS (FACTORS_LU || FACTORS_CHOLESKY || FACTORS_QR)
#define IS_FUSED (FACTORS && RHS_CAPACITY)

#if FACTORS
FUNCTION void find_first_failure(Window a, LOCAL Workspace* work) {
    for (int step = LANE; step < min(a.rows, a.cols); step += TEAM) {
        const scalar pivot = CELL(a, step, step);
        const bool is_usable = FACTORS_CHOLESKY ? real_part(pivot) > 0 : !is_zero(pivot);
        if (!is_usable || !is_finite(pivot)) LOWER_TO(&work->first_failure, step);
    }
}

FUNCTION void report_status(Problem problem, Window a, int failure, GLOBAL int* status) {
    // The first block of a matrix starts its status, which spares the host clearing them.
    if (problem.origin == 0) *status = 0;
    if (failure < STEP_CAPACITY)
        report_failure(status, problem.origin + failure, is_finite(CELL(a, failure, failure)));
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

// Moves a matrix's pivots or taus into its team's workspace, or out of it.
FUNCTION void move_steps(Problem problem, index_t matrix, bool inwards, GLOBAL int* pivots,
                         GLOBAL scalar* taus, LOCAL Workspace* work) {
#if HAS_PIVOTS || HAS_REFLECTORS
    for (int step = LANE; step < min(problem.rows, problem.cols); step += TEAM) {
        const index_t stored = matrix * problem.step_stride + problem.origin + step;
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

// A kernel that factors reads `b` in the place of what it overwrites: of X if it solves, else of A.
KERNEL solve_on_chip(index_t first_group, Problem general_problem, scalar alpha, GLOBAL scalar* a,
                     Strides a_strides, GLOBAL scalar* x, Strides x_strides, GLOBAL int* pivots,
                     GLOBAL scalar* taus, GLOBAL int* statuses, GLOBAL scalar* b,
                     Strides b_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, TEAMS * TEAM_PITCH);
    // Pinning the address repays its register where steps have many conditional stores.
    const bool pins = SUBSTITUTES || (FACTORS_LU && LANE_COLS > 1);
    LOCAL scalar* memory = pins ? (LOCAL scalar*)pinned_local(declared) : declared;
    LOCAL Workspace* first = (LOCAL Workspace*)memory;
    LOCAL Workspace* work = (LOCAL Workspace*)(memory + OWN_TEAM * TEAM_PITCH);
    const Problem problem = specialised(general_problem);
    const Share share = share_of(problem, GROUP);
    // A team past the end of the batch goes through the motions, and writes nothing.
    const bool has_matrix = OWN_TEAM < share.matrices;
    const index_t matrix = share.first_matrix + (has_matrix ? OWN_TEAM : 0);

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
    if (!FACTORS) move_steps(problem, matrix, true, pivots, taus, work);
    if (FACTORS && LANE == 0) work->first_failure = STEP_CAPACITY;
    await_staging();

#if FACTORS
#if FACTORS_LU
    const Bypass bypass = {
        bypasses,      has_matrix && LANE_ROW < problem.rows, b + matrix_start(b_strides, matrix),
        b_strides.col, a + matrix_start(a_strides, matrix),   a_strides.col};
    factor_lu(own_a, bypass, work);
#elif FACTORS_CHOLESKY
    factor_cholesky(own_a, work);
    if (!IS_FUSED && problem.clears_above) {
        clear_above_diagonal(own_a);
        a_transfer.least_below = MIN_INT;
    }
#else
    factor_qr(own_a, work);
#endif
    LOCAL_BARRIER();
    find_first_failure(own_a, work);
    const bool stores_factors = !IS_FUSED || !problem.leaves_a;
    if (stores_factors && !bypasses) stage_out(a_transfer);
    if (stores_factors && has_matrix) move_steps(problem, matrix, false, pivots, taus, work);
    TEAM_BARRIER();
    if (has_matrix && LANE == 0)
        report_status(problem, own_a, work->first_failure, statuses + matrix);
#endif

#if RHS_CAPACITY
    solve(problem, share, alpha, own_a, own_window(x_transfer), work);
    LOCAL_BARRIER();
    if (OVERWRITES_TRIANGLE) x_transfer.least_below = problem.has_unit_diagonal;
#if SHIFTS_COLUMNS
    x_transfer.is_shifted = true;
    x_transfer.shifts = first->shifts;
#endif
    stage_out(x_transfer);
#endif
}
