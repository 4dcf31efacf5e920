// Stores a Schur form with its eigenvalues and its status, and undoes the scaling by powers of two.

// The assumed error of an element of T, in unit roundoffs.
#define ROUNDINGS 4

// Estimates the rounding error in the normalised T's element (i, j), as the product of the i-th
// real of `noise` with the j-th of the second half.
//
// Rounding couples the copies of a repeated eigenvalue, and dividing one such error by another
// would make their vectors nearly parallel. To tell errors from a graded matrix's small elements
// takes more than A's norm. This is eps * |Z|^T * |A| * |Z|, where |A| is replaced by the matrix of
// rank one that has the same row and column sums.
FUNCTION void store_noise(Form form, Record record, Ledger ledger, GLOBAL real* noise) {
    FOR_MEMBERS (j, 0, form.order) {
        const int partner = partner_of(form, j);
        real of_rows = 0, of_cols = 0, total = 0;
        UNROLL_ON_GPU_BY(4)
        for (int i = 0; i < form.order; i++) {
            const real size = fmax(magnitude(Z(i, j)), magnitude(Z(i, partner)));
            of_rows += size * ledger.row_sums[i];
            of_cols += size * ledger.col_sums[i];
            total += ledger.col_sums[i];
        }
        const real weight = ROUNDINGS * (ULP / 2) / fmax(total, (real)1);
        noise[j] = ldexp(of_rows * weight, record.core_exponent - record.form_exponent);
        noise[form.order + j] = of_cols;
    }
}

typedef struct {
    GLOBAL scalar* t;
    GLOBAL scalar* z;
    Values values;
    GLOBAL real* noise;
} Results;

// Gives the matrix's `info`. All of a matrix that has failed is NaN.
FUNCTION int store_results(Form form, Record record, bool is_for_vectors, Ledger ledger,
                           Results results) {
    const int order = form.order, power = is_for_vectors ? -record.form_exponent : record.exponent;
    bool is_in_range = true;
    TEAM_BARRIER();
    FOR_MEMBERS (i, 0, order) {
        const int of_core = i >= record.first && i < record.end ? record.core_exponent : 0;
        if (record.info)
            put_value(results.values, i, real_part(NOT_A_NUMBER), real_part(NOT_A_NUMBER));
        else
            is_in_range &= store_value(form, i, record.exponent + of_core, results.values);
    }
    if (is_for_vectors && !record.info) store_noise(form, record, ledger, results.noise);
    FOR_MEMBERS (i, 0, is_for_vectors && record.info ? 2 * order : 0) results.noise[i] = 0;
    TEAM_BARRIER();
    FOR_MEMBERS (i, 0, rows_of_z(form)) {
        UNROLL_ON_GPU_BY(4)
        for (int j = 0; j < order; j++) {
            const bool is_core = min(i, j) >= record.first && max(i, j) < record.end;
            const scalar element = record.info
                                       ? NOT_A_NUMBER
                                       : shifted(H(i, j), power + is_core * record.core_exponent);
            is_in_range &= is_finite(element);
            results.t[i + j * form.pitch] = element;
            if (LOCAL_MATRICES > 1 || record.info)
                results.z[i + j * form.pitch] = record.info ? NOT_A_NUMBER : Z(i, j);
        }
    }
    const int overflows = team_max_int(form.team, !is_in_range);
    return record.info ? record.info : overflows;
}
