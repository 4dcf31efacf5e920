// What the resident panels share. They serve a batch, in which each matrix has few work-groups.
//
// Each work-group holds the panel's vectors of the matrix's height in local memory, and repeats the
// little work on them, with THREAD_ROWS rows for each thread. They share only the pass over A, so a
// step has one exchange.
//
// Defines: those of form.h; THREAD_ROWS; IS_COOPERATIVE, if work-groups may share a matrix;
// LOCAL_ELEMENTS, the size of local memory unless the launch gives that.

#define WARPS (THREADS / WARP)
#define OWN_WARP (THREAD / WARP)
#define LANE (THREAD % WARP)
#define FOR_ROWS(i, row)                                                                           \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0, row = THREAD; i < THREAD_ROWS; i++, row += THREADS)

FUNCTION scalar sum_in_warp(scalar value) {
    return from_parts(sum_among(WARP, real_part(value)),
                      IS_COMPLEX ? sum_among(WARP, imaginary_part(value)) : 0);
}

// Sums over the work-group. Its barrier also publishes `parts[WARPS]`.
FUNCTION real sum_in_group(real value, LOCAL scalar* parts) {
    value = sum_among(WARP, value);
    if (LANE == 0) parts[OWN_WARP] = from_parts(value, 0);
    LOCAL_BARRIER();
    real sums[2] = {0, 0};
    UNROLL_ON_GPU
    for (int warp = 0; warp < WARPS; warp++) sums[warp % 2] += real_part(parts[warp]);
    return sums[0] + sums[1];
}

// Makes the reflector of a column from its row `head` down, and writes its vector.
FUNCTION Reflector make_reflector(const scalar* column, int head, LOCAL scalar* v, int pitch,
                                  LOCAL scalar* parts) {
    real squares = 0;
    FOR_ROWS (i, row) {
        if (row == head) parts[WARPS] = column[i];
        if (row > head) squares += squared_modulus(column[i]);
    }
    squares = sum_in_group(squares, parts);
    const Reflector reflector = normalised_reflector_of(parts[WARPS], squares);
    FOR_ROWS (i, row) {
        if (row < pitch)
            v[row] = row > head ? multiply(column[i], reflector.divisor.reciprocal)
                                : from_parts(row == head, 0);
    }
    return reflector;
}

// Finds the dot products of the first `count` vectors with the next. A warp takes one at a time.
FUNCTION void find_dots(LOCAL const scalar* vectors, int pitch, int count, LOCAL scalar* dots) {
    KEEP_ROLLED
    for (int n = OWN_WARP; n < count; n += WARPS) {
        scalar dot = ZERO;
        UNROLL_ON_GPU_BY(4)
        for (int row = LANE; row < pitch; row += WARP)
            dot = multiply_add(conjugate_if(true, vectors[n * pitch + row]),
                               vectors[count * pitch + row], dot);
        dot = sum_in_warp(dot);
        if (LANE == 0) dots[n] = dot;
    }
}

// A sum of one vector from each of a matrix's work-groups.
typedef struct {
    GLOBAL scalar* parts; // for the even and the odd steps, one from each work-group
    GLOBAL int* arrivals;
    int pitch;
    int groups;
    int rank;
    int step;
} Exchange;

FUNCTION GLOBAL scalar* part_from(int rank, Exchange exchange) {
    return exchange.parts + (exchange.step % 2 * exchange.groups + rank) * exchange.pitch;
}

// Sends the threads' values to all work-groups, and leaves zeros in their place, unless it is
// alone.
FUNCTION void send_parts(scalar* values, int length, Exchange exchange) {
#if IS_COOPERATIVE
    FOR_ROWS (i, row) {
        if (exchange.groups == 1 || row >= length) continue;
        part_from(exchange.rank, exchange)[row] = values[i];
        values[i] = ZERO;
    }
    FULL_BARRIER();
    if (THREAD == 0 && exchange.groups > 1) signal_counter(exchange.arrivals);
#endif
}

// Adds what has been sent. Every work-group adds in one order, and so gets the same bits.
FUNCTION void add_parts(scalar* values, int length, Exchange exchange) {
#if IS_COOPERATIVE
    const int senders = exchange.groups > 1 ? exchange.groups : 0;
    await_counter(exchange.arrivals, THREAD == 0 ? (exchange.step + 1) * senders : 0);
    FULL_BARRIER();
    UNROLL_ON_GPU_BY(4)
    for (int rank = 0; rank < senders; rank++) {
        FOR_ROWS (i, row)
            values[i] = add(values[i], row < length ? part_from(rank, exchange)[row] : ZERO);
    }
#endif
}
