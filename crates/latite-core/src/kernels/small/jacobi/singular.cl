// The singular value decomposition of tiny matrices that are not wide, like LAPACK's gesvj.
//
// A thread makes the columns of A*V orthogonal, in its registers. Dividing them by their lengths
// would give a deficient matrix no orthogonal U. So U and the values come from the QR factors of
// A*V, in which R is diagonal.
//
// Defines: those of one_sided.h and results.h; VECTORS, the columns of U; IS_POLAR, whether the
// results are the polar factors U * V^H and V * S * V^H in place of U and V, with no values.

// The rotation that takes [x; y] to [length; 0].
typedef struct {
    scalar cosine, sine;
    real length;
} Givens;

FUNCTION Givens givens_of(scalar x, scalar y) {
    // The scaling of the matrix keeps squares from overflowing, but not from underflowing.
    const real size = fmax(greater_part(x), greater_part(y));
    const bool is_small = size < BY_PRECISION(0x1p-35f, 0x1p-400);
    const real up = is_small ? BY_PRECISION(0x1p95f, 0x1p700) : 1;
    const real down = is_small ? BY_PRECISION(0x1p-95f, 0x1p-700) : 1;
    x = times_real(x, up);
    y = times_real(y, up);
    const real length = sqrt(squared_modulus(x) + squared_modulus(y));
    const real divisor = length > 0 ? length : 1;
    const Givens givens = {length > 0 ? divide_by_real(x, divisor) : ONE,
                           divide_by_real(y, divisor), length * down};
    return givens;
}

FUNCTION void rotate_rows(scalar* x, scalar* y, Givens givens) {
    const scalar old = *x;
    *x = multiply_add(conjugate_if(true, givens.sine), *y,
                      multiply(conjugate_if(true, givens.cosine), old));
    *y = multiply_subtract(givens.sine, old, multiply(givens.cosine, *y));
}

// Puts the large columns first, since only a negligible one need not be orthogonal to the others.
FUNCTION void sort_columns(Column* columns) {
    real sizes[COLS];
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        sizes[j] = 0;
        UNROLL_ON_GPU
        for (int i = 0; i < ROWS; i++) sizes[j] += magnitude(columns[j].image[i]);
        UNROLL_ON_GPU
        for (int k = j; k > 0; k--) {
            const bool swaps = sizes[k] > sizes[k - 1];
            const Column earlier = columns[k - 1], later = columns[k];
            const real earlier_size = sizes[k - 1];
            if (!swaps) continue;
            columns[k - 1] = later;
            columns[k] = earlier;
            sizes[k - 1] = sizes[k];
            sizes[k] = earlier_size;
        }
    }
}

// Finds R's diagonal, which is not negative, and the columns of Q^H.
FUNCTION void factor_images(Column* columns, real* diagonal, scalar adjoint[ROWS][ROWS]) {
    UNROLL_ON_GPU
    for (int k = 0; k < ROWS; k++) {
        UNROLL_ON_GPU
        for (int i = 0; i < ROWS; i++) adjoint[k][i] = from_parts(i == k, 0);
    }
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        scalar* own = columns[j].image;
        UNROLL_ON_GPU
        for (int i = j + 1; i < ROWS; i++) {
            const Givens givens = givens_of(own[j], own[i]);
            own[j] = from_parts(diagonal[j] = givens.length, 0);
            UNROLL_ON_GPU
            for (int k = j + 1; k < COLS; k++)
                rotate_rows(columns[k].image + j, columns[k].image + i, givens);
            UNROLL_ON_GPU
            for (int k = 0; k < ROWS; k++) rotate_rows(adjoint[k] + j, adjoint[k] + i, givens);
        }
    }
#if ROWS == COLS
    // The last element has met no rotation, and still has a sign.
    const Givens last = givens_of(columns[COLS - 1].image[COLS - 1], ZERO);
    diagonal[COLS - 1] = last.length;
    UNROLL_ON_GPU
    for (int k = 0; k < ROWS; k++)
        adjoint[k][COLS - 1] = multiply(conjugate_if(true, last.cosine), adjoint[k][COLS - 1]);
#endif
}

#if IS_POLAR
// These two put a polar factor into a thread's local memory, by columns.
FUNCTION void stage_unitary_factor(LOCAL scalar* own, const Column* columns,
                                   scalar adjoint[ROWS][ROWS], real spoilt) {
    UNROLL_ON_GPU
    for (int n = 0; n < ROWS * COLS; n++) {
        scalar sum = from_parts(spoilt, 0);
        UNROLL_ON_GPU
        for (int k = 0; k < COLS; k++)
            sum = multiply_add(adjoint[n % ROWS][k], columns[k].vector[n / ROWS], sum);
        own[n] = conjugate_if(true, sum);
    }
}

FUNCTION void stage_hermitian_factor(LOCAL scalar* own, const Column* columns, const real* sigmas,
                                     int power, real spoilt) {
    UNROLL_ON_GPU
    for (int n = 0; n < COLS * COLS; n++) {
        const int i = n % COLS, j = n / COLS;
        if (i < j) continue;
        scalar sum = from_parts(spoilt, 0);
        UNROLL_ON_GPU
        for (int k = 0; k < COLS; k++)
            sum = multiply_add(times_real(columns[k].vector[i], sigmas[k]),
                               conjugate_if(true, columns[k].vector[j]), sum);
        sum = from_parts(ldexp(real_part(sum), -power),
                         i == j ? 0 : ldexp(imaginary_part(sum), -power));
        own[j + i * COLS] = conjugate_if(true, sum);
        own[n] = sum;
    }
}
#endif

KERNEL decompose_by_jacobi(index_t first_group, Problem problem, GLOBAL const scalar* a,
                           ConjStrides a_strides, GLOBAL real* values, Strides value_strides,
                           GLOBAL int* statuses, Strides status_strides, GLOBAL scalar* u,
                           ConjStrides u_strides, GLOBAL scalar* v, ConjStrides v_strides) {
    // Threads past the end of the batch pass every barrier, and write nothing.
    const index_t matrix = SMALLER(own_number(GROUP), problem.count - 1);
    Column columns[COLS];
    Survey survey = empty_survey();
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        columns[j] = load_column(a, a_strides, matrix, ROWS, j);
        UNROLL_ON_GPU
        for (int i = 0; i < ROWS; i++)
            take_account(&survey, columns[j].image[i], problem.is_adjoint ? i : j);
    }
    const int power = TOP - exponent_of(survey);
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        UNROLL_ON_GPU
        for (int i = 0; i < ROWS; i++)
            columns[j].image[i] = is_spoilt(survey) ? ZERO : shifted(columns[j].image[i], power);
    }

    bool is_open = true;
    KEEP_ROLLED
    for (int count = 0; count < MAX_SWEEPS && is_open; count++) is_open = sweep(columns, ROWS);

    real sigmas[COLS];
    scalar adjoint[ROWS][ROWS];
    sort_columns(columns);
    factor_images(columns, sigmas, adjoint);
    if (own_number(GROUP) < problem.count) {
        real largest = 0;
        UNROLL_ON_GPU
        for (int j = 0; j < COLS; j++) largest = fmax(largest, sigmas[j]);
        largest = IS_POLAR
                      ? ldexp(largest, -power)
                      : store_values(sigmas, power, survey, false,
                                     values + matrix_start(value_strides, matrix), value_strides);
        if (problem.has_statuses)
            statuses[matrix_start(status_strides, matrix)] = status_of(survey, !is_open, largest);
    }
#if VECTORS
    LOCAL_ARRAY(scalar, staged, THREADS * PITCH);
    LOCAL scalar* own = staged + THREAD * PITCH;
#if IS_POLAR
    stage_hermitian_factor(own, columns, sigmas, power, nan_if_spoilt(survey));
    store_staged(staged, COLS, COLS, GROUP, problem.count, v, v_strides);
    stage_unitary_factor(own, columns, adjoint, nan_if_spoilt(survey));
    store_staged(staged, ROWS, COLS, GROUP, problem.count, u, u_strides);
#else
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        LOCAL scalar* column = own + place_of(sigmas, j, false) * COLS;
        UNROLL_ON_GPU
        for (int i = 0; i < COLS; i++) column[i] = columns[j].vector[i];
    }
    store_staged(staged, COLS, COLS, GROUP, problem.count, v, v_strides);
    UNROLL_ON_GPU
    for (int j = 0; j < VECTORS; j++) {
        LOCAL scalar* column = own + (j < COLS ? place_of(sigmas, j, false) : j) * ROWS;
        UNROLL_ON_GPU
        for (int i = 0; i < ROWS; i++) column[i] = conjugate_if(true, adjoint[i][j]);
    }
    store_staged(staged, ROWS, VECTORS, GROUP, problem.count, u, u_strides);
#endif
#endif
}
