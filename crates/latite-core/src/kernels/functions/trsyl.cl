// Solves A * X + X * B = C for small complex upper triangles A and B, as LAPACK's trsyl does, or
// finds such a triangle's principal square root, by the recurrence of Bjorck and Hammarling.
//
// A team takes one matrix, and overwrites C or the triangle. An element needs only those below it
// and to its left, so the team finds a whole diagonal at a time. `trsyl.rs` says what fails.
//
// Defines: NOISE_ULPS.

KERNEL solve_triangular_sylvester(index_t first_group, Problem problem, GLOBAL scalar* a,
                                  ConjStrides a_strides, GLOBAL scalar* b, ConjStrides b_strides,
                                  GLOBAL scalar* x, ConjStrides x_strides, GLOBAL const real* sizes,
                                  GLOBAL int* statuses, Strides status_strides) {
    const index_t matrix = OWN_TEAM;
    if (matrix >= problem.count) return;
    const Matrix left = matrix_of(a, a_strides, matrix), right = matrix_of(b, b_strides, matrix);
    const Matrix own = matrix_of(x, x_strides, matrix);
    const int rows = (int)problem.rows, cols = problem.cols;
    const bool is_root = problem.equation == Equation_Root,
               is_plain = problem.equation == Equation_Sylvester;
    const bool is_estimate = problem.equation == Equation_ErrorOfRoot;
    const real noise = is_plain ? 0 : NOISE_ULPS * ULP * fabs(sizes[matrix]),
               its_root = sqrt(noise);
    bool has_failed = false;

    FOR_MEMBERS (i, 0, is_root ? rows : 0) {
        const scalar value = get(own, i, i);
        const bool is_negative = real_part(value) < 0 &&
                                 fabs(imaginary_part(value)) <= fmin(noise, -real_part(value) / 2);
        has_failed |= is_negative && real_part(value) < -noise;
        put(own, i, i, is_negative ? ZERO : principal_root(value));
    }
    KEEP_ROLLED
    for (int diagonal = is_root ? 1 : 1 - rows; diagonal < cols; diagonal++) {
        TEAM_BARRIER();
        FOR_MEMBERS (i, max(-diagonal, 0), min(rows, cols - diagonal)) {
            const int j = i + diagonal;
            scalar sum = get(own, i, j);
            UNROLL_ON_GPU_BY(4)
            for (int k = i + 1; k < (is_root ? j : rows); k++)
                sum = multiply_subtract(get(left, i, k), get(own, k, j), sum);
            UNROLL_ON_GPU_BY(4)
            for (int k = 0; k < (is_root ? 0 : j); k++)
                sum = multiply_subtract(get(own, i, k), get(right, k, j), sum);
            const scalar first = get(left, i, i), second = get(right, j, j);
            const real larger = fmax(magnitude(first), magnitude(second));
            const bool is_tiny = larger <= its_root, is_noise = magnitude(sum) <= noise;
            const scalar pivot =
                is_tiny && is_estimate ? from_parts(its_root, 0) : add(first, second);
            const bool is_singular = magnitude(pivot) <= ULP * larger;
            has_failed |= is_singular && !is_estimate && (is_plain || !is_noise);
            const bool has_zero = is_zero(first) || is_zero(second);
            const bool is_dropped =
                is_singular || (is_tiny && is_noise && has_zero && !is_estimate);
            put(own, i, j, is_dropped ? ZERO : divide(sum, pivot));
        }
    }
    if (has_failed)
        RAISE_TO(statuses + matrix_start(status_strides, matrix),
                 is_plain ? SHARED_EIGENVALUE : OUTSIDE_DOMAIN);
}
