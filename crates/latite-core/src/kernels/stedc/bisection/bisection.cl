// Copies the sorted values of normalised tridiagonal or, if IS_BIDIAGONAL, bidiagonal matrices, and
// recomputes the small ones by bisection on Sturm counts, as LAPACK's stebz does.
//
// A thread takes one value. It searches the bits of the number, so it ends within a fixed number of
// steps whatever the exponent. A count is one long chain of divisions, so it runs several at once.

#define POINTS 3
#define MIN_NORMAL BY_PRECISION(0x1p-126f, 0x1p-1022)

typedef BY_PRECISION(int, index_t) Bits;
typedef union {
    real number;
    Bits bits;
} Both;

// Neighbouring numbers have neighbouring places.
FUNCTION Bits place_of_number(real number) {
    Both both;
    both.number = fabs(number);
    return number < 0 ? -both.bits : both.bits;
}

FUNCTION real number_at(Bits place) {
    Both both;
    both.bits = place < 0 ? -place : place;
    return place < 0 ? -both.number : both.number;
}

// For each point, the values that are no greater. A bidiagonal matrix's are the upper half of those
// of the tridiagonal one that has a zero diagonal, and its elements in turn beside that.
FUNCTION void count_values(GLOBAL const real* matrix, ChainArgument chain, const real* points,
                           int* counts) {
    real pivots[POINTS];
    UNROLL_ON_GPU
    for (int n = 0; n < POINTS; n++) {
        pivots[n] = 1;
        counts[n] = IS_BIDIAGONAL ? -(int)chain.order : 0;
    }
    real beside = 0;
    UNROLL_BY(4)
    for (index_t row = 0; row < chain.order << IS_BIDIAGONAL; row++) {
        const index_t col = row >> IS_BIDIAGONAL, next = col + (IS_BIDIAGONAL ? row & 1 : 1);
        const real diagonal = IS_BIDIAGONAL ? 0 : matrix[at(chain.strides, col, col)];
        UNROLL_ON_GPU
        for (int n = 0; n < POINTS; n++) {
            const real pivot =
                (diagonal - points[n]) - beside * (beside * reciprocal_of(pivots[n]));
            pivots[n] = fabs(pivot) < MIN_NORMAL ? -MIN_NORMAL : pivot;
            counts[n] += pivot < MIN_NORMAL;
        }
        beside = matrix[at(chain.strides, SMALLER(next, chain.order - 1), col)];
    }
}

// A value is small if it is under `smallness` times the largest. It moves by at most `reach` times
// the largest, and stays small, so the values stay in order.
KERNEL bisect_small_values(index_t first_group, ChainArgument chain, GLOBAL const real* buffer,
                           GLOBAL const real* from, Strides from_strides, GLOBAL real* to,
                           Strides to_strides, real smallness, real reach) {
    const index_t thread = GROUP * THREADS + THREAD;
    const index_t matrix = thread / chain.order, own = thread - matrix * chain.order;
    if (matrix >= chain.all_nodes) return;
    from += matrix_start(from_strides, matrix);
    const real largest = fmax(fabs(from[0]), fabs(from[(chain.order - 1) * from_strides.row]));
    const real limit = smallness * largest;
    real value = from[own * from_strides.row];
    if (fabs(value) < limit) {
        const int rank = IS_BIDIAGONAL ? chain.order - 1 - own : own;
        // The value is over `low`, and at most `high`.
        Bits low = place_of_number(fmax(value - reach * largest, IS_BIDIAGONAL ? 0 : -limit));
        Bits high = place_of_number(fmin(value + reach * largest, limit));
        while (low + 1 < high) {
            const Bits start = low, step = (high - low + POINTS) / (POINTS + 1);
            real points[POINTS];
            int counts[POINTS];
            UNROLL_ON_GPU
            for (int n = 0; n < POINTS; n++) points[n] = number_at(start + (n + 1) * step);
            count_values(buffer + matrix_start(chain.strides, matrix), chain, points, counts);
            UNROLL_ON_GPU
            for (int n = 0; n < POINTS; n++) {
                const Bits place = start + (n + 1) * step;
                if (place < high && counts[n] > rank) high = place;
                if (place < high) low = place;
            }
        }
        value = fabs(number_at(high)) <= MIN_NORMAL ? 0 : number_at(high);
    }
    to[matrix_start(to_strides, matrix) + own * to_strides.row] = value;
}
