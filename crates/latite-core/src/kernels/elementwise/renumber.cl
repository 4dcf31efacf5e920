// Copies pivots or statuses between our numbering and a caller's. A thread takes one integer, or
// in Operation_FlagStrays one column of the target. The one define is THREADS.

// The bits of STRAY_PIVOT make a NaN in either precision.
enum { STRAY_PIVOT = 2147483647 };

FUNCTION bool has_stray(Problem problem, GLOBAL const int* pivots, index_t stride) {
    bool is_found = false;
    for (index_t step = 0; step < problem.from_rows; step++) {
        const index_t pivot = (index_t)pivots[step * stride] + problem.shift;
        is_found |= (pivot < step) | (pivot >= problem.from_rows);
    }
    return is_found;
}

KERNEL renumber(index_t first_group, Problem problem, GLOBAL const int* from, Strides from_strides,
                GLOBAL int* to, Strides to_strides) {
    const index_t number = GROUP * THREADS + THREAD;
    const index_t matrix = number / problem.length, step = number - matrix * problem.length;
    if (matrix >= problem.count) return;
    from += matrix_start(from_strides, matrix);
    if (problem.operation == Operation_FlagFailure) {
        if (from[at(from_strides, step, 0)] != 0)
            RAISE_TO(to + matrix_start(to_strides, matrix), 1);
        return;
    }
    if (problem.operation == Operation_FlagStrays) {
        if (!has_stray(problem, from, from_strides.row)) return;
        for (index_t row = 0; row < problem.to_rows; row++) {
            const index_t place = matrix_start(to_strides, matrix) + at(to_strides, row, step);
            for (int word = 0; word < problem.words; word++)
                to[place * problem.words + word] = STRAY_PIVOT;
        }
        return;
    }
    const index_t row = step % problem.to_rows, col = step / problem.to_rows;
    index_t value = (index_t)from[at(from_strides, row, col)] + problem.shift;
    if (problem.operation == Operation_Confine)
        value = value < step ? step : SMALLER(value, problem.length - 1);
    if (problem.operation == Operation_KeepNonFinite) value = SMALLER(value, 0);
    if (problem.operation == Operation_FromScale)
        value = is_non_finite(value) ? value - NON_FINITE - 1 : from[from_strides.row];
    to[matrix_start(to_strides, matrix) + at(to_strides, row, col)] = value;
}
