// The unblocked reduction to Hessenberg form, as LAPACK's gehd2. A thread takes whole columns for
// the reflection from the left, and whole rows for that from the right.

// The elements that are loaded together, since each load would wait for a store before it.
#define LONG_RUN (CAPACITY == 0 || CAPACITY > 32 ? 8 : CAPACITY > 8 ? 4 : 1)

// Reflects one line of H or of Z, whose n-th element is `element`. A column takes the adjoint.
#define REFLECT_LONG_LINE(element, is_column)                                                      \
    {                                                                                              \
        scalar sum = ZERO;                                                                         \
        UNROLL_ON_GPU_BY(8)                                                                        \
        for (int n = head; n < end; n++)                                                           \
            sum = multiply_add(element, conjugate_if(is_column, v[n]), sum);                       \
        sum = multiply(sum, conjugate_if(is_column, p.tau));                                       \
        KEEP_ROLLED                                                                                \
        for (int run = head; run < end; run += LONG_RUN) {                                         \
            scalar found[LONG_RUN];                                                                \
            UNROLL_ON_GPU                                                                          \
            for (int place = 0, n = run; place < LONG_RUN; place++, n++)                           \
                found[place] =                                                                     \
                    n < end ? multiply_subtract(sum, conjugate_if(!is_column, v[n]), element)      \
                            : ZERO;                                                                \
            UNROLL_ON_GPU                                                                          \
            for (int place = 0, n = run; place < LONG_RUN; place++, n++) {                         \
                if (n < end) element = found[place];                                               \
            }                                                                                      \
        }                                                                                          \
    }

// Reduces the diagonal block from `first` to `end`. `v` has room for a column.
FUNCTION void reduce_to_hessenberg(Form form, int first, int end, H_SPACE scalar* v) {
    for (int head = first + 1; head < end - 1; head++) {
        H_SPACE scalar* const column = &H(0, head - 1);
        const scalar leader = column[head];
        real squares = squares_along(form, column, 1, head + 1, end, 1);
        const real scale = scale_for_squares(squared_modulus(leader) + squares);
        if (scale != 1) squares = squares_along(form, column, 1, head + 1, end, scale);
        const Reflector p = reflector_of(leader, squares, scale);
        FOR_MEMBERS (i, head, end) {
            v[i] = i == head ? ONE : divided(column[i], p.divisor);
            column[i] = i == head ? p.beta : ZERO;
        }
        TEAM_BARRIER();
        if (is_zero(p.tau)) continue;

        FOR_MEMBERS (j, head, end_of_kept(form, end)) REFLECT_LONG_LINE(H(n, j), true);
        TEAM_BARRIER();
        FOR_MEMBERS (i, first_kept(form, first), end) REFLECT_LONG_LINE(H(i, n), false);
        FOR_MEMBERS (i, 0, rows_of_z(form)) REFLECT_LONG_LINE(Z(i, n), false);
        TEAM_BARRIER();
    }
}
