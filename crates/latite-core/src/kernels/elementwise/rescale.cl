// Scales each matrix by numbers that are on the device, like LAPACK's lange and lascl together.
//
// A thread takes up to RUN elements of one row, and neighbouring threads take neighbouring rows. So
// tiny matrices leave few threads idle.
//
// Defines: RUN.

#define AT_ONCE 4

RARE_FUNCTION scalar quotient_of(scalar value, real divisor) {
    return divide_by_real(value, divisor);
}

// A thread's elements of one row. Element `diagonal` is on the diagonal.
typedef struct {
    GLOBAL const scalar* from;
    index_t step;
    bool conjugates;
    bool is_hermitian;
    int diagonal;
    int length;
} Run;

// Loads AT_ONCE elements, since each load would wait for a store before it. Missing ones are zero.
FUNCTION void load_from(int first, Run run, scalar* values) {
    UNROLL_ON_GPU
    for (int n = 0; n < AT_ONCE; n++) {
        const scalar value = first + n < run.length ? run.from[(first + n) * run.step] : ZERO;
        const bool is_real = run.is_hermitian && first + n == run.diagonal;
        values[n] = is_real ? from_parts(real_part(value), 0) : conjugate_if(run.conjugates, value);
    }
}

// The run's `size` as a Scale has it. `col` is the column of its first element.
FUNCTION int measure(Run run, index_t col, int kept_exponent) {
    real size = 0;
    int spoilt = RUN;
    KEEP_ROLLED
    for (int first = 0; first < run.length; first += AT_ONCE) {
        scalar values[AT_ONCE];
        load_from(first, run, values);
        UNROLL_ON_GPU
        for (int n = 0; n < AT_ONCE; n++) {
            if (is_finite(values[n]))
                size =
                    fmax(size, fmax(fabs(real_part(values[n])), fabs(imaginary_part(values[n]))));
            else
                spoilt = min(spoilt, first + n);
        }
    }
    if (spoilt < RUN && kept_exponent == 0)
        return NON_FINITE - (int)SMALLER(col + spoilt, NON_FINITE / 2);
    const int excess = size == 0 ? -EXPONENT_BIAS : ilogb(size) - kept_exponent;
    return kept_exponent == 0 || excess > 0 ? excess + EXPONENT_BIAS : 0;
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
    const Run run = {from + offset_of(from_strides, matrix, row, first),
                     from_strides.strides.col,
                     from_strides.conjugates != 0,
                     problem.is_hermitian != 0,
                     clipped(row - first, RUN),
                     clipped((problem.is_hermitian ? row + 1 : problem.cols) - first, RUN)};
    if (problem.pass == Pass_Measure) {
        const int code = measure(run, first, (int)problem.kept_exponent);
        if (code > 0) RAISE_TO(&scales[matrix].size, code);
        return;
    }

    real divisor = 1, factors[2] = {1, 1};
    bool clears;
    if (problem.pass == Pass_Divide) {
        divisors += matrix_start(divisor_strides, matrix);
        divisor = divisors[row * divisor_strides.row];
        clears = divisor <= tolerance * divisors[0] || divisor == 0;
    } else {
        int code = scales[matrix].size;
        if (problem.kept_exponent > 0 && code == 0) {
            if (problem.is_in_place) return;
            code = EXPONENT_BIAS;
        }
        // The whole power may be out of range.
        int power = code == 0 || is_non_finite(code) ? 0 : code - EXPONENT_BIAS;
        if (problem.pass == Pass_Normalise) power = -power;
        factors[0] = power_of_two(power / 2);
        factors[1] = is_non_finite(code) ? INFINITY - INFINITY : power_of_two(power - power / 2);
        if (code == 0 && problem.pass == Pass_Restore) factors[1] = 0;
        clears = problem.pass == Pass_Normalise && is_non_finite(code);
    }

    const int first_scaled = clipped(row - first - problem.scaled_below, RUN);
    const int end_scaled = clipped(row - first + problem.scaled_above + 1, RUN);
    bool overflows = false;
    to += offset_of(to_strides, matrix, row, first);
    KEEP_ROLLED
    for (int start = 0; start < run.length; start += AT_ONCE) {
        scalar values[AT_ONCE];
        load_from(start, run, values);
        UNROLL_ON_GPU
        for (int n = 0; n < AT_ONCE; n++) {
            const int place = start + n;
            if (place >= run.length) continue;
            scalar value = values[n];
            if (clears) {
                value = ZERO;
            } else if (problem.pass == Pass_Divide) {
                value = quotient_of(value, divisor);
            } else if (place >= first_scaled && place < end_scaled) {
                value = times_real(times_real(value, factors[0]), factors[1]);
                overflows |= !is_finite(value);
            }
            to[place * to_strides.strides.col] = conjugate_if(to_strides.conjugates, value);
        }
    }
    if (overflows) RAISE_TO(&scales[matrix].failure, OVERFLOWED);
}
