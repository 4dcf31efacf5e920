// Reduces whole small matrices to a Hessenberg, tridiagonal or bidiagonal FORM, in local memory.
//
// A work-group has `teams` matrices, each with a thread for every row. To apply a reflector, a
// thread takes a whole column or row, so no sum is shared. A Hermitian matrix is filled out.

typedef struct {
    index_t count;
    int rows;
    int cols;
    int turns;
    int teams;
} Problem;

// Takes tau^* * v * v^H * x from a line x, or with `conjugates` does so for the conjugate
// reflector.
FUNCTION void reflect(LOCAL scalar* x, int step, LOCAL const scalar* v, int head, int length,
                      scalar tau, bool conjugates) {
    scalar dot = ZERO;
    for (int n = head; n < length; n++)
        dot = multiply_add(conjugate_if(!conjugates, v[n]), x[n * step], dot);
    dot = multiply(conjugate_if(!conjugates, tau), dot);
    for (int n = head; n < length; n++)
        x[n * step] = multiply_subtract(conjugate_if(conjugates, v[n]), dot, x[n * step]);
}

FUNCTION real squares_of(LOCAL const scalar* x, int step, int first, int end, real scale) {
    real squares = 0;
    for (int n = first; n < end; n++) squares += squared_modulus(times_real(x[n * step], scale));
    return squares;
}

KERNEL reduce_in_teams(index_t first_group, Problem problem, GLOBAL scalar* a, Strides strides,
                       GLOBAL scalar* taus, Strides tau_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, shared, LOCAL_CELLS);
    const int rows = problem.rows, cols = problem.cols, pitch = rows | 1;
    const int team = THREAD / rows, own = THREAD - team * rows;
    const index_t matrix = GROUP * problem.teams + team;
    const bool exists = team < problem.teams && matrix < problem.count;
    LOCAL scalar* const held = shared + team * pitch * (cols + 1);
    LOCAL scalar* const v = held + pitch * cols;
    a += matrix_start(strides, matrix) + own * strides.row;

    const int own_cols = !exists ? 0 : FORM == TRIDIAGONAL ? own + 1 : cols;
    for (int col = 0; col < own_cols; col++) {
        const scalar value = a[col * strides.col];
        if (FORM == TRIDIAGONAL) held[col + own * pitch] = conjugate_if(true, value);
        held[own + col * pitch] = value;
    }
    LOCAL_BARRIER();

    KEEP_ROLLED
    for (int turn = 0; turn < problem.turns; turn++) {
        // A row's reflector is that of a column of the transpose.
        const int side = side_of(turn), step = step_of(turn), head = head_of(turn);
        const int along = side == ROWS ? 1 : pitch, across = side == ROWS ? pitch : 1;
        const int length = !exists ? 0 : side == ROWS ? rows : cols;
        const int lines = !exists ? 0 : side == ROWS ? cols : rows;
        LOCAL scalar* const line = held + step * across;

        const scalar first = exists ? line[head * along] : ZERO;
        real squares = squares_of(line, along, head + 1, length, 1);
        // A graded matrix needs the reflectors of its tiny lines too.
        const real scale = scale_for_squares(squared_modulus(first) + squares);
        if (scale != 1) squares = squares_of(line, along, head + 1, length, scale);
        const Reflector reflector = reflector_of(first, squares, scale);
        const bool is_in_line = own >= head && own < length;
        if (is_in_line) v[own] = own == head ? ONE : divided(line[own * along], reflector.divisor);
        if (exists && own == 0)
            taus[matrix_start(tau_strides, matrix) + at(tau_strides, step, side)] = reflector.tau;
        LOCAL_BARRIER();

        if (is_in_line) line[own * along] = own == head ? reflector.beta : v[own];
        if (own > step && own < lines)
            reflect(held + own * across, along, v, head, length, reflector.tau, false);
        LOCAL_BARRIER();
#if FORM != BIDIAGONAL
        if (exists) reflect(held + own, pitch, v, head, length, reflector.tau, true);
        LOCAL_BARRIER();
#endif
    }
    for (int col = 0; col < own_cols; col++) a[col * strides.col] = held[own + col * pitch];
}
