// Moves a matrix between double and single precision, times a weight for each column, like LAPACK's
// lag2s and lag2d. A thread takes one element, down the columns of the whole batch.
//
// Defines: NARROWS, with which the product replaces the single target. Otherwise it is added to the
// double one, where a column whose weight is zero keeps its bits.

#if IS_COMPLEX
typedef float2 single;
#else
typedef float single;
#endif

KERNEL convert(index_t first_group, index_t rows, index_t cols, index_t count, int conjugates,
               GLOBAL scalar* wide, Strides wide_strides, GLOBAL single* dense,
               GLOBAL const real* weights, Strides weight_strides) {
    const index_t number = GROUP * THREADS + THREAD;
    const index_t batch_col = number / rows, matrix = batch_col / cols,
                  col = batch_col - matrix * cols;
    if (matrix >= count) return;
    const real weight = weights[matrix_start(weight_strides, matrix) + at(weight_strides, 0, col)];
    wide += matrix_start(wide_strides, matrix) + at(wide_strides, number - batch_col * rows, col);
    GLOBAL float* const parts = (GLOBAL float*)(dense + number);
#if NARROWS
    const scalar value = conjugate_if(conjugates, *wide);
    parts[0] = (float)(weight * real_part(value));
    if (IS_COMPLEX) parts[IS_COMPLEX] = (float)(weight * imaginary_part(value));
#else
    const scalar value = from_parts(weight * parts[0], weight * parts[IS_COMPLEX]);
    if (weight != 0) *wide = add(*wide, conjugate_if(conjugates, value));
#endif
}
