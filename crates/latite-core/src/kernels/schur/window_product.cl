// X = X * U in place, for the three blocks that a transformation of a diagonal window reaches: what
// lies above the window, the adjoint of what lies beside it, and the Schur vectors.
//
// A work-group copies a strip of rows into local memory, and each thread then finds tiles of the
// product. One launch serves where a general product would take three, and three copies.
//
// Defines: CAPACITY, the widest window; STRIP, the rows of a work-group; STAGES_U, whether U is
// copied into local memory too.

#define SIDE 4
#define DOWN (STRIP / SIDE)
#define STAGED(row, col) staged[(row) + (col) * (STRIP + 1)]

#if STAGES_U
#define U(row, col) staged[(STRIP + 1) * CAPACITY + (row) + (col) * (CAPACITY | 1)]
#else
#define U(row, col) u[(row) + (col)*width]
#endif

#define FOR_SIDE(index)                                                                            \
    UNROLL                                                                                         \
    for (int index = 0; index < SIDE; index++)

KERNEL multiply_by_window(index_t first_group, Blocks blocks, GLOBAL const scalar* u,
                          GLOBAL scalar* above, ConjStrides above_strides, GLOBAL scalar* beside,
                          ConjStrides beside_strides, GLOBAL scalar* z, ConjStrides z_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, staged, (STRIP + 1 + STAGES_U * (CAPACITY | 1)) * CAPACITY);
    const int width = blocks.width;
    const int strips[2] = {(blocks.rows[0] + STRIP - 1) / STRIP,
                           (blocks.rows[1] + STRIP - 1) / STRIP};
    const int block = (GROUP >= strips[0]) + (GROUP >= strips[0] + strips[1]);
    const int top = ((int)GROUP - (block > 0) * strips[0] - (block > 1) * strips[1]) * STRIP;
    const int rows = (block == 0   ? blocks.rows[0]
                      : block == 1 ? blocks.rows[1]
                                   : blocks.rows[2]) -
                     top;
    Matrix x = matrix_of(z, z_strides, 0);
    if (block == 0) x = matrix_of(above, above_strides, 0);
    if (block == 1) x = matrix_of(beside, beside_strides, 0);

#if STAGES_U
    UNROLL_ON_GPU_BY(16)
    for (int n = THREAD; n < CAPACITY * width; n += THREADS)
        U(n % CAPACITY, n / CAPACITY) = u[min(n % CAPACITY, width - 1) + n / CAPACITY * width];
#endif
    UNROLL_ON_GPU_BY(4)
    for (int n = THREAD; n < STRIP * width; n += THREADS) {
        const int i = block == 1 ? n / width : n % STRIP, j = block == 1 ? n % width : n / STRIP;
        STAGED(i, j) = i < rows ? get(x, top + i, j) : ZERO;
    }
    FULL_BARRIER();

    for (int tile = THREAD; tile / DOWN * SIDE < width; tile += THREADS) {
        const int row = tile % DOWN, left = tile / DOWN * SIDE;
        scalar sums[SIDE][SIDE];
        FOR_SIDE (j)
            FOR_SIDE (i) sums[j][i] = ZERO;
        UNROLL_ON_GPU_BY(8)
        for (int k = 0; k < width; k++) {
            FOR_SIDE (j) {
                const scalar factor = U(k, min(left + j, width - 1));
                FOR_SIDE (i)
                    sums[j][i] = multiply_add(STAGED(row + i * DOWN, k), factor, sums[j][i]);
            }
        }
        FOR_SIDE (j)
            FOR_SIDE (i) {
                if (row + i * DOWN < rows && left + j < width)
                    put(x, top + row + i * DOWN, left + j, sums[j][i]);
            }
    }
}
