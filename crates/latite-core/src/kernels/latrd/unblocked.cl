// Reduces whole small matrices to Hessenberg, tridiagonal or bidiagonal form, in registers:
// LAPACK's gehd2, sytd2 and gebd2.
//
// A matrix has SIDE x SIDE threads, over which it lies cyclically. A thread's elements are its
// tile, and of a Hermitian matrix it holds only the blocks of one triangle. Rows and columns are
// numbered from the last, so what is left to reduce is always the first bands of the tiles. The
// steps are thus one rolled loop, which takes the size at run time. A line that is finished is
// stored at once, and later steps may spoil its copy.
//
// Defines: those of form.h; SIDE; TILE_ROWS and TILE_COLS; MATRIX_ELEMENTS, the local memory that
// each matrix has.

#define MATRIX_THREADS (SIDE * SIDE)
#define GROUP_MATRICES (THREADS / MATRIX_THREADS)
#define OWN ((int)((unsigned)THREAD % MATRIX_THREADS))
#define LANES SMALLER(WARP, MATRIX_THREADS)
#define MATRIX_BARRIER() BARRIER_AMONG(MATRIX_THREADS)
#define CAPACITY (SIDE * TILE_ROWS)
#define TILE(i, j) tile[(j)*TILE_ROWS + (i)]

// The index of the thread's row or column in a band.
FUNCTION int index_in(int side, int band) {
    return band * SIDE + (side == ROWS ? OWN % SIDE : OWN / SIDE);
}

FUNCTION int bands_of(int side) { return side == ROWS ? TILE_ROWS : TILE_COLS; }

// Bands are skipped so many at a time, since each branch makes the loads after it wait.
#define GRAIN (TILE_ROWS > 8 ? 4 : 2)
#define FOR_BANDS(band, end)                                                                       \
    UNROLL_ON_GPU                                                                                  \
    for (int band = 0; band < (end); band++)
#define FOR_LIVE(band, end, live)                                                                  \
    FOR_BANDS (band, end)                                                                          \
        if (band / GRAIN * GRAIN < (live))

// Loops over the elements (i, j) of the tile whose larger index is `band`.
#define FOR_BAND(i, j, band)                                                                       \
    UNROLL_ON_GPU                                                                                  \
    for (int n = 0, i = 0, j = (band); n <= 2 * (band); n++, j -= i == (band), i += i < (band))    \
        if (j < TILE_COLS)

typedef struct {
    scalar line[CAPACITY];
    scalar v[CAPACITY];
    scalar w[CAPACITY];
    // Each thread's share of the sum for each of its lines. The padding spares conflicts of banks.
    scalar shares[1 + IS_TRIDIAGONAL][TILE_ROWS][SIDE][SIDE + 1];
    scalar quadratic_parts[MATRIX_THREADS / LANES];
} Workspace;

typedef char the_workspace_fits[sizeof(Workspace) <= MATRIX_ELEMENTS * SCALAR_BYTES ? 1 : -1];

#define OWN_SHARE(work, side, band)                                                                \
    (work)->shares[IS_TRIDIAGONAL && (side)][band][OWN / SIDE][OWN % SIDE]

// A matrix from its last element on. One that is past the end of the batch has no extents.
typedef struct {
    GLOBAL scalar* last;
    Strides strides;
    int extents[2];
} Matrix;

FUNCTION GLOBAL scalar* entry_of(Matrix a, int row, int col) {
    return a.last - at(a.strides, row, col);
}

FUNCTION void load_tile(scalar* tile, Matrix a) {
    FOR_BANDS (j, TILE_COLS) {
        const int col = index_in(COLS, j);
        GLOBAL const scalar* entry = entry_of(a, index_in(ROWS, 0), col);
        FOR_BANDS (i, IS_TRIDIAGONAL ? j + 1 : TILE_ROWS) {
            const int row = index_in(ROWS, i);
            const bool is_mirrored = IS_TRIDIAGONAL && i == j && row > col;
            const bool exists = row < a.extents[ROWS] && col < a.extents[COLS];
            // The host has made the columns contiguous.
            GLOBAL const scalar* const stored =
                is_mirrored ? entry_of(a, col, row) : entry - i * SIDE;
            TILE(i, j) = conjugate_if(is_mirrored, exists ? *stored : ZERO);
        }
    }
}

// Copies one column to the workspace or, if its elements are numbered by the COLS, one row.
FUNCTION void publish_line(const scalar* tile, int side, int index, LOCAL Workspace* work) {
    FOR_BANDS (band, bands_of(!side)) {
        // A test of the band alone would let the compiler index the tile, and move it to memory.
        if (index_in(!side, band) != index) continue;
        FOR_BANDS (n, IS_TRIDIAGONAL ? band + 1 : bands_of(side))
            work->line[index_in(side, n)] = side == ROWS ? TILE(n, band) : TILE(band, n);
    }
    // A line is stored by other threads than those that loaded it.
    FULL_BARRIER_AMONG(MATRIX_THREADS);
}

// Each warp sums the whole tail, which spares a barrier.
FUNCTION real squares_of_tail(int head, real scale, LOCAL const Workspace* work) {
    real squares = 0;
    UNROLL_ON_GPU_BY(8)
    for (int first = 0; first < CAPACITY; first += LANES) {
        const int n = first + OWN % LANES;
        squares += n < head ? squared_modulus(times_real(work->line[n], scale)) : 0;
    }
    return sum_among(LANES, squares);
}

// Makes the reflector of a line, publishes its vector, stores the line, and returns tau. With a
// negative `head` there is nothing to reflect.
FUNCTION scalar finish_line(const scalar* tile, int side, int index, int head, Matrix a,
                            LOCAL Workspace* work) {
    publish_line(tile, side, index, work);
    const scalar first = head < 0 ? ONE : work->line[head];
    real squares = squares_of_tail(head, 1, work);
    // A graded matrix needs the reflectors of its tiny vectors too.
    const real scale = scale_for_squares(squared_modulus(first) + squares);
    if (count_in_warp(scale != 1)) squares = squares_of_tail(head, scale, work);
    const Reflector reflector = reflector_of(first, squares, scale);

    const int end = min(IS_HESSENBERG ? CAPACITY : head + 1 + IS_TRIDIAGONAL, a.extents[side]);
    UNROLL_ON_GPU
    for (int start = 0; start < CAPACITY; start += MATRIX_THREADS) {
        const int n = start + OWN;
        if (n >= CAPACITY) continue;
        scalar value = n <= head || n < end ? work->line[n] : ZERO;
        if (n < head) value = divided(value, reflector.divisor);
        work->v[n] = n < head ? value : from_parts(n == head, 0);
        if (n == head) value = reflector.beta;
        if (IS_TRIDIAGONAL && n > head) value = from_parts(real_part(value), 0);
        if (n < end) *(side == ROWS ? entry_of(a, n, index) : entry_of(a, index, n)) = value;
    }
    MATRIX_BARRIER();
    return reflector.tau;
}

// Adds up the threads' shares for one row or column.
FUNCTION scalar sum_of_shares(int side, int index, LOCAL const Workspace* work) {
    const int band = (unsigned)index / SIDE, place = (unsigned)index % SIDE;
    scalar sums[2] = {ZERO, ZERO};
    UNROLL_ON_GPU
    for (int n = 0; n < SIDE; n++) {
        const int down = side == ROWS ? place : n, across = side == ROWS ? n : place;
        sums[n % 2] = add(sums[n % 2], work->shares[IS_TRIDIAGONAL && side][band][across][down]);
    }
    return add(sums[0], sums[1]);
}

#if IS_TRIDIAGONAL

// A = H^H * A * H, as A - v * w^H - w * v^H.
FUNCTION void reflect_hermitian(scalar* tile, int live, scalar tau, LOCAL Workspace* work) {
    scalar v[TILE_ROWS], w[TILE_ROWS];
    real quadratic = 0;
    FOR_LIVE (j, TILE_COLS, live) {
        const scalar across = work->v[index_in(COLS, j)];
        v[j] = work->v[index_in(ROWS, j)];
        w[j] = multiply(TILE(j, j), across);
        scalar mirrored = ZERO;
        FOR_BANDS (i, j) {
            w[i] = multiply_add(TILE(i, j), across, w[i]);
            mirrored = multiply_add(conjugate_if(true, TILE(i, j)), v[i], mirrored);
        }
        OWN_SHARE(work, COLS, j) = mirrored;
        quadratic += real_part(multiply(conjugate_if(true, v[j]), w[j])) +
                     2 * real_part(multiply(conjugate_if(true, across), mirrored));
    }
    FOR_LIVE (i, TILE_ROWS, live) OWN_SHARE(work, ROWS, i) = w[i];
    quadratic = sum_among(LANES, quadratic);
    if (OWN % LANES == 0) work->quadratic_parts[OWN / LANES] = from_parts(quadratic, 0);
    MATRIX_BARRIER();

    KEEP_ROLLED
    for (int n = OWN; n < live * SIDE; n += MATRIX_THREADS) {
        quadratic = 0;
        UNROLL_ON_GPU_BY(8)
        for (int part = 0; part < MATRIX_THREADS / LANES; part++)
            quadratic += real_part(work->quadratic_parts[part]);
        const scalar product = add(sum_of_shares(ROWS, n, work), sum_of_shares(COLS, n, work));
        work->w[n] = multiply_add(tau, product,
                                  times_real(work->v[n], -squared_modulus(tau) * quadratic / 2));
    }
    MATRIX_BARRIER();

    FOR_LIVE (j, TILE_COLS, live) {
        const scalar v_across = conjugate_if(true, work->v[index_in(COLS, j)]);
        const scalar w_across = conjugate_if(true, work->w[index_in(COLS, j)]);
        w[j] = work->w[index_in(ROWS, j)];
        FOR_BANDS (i, j + 1)
            TILE(i, j) =
                multiply_subtract(v[i], w_across, multiply_subtract(w[i], v_across, TILE(i, j)));
    }
}

#else

// Subtracts conj(tau) * v * v^H * x from each line x whose elements are numbered by `side`. With
// `conjugates`, it uses the conjugates of tau and v.
FUNCTION void reflect(scalar* tile, int side, int live, scalar tau, bool conjugates,
                      LOCAL Workspace* work) {
    scalar v[TILE_ROWS], w[TILE_ROWS];
    FOR_LIVE (band, TILE_ROWS, live) {
        v[band] = conjugate_if(conjugates, work->v[index_in(side, band)]);
        w[band] = ZERO;
        FOR_BAND (i, j, band) {
            const int along = side == ROWS ? i : j, line = side == ROWS ? j : i;
            w[line] = multiply_add(conjugate_if(true, v[along]), TILE(i, j), w[line]);
        }
    }
    FOR_LIVE (band, bands_of(!side), live) OWN_SHARE(work, !side, band) = w[band];
    MATRIX_BARRIER();

    KEEP_ROLLED
    for (int n = OWN; n < min(live, bands_of(!side)) * SIDE; n += MATRIX_THREADS)
        work->w[n] = multiply(conjugate_if(!conjugates, tau), sum_of_shares(!side, n, work));
    MATRIX_BARRIER();

    FOR_LIVE (band, TILE_ROWS, live) {
        if (band < bands_of(!side)) w[band] = work->w[index_in(!side, band)];
        FOR_BAND (i, j, band) {
            const int along = side == ROWS ? i : j, line = side == ROWS ? j : i;
            TILE(i, j) = multiply_subtract(v[along], w[line], TILE(i, j));
        }
    }
}

#endif

KERNEL reduce_unblocked(index_t first_group, index_t count, int rows, int cols,
                        GLOBAL scalar* matrices, Strides strides, GLOBAL scalar* taus,
                        Strides tau_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, GROUP_MATRICES * MATRIX_ELEMENTS);
    const int slot = (unsigned)THREAD / MATRIX_THREADS;
    LOCAL Workspace* const work =
        (LOCAL Workspace*)((LOCAL scalar*)pinned_local(declared) + slot * MATRIX_ELEMENTS);
    const bool exists = GROUP * GROUP_MATRICES + slot < count, has_taus = exists && OWN == 0;
    const index_t matrix = exists ? GROUP * GROUP_MATRICES + slot : 0;
    const Matrix a = {matrices + matrix_start(strides, matrix) + at(strides, rows - 1, cols - 1),
                      strides,
                      {exists ? rows : 0, exists ? cols : 0}};
    taus += matrix_start(tau_strides, matrix);
    scalar tile[TILE_ROWS * TILE_COLS];
    load_tile(tile, a);

    KEEP_ROLLED
    for (int step = 0; step < cols; step++) {
        const int row = rows - 1 - step, col = cols - 1 - step, head = row - !IS_BIDIAGONAL;
        // The rows above a Hessenberg matrix's diagonal take every reflector.
        const int live =
            min(((IS_HESSENBERG ? rows - 1 : row) / (SIDE * GRAIN) + 1) * GRAIN, TILE_ROWS);
        scalar tau = finish_line(tile, ROWS, col, head, a, work);
        if (has_taus && head >= 0) taus[at(tau_strides, step, ROWS)] = tau;
#if IS_TRIDIAGONAL
        reflect_hermitian(tile, live, tau, work);
#else
        reflect(tile, ROWS, live, tau, false, work);
#if IS_BIDIAGONAL
        tau = finish_line(tile, COLS, row, col - 1, a, work);
        if (has_taus && col > 0) taus[at(tau_strides, step, COLS)] = tau;
#endif
        reflect(tile, COLS, live, tau, IS_HESSENBERG, work);
#endif
    }
}
