// Copies the sorted values of normalised tridiagonal or bidiagonal matrices, and recomputes the
// small ones by bisection on Sturm counts, as LAPACK's stebz does.
//
// A thread takes one value. It searches the bits of the number, so it ends within a fixed number of
// steps whatever the exponent. Each division of a count waits for the one before, so a thread
// counts at several points at once.
//
// Defines: IS_BIDIAGONAL.

#define POINTS 3
#define MIN_NORMAL BY_PRECISION(0x1p-126f, 0x1p-1022)

typedef union {
    real number;
    real_bits bits;
} RealBits;

// Numbers the reals in order, so that adjacent ones differ by 1.
FUNCTION real_bits ordinal_of(real number) {
    RealBits both;
    both.number = fabs(number);
    return number < 0 ? -both.bits : both.bits;
}

FUNCTION real number_at(real_bits ordinal) {
    RealBits both;
    both.bits = ordinal < 0 ? -ordinal : ordinal;
    return ordinal < 0 ? -both.number : both.number;
}

// Counts the values that are at most each point. A bidiagonal matrix's values are the upper half of
// the spectrum of its Golub-Kahan form: a tridiagonal matrix of twice the order, with a zero
// diagonal, and the elements d1, e1, d2, ... beside that.
FUNCTION void count_values(GLOBAL const real* matrix, PartitionShape shape, const real* points,
                           int* counts) {
    real pivots[POINTS];
    UNROLL_ON_GPU
    for (int n = 0; n < POINTS; n++) {
        pivots[n] = 1;
        counts[n] = IS_BIDIAGONAL ? -(int)shape.order : 0;
    }
    real off_diagonal = 0;
    UNROLL_BY(4)
    for (index_t row = 0; row < shape.order << IS_BIDIAGONAL; row++) {
        const index_t col = row >> IS_BIDIAGONAL, next = col + (IS_BIDIAGONAL ? row & 1 : 1);
        const real diagonal = IS_BIDIAGONAL ? 0 : matrix[at(shape.strides, col, col)];
        UNROLL_ON_GPU
        for (int n = 0; n < POINTS; n++) {
            const real pivot =
                (diagonal - points[n]) - off_diagonal * (off_diagonal * reciprocal_of(pivots[n]));
            pivots[n] = fabs(pivot) < MIN_NORMAL ? -MIN_NORMAL : pivot;
            counts[n] += pivot < MIN_NORMAL;
        }
        off_diagonal = matrix[at(shape.strides, SMALLER(next, shape.order - 1), col)];
    }
}

// A value is small if it is under `threshold` times the largest. It moves by at most `radius` times
// the largest, and stays small, so the values stay in order.
KERNEL bisect_small_values(index_t first_group, PartitionShape shape, GLOBAL const real* buffer,
                           GLOBAL const real* from, Strides from_strides, GLOBAL real* to,
                           Strides to_strides, real threshold, real radius) {
    const index_t thread = GROUP * THREADS + THREAD;
    const index_t matrix = thread / shape.order, own = thread - matrix * shape.order;
    if (matrix >= shape.all_nodes) return;
    from += matrix_start(from_strides, matrix);
    const real largest = fmax(fabs(from[0]), fabs(from[(shape.order - 1) * from_strides.row]));
    const real limit = threshold * largest;
    real value = from[own * from_strides.row];
    if (fabs(value) < limit) {
        const int rank = IS_BIDIAGONAL ? shape.order - 1 - own : own;
        // The value is over `low`, and at most `high`.
        real_bits low = ordinal_of(fmax(value - radius * largest, IS_BIDIAGONAL ? 0 : -limit));
        real_bits high = ordinal_of(fmin(value + radius * largest, limit));
        while (low + 1 < high) {
            const real_bits start = low, step = (high - low + POINTS) / (POINTS + 1);
            real points[POINTS];
            int counts[POINTS];
            UNROLL_ON_GPU
            for (int n = 0; n < POINTS; n++) points[n] = number_at(start + (n + 1) * step);
            count_values(buffer + matrix_start(shape.strides, matrix), shape, points, counts);
            UNROLL_ON_GPU
            for (int n = 0; n < POINTS; n++) {
                const real_bits ordinal = start + (n + 1) * step;
                if (ordinal < high && counts[n] > rank) high = ordinal;
                if (ordinal < high) low = ordinal;
            }
        }
        value = fabs(number_at(high)) <= MIN_NORMAL ? 0 : number_at(high);
    }
    to[matrix_start(to_strides, matrix) + own * to_strides.row] = value;
}
