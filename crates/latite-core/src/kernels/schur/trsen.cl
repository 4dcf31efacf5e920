// Moves the selected eigenvalues of each Schur form to its top, as LAPACK's trsen does.
//
// A team exchanges neighbouring blocks, one pair at a time, in global memory. Every member finds
// the two reflectors of an exchange in its registers, and applies them to its own rows and columns.
//
// Defines: those of form.h.

// An exchange is refused if it would perturb its two blocks by more than this many ulps.
#define SWAP_TOLERANCE 10

#define FOR_FOUR(index)                                                                            \
    UNROLL                                                                                         \
    for (int index = 0; index < 4; index++)

// Solves A * X - X * B = C by rotations. A block of order 1 is given as a multiple of the identity.
FUNCTION void solve_sylvester(TwoByTwo a, TwoByTwo b, TwoByTwo c, scalar* x) {
    scalar rows[4][5] = {{subtract(a.a, b.a), a.b, negate(b.c), ZERO, c.a},
                         {a.c, subtract(a.d, b.a), ZERO, negate(b.c), c.c},
                         {negate(b.b), ZERO, subtract(a.a, b.d), a.b, c.b},
                         {ZERO, negate(b.b), a.c, subtract(a.d, b.d), c.d}};
    real largest = 0;
    FOR_FOUR (j)
        FOR_FOUR (i) largest = fmax(largest, magnitude(rows[i][j]));
    FOR_FOUR (j)
        FOR_FOUR (i) {
            if (i <= j || is_zero(rows[i][j])) continue;
            const Rotation turn = mirrored(rotation_towards(rows[j][j], rows[i][j]));
            UNROLL
            for (int k = j; k < 5; k++) ROTATE_ROW(turn, rows[j][k], rows[i][k]);
        }
    const real floor = fmax(ULP * largest, TINY);
    FOR_FOUR (n) {
        const int i = 3 - n;
        FOR_FOUR (k) {
            if (k > i) rows[i][4] = multiply_subtract(rows[i][k], x[k], rows[i][4]);
        }
        x[i] =
            divide(rows[i][4], magnitude(rows[i][i]) > floor ? rows[i][i] : from_parts(floor, 0));
    }
}

// Applies both reflectors of an exchange to up to four elements in any address space.
#define EXCHANGE(reflect, element)                                                                 \
    {                                                                                              \
        scalar line[4];                                                                            \
        FOR_FOUR (n) line[n] = n < size ? element : ZERO;                                          \
        reflect(p, line);                                                                          \
        reflect(q, line + 1);                                                                      \
        FOR_FOUR (n) {                                                                             \
            if (n < size) element = line[n];                                                       \
        }                                                                                          \
    }

// Exchanges the block A at `first` with the next one, B, unless that is unstable.
//
// If A * X - X * B = C, then the columns of [-X; I] span B's invariant subspace in [A, C; 0, B].
// Their QR factorization rotates that subspace to the front.
FUNCTION bool swap_blocks(Form form, int first, int upper, int lower) {
    const int size = upper + lower, second = first + upper;
    // The two blocks are worked on at the scale of 1, so that no scale of T costs them digits.
    scalar m[4][4];
    real largest = 0;
    FOR_FOUR (j)
        FOR_FOUR (i) {
            m[i][j] = i < size && j < size ? H(first + i, first + j) : ZERO;
            largest = fmax(largest, largest_part(m[i][j]));
        }
    if (!isfinite(largest)) return false;
    const int power = exponent_of(largest);
    FOR_FOUR (j)
        FOR_FOUR (i) m[i][j] = shifted(m[i][j], -power);
    const scalar of_a = H(first, first), of_b = H(second, second);
    const bool is_tall = upper == 2, is_wide = lower == 2;
    const TwoByTwo a = {m[0][0], is_tall ? m[0][1] : ZERO, m[1][0], is_tall ? m[1][1] : m[0][0]};
    const TwoByTwo after_one = {m[1][1], m[1][2], m[2][1], is_wide ? m[2][2] : m[1][1]};
    const TwoByTwo after_two = {m[2][2], m[2][3], m[3][2], is_wide ? m[3][3] : m[2][2]};
    const TwoByTwo in_one = {m[0][1], m[0][2], ZERO, ZERO};
    const TwoByTwo in_two = {m[0][2], m[0][3], m[1][2], m[1][3]};
    scalar x[4];
    solve_sylvester(a, is_tall ? after_two : after_one, is_tall ? in_two : in_one, x);

    scalar leading[3] = {negate(x[0]), is_tall ? negate(x[1]) : ONE, from_parts(is_tall, 0)};
    scalar next[4] = {negate(x[2]), negate(x[3]), from_parts(!is_tall, 0), from_parts(is_tall, 0)};
    const ShortReflector p = short_reflector(leading), identity = {ZERO, ZERO, ZERO};
    reflect_column(p, next);
    const ShortReflector q = is_wide ? short_reflector(next + 1) : identity;
    FOR_FOUR (j) EXCHANGE(reflect_column, m[n][j]);
    FOR_FOUR (i) EXCHANGE(reflect_row, m[i][n]);
    bool is_stable = true;
    FOR_FOUR (j)
        FOR_FOUR (i) {
            if (i < lower || j >= lower) continue;
            is_stable &= magnitude(m[i][j]) <= SWAP_TOLERANCE * ULP * ldexp(largest, -power);
            m[i][j] = ZERO;
        }
    if (!is_stable) return false;

    TEAM_BARRIER();
    if (MEMBER == 0) {
        FOR_FOUR (j)
            FOR_FOUR (i) {
                if (i < size && j < size) H(first + i, first + j) = shifted(m[i][j], power);
            }
        if (!is_wide) H(first, first) = of_b;
        if (!is_tall) H(first + lower, first + lower) = of_a;
    }
    FOR_MEMBERS (j, first + size, form.order) EXCHANGE(reflect_column, H(first + n, j));
    FOR_MEMBERS (i, 0, first) EXCHANGE(reflect_row, H(i, first + n));
    FOR_MEMBERS (i, 0, form.order) EXCHANGE(reflect_row, Z(i, first + n));
    TEAM_BARRIER();
    KEEP_ROLLED
    for (int block = 0; block < 2; block++) {
        if (block ? is_tall : is_wide) standardise(form, first + block * lower);
    }
    return true;
}

FUNCTION bool is_in_region(Region region, Form form, int index) {
    const int partner = partner_of(form, index);
    const real re = real_part(H(index, index));
    const real spread = sqrt(magnitude(H(index, partner))) * sqrt(magnitude(H(partner, index)));
    const real size = hypot(re, partner == index ? imaginary_part(H(index, index)) : spread);
    if (region == Region_LeftHalfPlane) return re < 0;
    if (region == Region_RightHalfPlane) return re >= 0;
    return region == Region_InsideUnitCircle ? size <= 1 : size > 1;
}

KERNEL reorder_schur(index_t first_group, Reordering problem, GLOBAL scalar* t, GLOBAL scalar* z,
                     Strides strides, GLOBAL const int* marks, Strides mark_strides,
                     GLOBAL real_pair* values, ConjStrides value_strides, GLOBAL int* counts,
                     Strides count_strides, GLOBAL int* statuses, Strides status_strides) {
    DECLARE_TEAM(team);
    const index_t matrix = OWN_TEAM;
    if (matrix >= problem.count) return;
    const int order = (int)problem.order;
    const Form form = {
        team, t + matrix * strides.batch, z + matrix * strides.batch, strides.col, order, true};
    statuses += matrix_start(status_strides, matrix);
    int top = 0, info = *statuses;

    for (int index = 0; index < order && !info;) {
        const int last = max(partner_of(form, index), index), size = last + 1 - index;
        GLOBAL const int* const own =
            marks + (problem.has_marks ? matrix_start(mark_strides, matrix) : 0);
        const bool is_selected = problem.has_marks
                                     ? own[index * mark_strides.row] || own[last * mark_strides.row]
                                     : is_in_region(problem.region, form, index);
        for (int place = index; is_selected && place > top && !info;) {
            const int above = min(partner_of(form, place - 1), place - 1);
            if (!swap_blocks(form, above, place - above, size)) info = NOT_REORDERED;
            place = above;
        }
        top += is_selected && !info ? size : 0;
        index += size;
    }
    const Values own_values = values_of(values, value_strides, matrix);
    FOR_MEMBERS (i, 0, order) store_value(form, i, 0, own_values);
    TEAM_BARRIER();
    if (MEMBER == 0) counts[matrix_start(count_strides, matrix)] = top, *statuses = info;
}
