// The eigenvalues and vectors of tiny Hermitian matrices, like LAPACK's syev.
//
// A thread holds a matrix's lower triangle and its vectors in registers, and makes the triangle
// diagonal by two-sided Jacobi rotations. An element is judged against the two on the diagonal that
// it couples, so the small values of a graded matrix keep their relative accuracy.
//
// Defines: those of results.h; COLS, the order; VECTORS, which is COLS or 0.

// An element with a smaller square counts as zero, since that square could underflow.
#define NEGLIGIBLE_COUPLING BY_PRECISION(0x1p-120f, 0x1p-1000)

typedef struct {
    real diagonal[COLS];
    scalar lower[COLS][COLS], vectors[COLS][COLS]; // by columns
} Hermitian;

FUNCTION scalar off_diagonal(const Hermitian* h, int row, int col) {
    return conjugate_if(row < col, h->lower[min(row, col)][max(row, col)]);
}

FUNCTION void set_off_diagonal(Hermitian* h, int row, int col, scalar value) {
    h->lower[min(row, col)][max(row, col)] = conjugate_if(row < col, value);
}

// Rotates an element to zero unless it is negligible, and says whether it did.
FUNCTION bool annihilate(Hermitian* h, int p, int q) {
    const real pp = h->diagonal[p], qq = h->diagonal[q];
    const scalar coupling = off_diagonal(h, p, q);
    const real limit = fmax(fabs(pp * qq) * (EPSILON * EPSILON / 4), NEGLIGIBLE_COUPLING);
    const bool rotates = squared_modulus(coupling) > limit;

    const Rotation turn = diagonalising((qq - pp) / 2, coupling, rotates);
    const real change = real_part(multiply(conjugate_if(true, turn.tangent), coupling));
    h->diagonal[p] = pp - change;
    h->diagonal[q] = qq + change;
    set_off_diagonal(h, p, q, rotates ? ZERO : coupling);
    UNROLL_ON_GPU
    for (int k = 0; k < COLS; k++) {
        if (VECTORS) rotate_pair(h->vectors[p] + k, h->vectors[q] + k, turn);
        if (k == p || k == q) continue;
        scalar x = off_diagonal(h, k, p), y = off_diagonal(h, k, q);
        rotate_pair(&x, &y, turn);
        set_off_diagonal(h, k, p, x);
        set_off_diagonal(h, k, q, y);
    }
    return rotates;
}

FUNCTION bool sweep_triangle(Hermitian* h) {
    bool has_rotated = false;
    UNROLL_ON_GPU
    for (int step = 0; step < CIRCLE; step++) {
        UNROLL_ON_GPU
        for (int j = 0; j < COLS / 2; j++)
            has_rotated |= annihilate(h, (j + step) % CIRCLE, partner_of(j, step));
    }
    return has_rotated;
}

KERNEL diagonalise_by_jacobi(index_t first_group, Problem problem, GLOBAL const scalar* a,
                             ConjStrides a_strides, GLOBAL real* values, Strides value_strides,
                             GLOBAL int* statuses, Strides status_strides, GLOBAL scalar* vectors,
                             ConjStrides vector_strides) {
    // Threads past the end of the batch pass every barrier, and write nothing.
    const index_t matrix = SMALLER(own_number(GROUP), problem.count - 1);
    Hermitian h;
    Survey survey = empty_survey();
    UNROLL_ON_GPU
    for (int col = 0; col < COLS; col++) {
        UNROLL_ON_GPU
        for (int row = 0; row < COLS; row++) {
            h.vectors[col][row] = from_parts(row == col, 0);
            if (row < col) continue;
            const scalar value = value_at(a, a_strides, matrix, row, col);
            h.lower[col][row] = row == col ? from_parts(real_part(value), 0) : value;
            take_account(&survey, h.lower[col][row], col);
        }
    }
    const int power = TOP - exponent_of(survey);
    UNROLL_ON_GPU
    for (int col = 0; col < COLS; col++) {
        UNROLL_ON_GPU
        for (int row = col; row < COLS; row++)
            h.lower[col][row] = is_spoilt(survey) ? ZERO : shifted(h.lower[col][row], power);
        h.diagonal[col] = real_part(h.lower[col][col]);
    }

    bool is_open = true;
    KEEP_ROLLED
    for (int count = 0; count < MAX_SWEEPS && is_open; count++) is_open = sweep_triangle(&h);

    if (own_number(GROUP) < problem.count) {
        values += matrix_start(value_strides, matrix);
        const real largest = store_values(h.diagonal, power, survey, true, values, value_strides);
        if (problem.has_statuses)
            statuses[matrix_start(status_strides, matrix)] = status_of(survey, !is_open, largest);
    }
#if VECTORS
    LOCAL_ARRAY(scalar, staged, THREADS * PITCH);
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        LOCAL scalar* column = staged + THREAD * PITCH + place_of(h.diagonal, j, true) * COLS;
        UNROLL_ON_GPU
        for (int i = 0; i < COLS; i++) column[i] = h.vectors[j][i];
    }
    store_staged(staged, COLS, COLS, GROUP, problem.count, vectors, vector_strides);
#endif
}
