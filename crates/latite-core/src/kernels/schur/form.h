// A similarity A = Z * H * Z^H that one team takes to the Schur form.
//
// Defines:
//
// LOCAL_MATRICES  How many of H and Z, in that order, are in local memory.
// CAPACITY        The largest order if any is, and else 0.

// An odd distance between columns spreads both a row and a column over the banks.
#define PITCH (CAPACITY | 1)

#if LOCAL_MATRICES > 0
#define H_SPACE LOCAL
#define H_PITCH PITCH
#else
#define H_SPACE GLOBAL
#define H_PITCH form.pitch
#endif
#if LOCAL_MATRICES > 1
#define Z_SPACE LOCAL
#define Z_PITCH PITCH
#else
#define Z_SPACE GLOBAL
#define Z_PITCH form.pitch
#endif

typedef struct {
    Team team;
    H_SPACE scalar* h;
    Z_SPACE scalar* z;
    index_t pitch; // of both, in global memory
    int order;
    // Without Z only the eigenvalues are wanted, and only H's active block is kept up to date.
    bool has_z;
} Form;

#define H(row, col) form.h[(row) + (col)*H_PITCH]
#define Z(row, col) form.z[(row) + (col)*Z_PITCH]

// Shares out some rows or columns. If each member has at most one, this is no loop.
#define FOR_LINES(index, first, end)                                                               \
    KEEP_ROLLED                                                                                    \
    for (int index = (first) + MEMBER, goes_on = 1; goes_on && index < (end);                      \
         index += TEAM, goes_on = !LOCAL_MATRICES || TEAM < CAPACITY)

FUNCTION int first_kept(Form form, int first_active) { return form.has_z ? 0 : first_active; }
FUNCTION int end_of_kept(Form form, int end_of_active) {
    return form.has_z ? form.order : end_of_active;
}
FUNCTION int rows_of_z(Form form) { return form.has_z ? form.order : 0; }

// The sum of the squares of part of a row or a column of H, times `scale`.
FUNCTION real squares_along(Form form, H_SPACE const scalar* line, index_t stride, int first,
                            int end, real scale) {
    real sum = 0;
    FOR_MEMBERS (i, first, end) sum += squared_modulus(times_real(line[i * stride], scale));
    return team_sum(form.team, sum);
}

// The largest part in a diagonal block of H.
FUNCTION real largest_in(Form form, int first, int end) {
    real largest = 0;
    FOR_MEMBERS (i, first, end) {
        UNROLL_ON_GPU_BY(4)
        for (int j = first; j < end; j++) largest = fmax(largest, largest_part(H(i, j)));
    }
    return team_max(form.team, largest);
}
