// Finds the first pivot that fails. It is kept as twice its column, plus 1 if it is finite.

#define NO_FAILURE (2 * MAX_ROWS)

FUNCTION void judge_pivot(LOCAL int* failure, int col, scalar pivot) {
    const bool is_usable = FACTORS_CHOLESKY ? real_part(pivot) > 0 : !is_zero(pivot);
    if (!is_usable || !is_finite(pivot)) LOWER_TO(failure, 2 * col + is_finite(pivot));
}

FUNCTION void report_status(GLOBAL int* status, int origin, int failure) {
    // The first block of a matrix starts its status, which spares the host clearing them.
    if (origin == 0) *status = 0;
    if (failure < NO_FAILURE) report_failure(status, origin + failure / 2, failure % 2);
}
