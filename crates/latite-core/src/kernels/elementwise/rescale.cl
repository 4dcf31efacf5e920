// Scales each matrix by numbers that are on the device, like LAPACK's lange and lascl together.
//
// A thread takes up to RUN elements of one row, and neighbouring threads take neighbouring rows. So
// tiny matrices leave few threads idle.
//
// Defines: RUN.

#define AHEAD 4

FUNCTION int size_code(scalar value, index_t col) {
    const real size = fmax(fabs(real_part(value)), fabs(imaginary_part(value)));
    if (!is_finite(value)) return NON_FINITE - (int)SMALLER(col, NON_FINITE / 2);
    return size == 0 ? 0 : ilogb(size) + EXPONENT_BIAS;
}

// Dividing reads a column of `divisors`. The other passes have a `Scale` for each matrix.
KERNEL rescale(index_t first_group, Problem problem, GLOBAL const scalar* from,
               ConjStrides from_strides, GLOBAL scalar* to, ConjStrides to_strides,
               GLOBAL Scale* scales, GLOBAL const real* divisors, Strides divisor_strides,
               real tolerance) {
    const index_t number = GROUP * THREADS + THREAD, runs = (problem.cols + RUN - 1) / RUN;
    const index_t batch_run = number / problem.rows, row = number - batch_run * problem.rows;
    // For a tiny matrix, a division is much of the work.
    const index_t matrix = runs > 1 ? batch_run / runs : batch_run;
    const index_t first = (batch_run - matrix * runs) * RUN;
    if (matrix >= problem.count || (problem.is_hermitian && first > row)) return;
    const index_t end = SMALLER(first + RUN, problem.is_hermitian ? row + 1 : problem.cols);

    int code = 0;
    real divisor = 1, factors[2] = {1, 1};
    if (problem.pass == Pass_Divide) {
        divisors += matrix_start(divisor_strides, matrix);
        divisor = divisors[row * divisor_strides.row];
        if (divisor <= tolerance * divisors[0]) divisor = 0;
    } else if (problem.pass != Pass_Measure) {
        code = scales[matrix].size;
        if (problem.kept_exponent > 0 && code == 0) {
            if (problem.is_in_place) return;
            code = EXPONENT_BIAS;
        }
        // The whole power may be out of range.
        int power = code == 0 || is_non_finite(code) ? 0 : code - EXPONENT_BIAS;
        if (problem.pass == Pass_Normalise) power = -power;
        factors[0] = ldexp((real)1, power / 2);
        factors[1] = is_non_finite(code) ? INFINITY - INFINITY : ldexp((real)1, power - power / 2);
        if (code == 0 && problem.pass == Pass_Restore) factors[1] = 0;
    }

    from += offset_of(from_strides, matrix, row, 0);
    to += offset_of(to_strides, matrix, row, 0);
    // Each load would wait for the stores before it, so they run ahead.
    scalar ahead[AHEAD];
    UNROLL_ON_GPU
    for (int n = 0; n < AHEAD; n++)
        ahead[n] = first + n < end ? from[(first + n) * from_strides.strides.col] : ZERO;
    UNROLL_ON_GPU_BY(4)
    for (index_t col = first; col < end; col++) {
        scalar value = conjugate_if(from_strides.conjugates, ahead[0]);
        UNROLL_ON_GPU
        for (int n = 1; n < AHEAD; n++) ahead[n - 1] = ahead[n];
        if (col + AHEAD < end) ahead[AHEAD - 1] = from[(col + AHEAD) * from_strides.strides.col];
        if (problem.is_hermitian && row == col) value = from_parts(real_part(value), 0);
        if (problem.pass == Pass_Measure) {
            const int own = size_code(value, col), excess = own - (int)problem.kept_exponent;
            if (problem.kept_exponent == 0 || (excess > EXPONENT_BIAS && !is_non_finite(own)))
                code = max(code, excess);
            continue;
        }
        if (problem.pass == Pass_Divide) {
            value = divisor == 0 ? ZERO : divide_by_real(value, divisor);
        } else if (problem.pass == Pass_Normalise && is_non_finite(code)) {
            value = ZERO;
        } else if (row - col <= problem.scaled_below && col - row <= problem.scaled_above) {
            value = times_real(times_real(value, factors[0]), factors[1]);
            if (!is_finite(value)) RAISE_TO(&scales[matrix].failure, OVERFLOWED);
        }
        to[col * to_strides.strides.col] = conjugate_if(to_strides.conjugates, value);
    }
    if (problem.pass == Pass_Measure && code > 0) RAISE_TO(&scales[matrix].size, code);
}
