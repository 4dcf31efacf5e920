// Solves with one triangle, or with the two of LU or Cholesky: the BLAS's trsm, and LAPACK's getrs,
// potrs and getri. A work-group holds a panel of X, which it reads once and writes once, and reads
// the triangles from global memory. An upper one is a lower one read backwards.
//
// Defines: those of panel.h, and the switches HAS_PIVOTS, IS_POSITIVE_DEFINITE and INVERTS.

#define SUBSTITUTIONS (1 + (HAS_PIVOTS || IS_POSITIVE_DEFINITE))

typedef struct {
    Matrix l;
    bool has_unit_diagonal;
    bool conjugates;
} Triangle;

// The second triangle, as the lower one that it is from its last row and column.
FUNCTION Triangle second_triangle(Problem problem, Matrix a) {
    const int last = a.rows - 1;
    Matrix reversed = corner_of(a, last, last, a.rows);
    reversed.down *= -1;
    reversed.across *= -1;
    const Triangle triangle = {IS_POSITIVE_DEFINITE ? transposed(reversed, a.rows) : reversed,
                               HAS_PIVOTS && problem.is_adjoint,
                               problem.conjugates_a != IS_POSITIVE_DEFINITE};
    return triangle;
}

// The inverse is U^-1 * L^-1, with its columns in other places.
FUNCTION void store_inverse(LOCAL const scalar* panel, LOCAL const short* cols, int width,
                            Matrix x) {
    KEEP_ROLLED
    for (int row = THREAD; row < x.rows; row += THREADS) {
        UNROLL_ON_GPU_BY(8)
        for (int col = 0; col < width; col++) *entry_of(x, row, cols[col]) = IN(panel, row, col);
    }
}

KERNEL solve_left_looking(index_t first_group, Problem problem, scalar alpha,
                          GLOBAL scalar* factors, Strides a_strides, GLOBAL scalar* unknowns,
                          Strides x_strides, GLOBAL const int* pivots) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, PANEL_ELEMENTS);
    LOCAL_ARRAY(Step, step, 1);
    const int rows = problem.rows;
    LOCAL scalar* const panel = (LOCAL scalar*)pinned_local(declared);
    LOCAL Divisor* const divisors = (LOCAL Divisor*)&IN(panel, rows, 0);
    const index_t across = (problem.rhs + WIDTH - 1) / WIDTH, matrix = GROUP / across;
    const index_t first = (GROUP - matrix * across) * WIDTH;
    const int width = clipped(problem.rhs - first, WIDTH);
    const Matrix a = matrix_of(factors, a_strides, matrix, rows);
    Matrix x = matrix_of(unknowns, x_strides, matrix, rows);
    if (!INVERTS) x.start += first * x_strides.col;

    // The interchanges come before the triangles, or in an adjoint solve are undone after them.
    LOCAL short* const table = (LOCAL short*)(divisors + in_whole_strips(rows));
#if HAS_PIVOTS
    for (int row = THREAD; row < rows; row += THREADS)
        table[rows + row] = pivots[matrix * problem.ipiv_or_tau_stride + row];
    LOCAL_BARRIER();
    for (int n = THREAD; n < (INVERTS ? width : rows); n += THREADS)
        table[n] = interchanged(INVERTS ? first + n : n, table + rows, rows, INVERTS);
    LOCAL_BARRIER();
#endif

#if INVERTS
    KEEP_ROLLED
    for (int n = THREAD; n < rows * WIDTH; n += THREADS)
        IN(panel, n / WIDTH, n % WIDTH) = from_parts(n / WIDTH == first + n % WIDTH, 0);
#else
    load_block(panel, WIDTH, listed_if(HAS_PIVOTS && !problem.is_adjoint, table), x,
               part_from(0, width, WHOLE_ROWS));
#endif
#if SUBSTITUTIONS == 1
    const bool is_scaled = real_part(alpha) != 1 || imaginary_part(alpha) != 0;
    if (is_scaled) {
        AWAIT_COPIES(0);
    }
    LOCAL_BARRIER();
    KEEP_ROLLED
    for (int n = THREAD; n < (is_scaled ? rows * WIDTH : 0); n += THREADS)
        IN(panel, n / WIDTH, n % WIDTH) = scale(alpha, IN(panel, n / WIDTH, n % WIDTH));
#endif

    KEEP_ROLLED
    for (int pass = 0; pass < SUBSTITUTIONS; pass++) {
        const bool is_unit =
            HAS_PIVOTS ? !problem.is_adjoint : SUBSTITUTIONS == 1 && problem.has_unit_diagonal;
        const Triangle lower = {a, is_unit, problem.conjugates_a != 0};
        // The identity is zero above this panel's diagonal, and so is the solution with L.
        const int begin = INVERTS && pass == 0 ? first : 0;
        const Triangle triangle = pass ? second_triangle(problem, a) : lower;
        for (int row = begin + THREAD; row < rows; row += THREADS) {
            const scalar entry = triangle.has_unit_diagonal ? ONE : *entry_of(triangle.l, row, row);
            divisors[row] = divisor_of(conjugate_if(triangle.conjugates, entry));
        }
        solve_forward(panel, pass ? spaced(rows - 1, -1) : spaced(0, 1), triangle.l,
                      triangle.conjugates, divisors, begin, rows, step);
    }
#if INVERTS
    store_inverse(panel, table, width, x);
#else
    store_panel(panel, listed_if(HAS_PIVOTS && problem.is_adjoint, table), x,
                part_from(0, width, WHOLE_ROWS));
#endif
}
