// Refines the eigenvectors that balancing has made inaccurate, like LAPACK's hsein. A team takes
// one vector.
//
// The eigenvalue is mostly still good, so inverse iteration with the Schur form of the unscaled
// matrix, A = Z * T * Z^H, finds a vector for it. Each step is x = Z * (S^H * S)^-1 * Z^H * x, for
// S = T - value, which tends to the vector of least residual. If that is not small enough for some
// vector, a second launch gives its matrix T's own eigenvalues, and finds all vectors for those.

#define MAX_STEPS 3

// y = A * x
FUNCTION void multiply_vector(int order, Matrix a, Matrix x, Matrix y) {
    TEAM_BARRIER();
    FOR_MEMBERS (i, 0, order) {
        scalar sum = ZERO;
        UNROLL_ON_GPU_BY(4)
        for (int j = 0; j < order; j++) sum = multiply_add(get(a, i, j), get(x, j, 0), sum);
        put(y, i, 0, sum);
    }
    TEAM_BARRIER();
}

FUNCTION Matrix adjoint_of(Matrix a) {
    const Matrix adjoint = {a.start, a.across, a.down, !a.conjugates};
    return adjoint;
}

FUNCTION Matrix reversed(Matrix a, int rows, int cols) {
    const Matrix backwards = {a.start + (rows - 1) * a.down + (cols - 1) * a.across, -a.down,
                              -a.across, a.conjugates};
    return backwards;
}

KERNEL refine_vectors(index_t first_group, Problem problem, GLOBAL const given_t* a,
                      ConjStrides a_strides, GLOBAL scalar* values, ConjStrides value_strides,
                      GLOBAL scalar* x, ConjStrides x_strides, GLOBAL Record* records,
                      GLOBAL const int* exponents, GLOBAL const real* sums, GLOBAL scalar* t,
                      ConjStrides t_strides, GLOBAL scalar* z, ConjStrides z_strides,
                      GLOBAL scalar* own_values, ConjStrides own_strides, GLOBAL scalar* y,
                      ConjStrides y_strides, GLOBAL int* statuses, Strides status_strides) {
    DECLARE_TEAM(team);
    const int order = problem.order;
    const index_t matrix = OWN_TEAM / order;
    if (matrix >= problem.count) return;
    const bool is_last = problem.is_last_resort;
    if (records[matrix].doubt < (is_last ? Doubt_Unrefined : Doubt_Inaccurate)) return;
    const int j = (int)(OWN_TEAM - matrix * order), exponent = records[matrix].given_exponent;
    const Matrix all_values = matrix_of(values, value_strides, matrix);
    const scalar value =
        get(is_last ? matrix_of(own_values, own_strides, matrix) : all_values, j, 0);
    if (is_last && MEMBER == 0) put(all_values, j, 0, value);
    if (is_mirrored(value)) return;

    const Matrix triangle = matrix_of(t, t_strides, matrix),
                 basis = matrix_of(z, z_strides, matrix);
    const Matrix vector = column_of(matrix_of(x, x_strides, matrix), j);
    const Matrix work = column_of(matrix_of(y, y_strides, matrix), j);
    const Given given =
        given_of(team, order, a, a_strides, matrix, exponent, sums + matrix * 3 * order);
    const scalar shift = is_last ? get(triangle, j, j) : shifted(value, -exponent);
    // All numerically null directions grow alike, so that the vectors of close values stay apart.
    const Floor floor = {given.unit * sqrt((real)order), false, 0, 0, 0};
    FOR_MEMBERS (i, 0, is_last ? order : 0) put(vector, i, 0, get(basis, i, j));
    TEAM_BARRIER();

    for (int step = 0;; step++) {
        const real residual = residual_of(team, order, given, shift, vector);
        if (step > 0 ? residual <= MAX_RESIDUAL : residual <= GOOD_RESIDUAL && !is_last) return;
        if (step == MAX_STEPS) break;
        // Exact zeros can hide the wanted direction from the vector.
        FOR_MEMBERS (i, 0, step > 0 ? order : 0)
            put(vector, i, 0, add(get(vector, i, 0), from_parts(given.unit / (i + 1), 0)));
        multiply_vector(order, adjoint_of(basis), vector, work);
        KEEP_ROLLED
        for (int is_plain = 0; is_plain < 2; is_plain++) {
            substitute(is_plain ? triangle : reversed(adjoint_of(triangle), order, order),
                       conjugate_if(!is_plain, shift), floor,
                       is_plain ? work : reversed(work, order, 1), order, order);
        }
        multiply_vector(order, basis, work, vector);
        unbalance(team, order, vector, exponents + matrix * order, 0);
        normalise(team, order, vector, value);
    }
    if (MEMBER == 0 && !is_last) RAISE_TO(&records[matrix].doubt, Doubt_Unrefined);
    if (MEMBER == 0 && is_last && problem.has_statuses)
        RAISE_TO(statuses + matrix_start(status_strides, matrix), NOT_CONVERGED);
}
