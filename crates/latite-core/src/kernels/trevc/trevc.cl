// The right eigenvectors of each complex triangle of a batch, as in LAPACK's trevc.
//
// A team finds one vector by back-substitution, in that vector's own memory.

KERNEL find_triangles_vectors(index_t first_group, Problem problem, GLOBAL scalar* t,
                              ConjStrides t_strides, GLOBAL scalar* values,
                              ConjStrides value_strides, GLOBAL const real* noise,
                              Strides noise_strides, GLOBAL scalar* x, ConjStrides x_strides) {
    const int order = problem.order;
    const index_t matrix = OWN_TEAM / order;
    if (matrix >= problem.count) return;
    // The longest vectors start first.
    const int j = order - 1 - (int)(OWN_TEAM - matrix * order);
    const Matrix triangle = matrix_of(t, t_strides, matrix);
    const Matrix vector = column_of(matrix_of(x, x_strides, matrix), j);
    FOR_MEMBERS (i, 0, order)
        put(vector, i, 0, i < j ? negate(get(triangle, i, j)) : from_parts(i == j, 0));
    if (is_mirrored(get(matrix_of(values, value_strides, matrix), j, 0))) return;

    const scalar value = get(triangle, j, j);
    Floor floor = {0, true, noise + matrix_start(noise_strides, matrix), noise_strides.row,
                   noise_strides.col};
    floor.pivot = fmax(fmax(ULP * magnitude(value), TINY), noise_at(floor, j, j));
    substitute(triangle, value, floor, vector, j, j + 1);
}
