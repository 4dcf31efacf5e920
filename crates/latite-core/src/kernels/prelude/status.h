// Keeps a matrix's first failure: LAPACK's `info`, negated when the pivot is not finite.
FUNCTION void report_failure(GLOBAL int* status, index_t column, bool pivot_is_finite) {
    const int info = (int)column + 1;
    if (*status == 0) *status = pivot_is_finite ? info : -info;
}
