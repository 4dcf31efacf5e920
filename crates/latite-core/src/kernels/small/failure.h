// Finds the first pivot that fails. It is kept as twice its column, plus 1 if it is finite.

#define NO_FAILURE (2 * MAX_ROWS)

FUNCTION int failure_at(int col, scalar pivot) { return 2 * col + is_finite(pivot); }

FUNCTION void judge_pivot(LOCAL int* failure, int col, scalar pivot) {
    if (!is_usable_pivot(pivot, FACTORS_CHOLESKY)) LOWER_TO(failure, failure_at(col, pivot));
}

FUNCTION void report_status(GLOBAL int* status, int origin, int failure) {
    start_status(status, origin);
    if (failure < NO_FAILURE) report_failure(status, origin + failure / 2, failure % 2);
}
