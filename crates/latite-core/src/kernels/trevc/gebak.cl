// Takes the eigenvectors of each balanced matrix back to those of A, as LAPACK's gebak does, and
// normalises them. A team takes one vector.
//
// Undoing the scaling can magnify a residual without bound, as Watkins showed, and does for most
// matrices with graded rows. So each vector of a scaled matrix is checked.

KERNEL unbalance_vectors(index_t first_group, Problem problem, GLOBAL const given_t* a,
                         ConjStrides a_strides, GLOBAL scalar* values, ConjStrides value_strides,
                         GLOBAL scalar* x, ConjStrides x_strides, GLOBAL Record* records,
                         GLOBAL const int* exponents, GLOBAL const real* sums) {
    DECLARE_TEAM(team);
    const int order = problem.order;
    const index_t matrix = OWN_TEAM / order;
    if (matrix >= problem.count) return;
    const int j = (int)(OWN_TEAM - matrix * order), info = records[matrix].info;
    const Matrix vector = column_of(matrix_of(x, x_strides, matrix), j);
    if (info < 0 || info == NOT_CONVERGED) {
        FOR_MEMBERS (i, 0, order) put(vector, i, 0, NOT_A_NUMBER);
        return;
    }
    const scalar value = get(matrix_of(values, value_strides, matrix), j, 0);
    if (is_mirrored(value)) return;
    unbalance(team, order, vector, exponents + matrix * order, problem.is_left ? -1 : 1);
    normalise(team, order, vector, value);

    if (info || !records[matrix].is_scaled) return;
    const int exponent = records[matrix].given_exponent;
    const Given given =
        given_of(team, order, a, a_strides, matrix, exponent, sums + matrix * 3 * order);
    const bool is_good =
        residual_of(team, order, given, shifted(value, -exponent), vector) <= GOOD_RESIDUAL;
    if (!is_good && MEMBER == 0) RAISE_TO(&records[matrix].doubt, Doubt_Inaccurate);
}
