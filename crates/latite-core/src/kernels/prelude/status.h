// Keeps a matrix's first failure: LAPACK's `info`, negated when the pivot is not finite.
FUNCTION void report_failure(GLOBAL int* status, index_t column, bool pivot_is_finite) {
    const int info = (int)column + 1;
    if (*status == 0) *status = pivot_is_finite ? info : -info;
}

// The first block of a matrix starts its status, which spares the host clearing them.
FUNCTION void start_status(GLOBAL int* status, int origin) {
    if (origin == 0) *status = 0;
}

FUNCTION bool is_usable_pivot(scalar pivot, bool must_be_positive) {
    return (must_be_positive ? real_part(pivot) > 0 : !is_zero(pivot)) && is_finite(pivot);
}
