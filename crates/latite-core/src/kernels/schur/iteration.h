// The double-shift QR iteration, as LAPACK's lahqr, in real and complex matrices alike.
//
// Every member forms each reflector itself. It then takes columns of H for the reflection from the
// left, and rows for that from the right. Z is off the critical path: after a sweep, each of its
// rows streams through all the reflectors, with one load and one store for each.

// At this interval a sweep takes exceptional shifts, which break a cycle.
#define EXCEPTIONAL_SWEEP 10
// The fine tests, which keep small eigenvalues accurate, can ask for more than underflow allows.
// Deflation is relative to the block's largest element after this many sweeps for each row, where
// about two are usual, or twice as many with no split. At twice the first, the iteration ends.
#define PATIENCE 30
// The elements of a row of Z that are loaded together, while those before them are reflected.
#define Z_RUN (LOCAL_MATRICES > 1 ? 1 : 8)

// Whether the subdiagonal element in row k is negligible beside its neighbours, and also moves the
// eigenvalue below it by less than an ulp, as Ahues and Tisseur ask.
FUNCTION bool is_negligible(Form form, int k, int first, int end, real floor) {
    const TwoByTwo m = two_by_two(form, k - 1);
    const real below = magnitude(m.c);
    real beside = magnitude(m.a) + magnitude(m.d);
    if (beside == 0 && k - 1 > first) beside += magnitude(H(k - 1, k - 2));
    if (is_zero(m.a) && is_zero(m.d) && k + 1 < end) beside += magnitude(H(k + 1, k));
    if (below <= floor || below > ULP * beside) return below <= floor;
    const real above = magnitude(m.b), own = magnitude(m.d), gap = magnitude(subtract(m.a, m.d));
    const real scale = 1 / fmax(fmax(below, above), fmax(own, gap));
    const real coupling = fmin(below, above) * (fmax(below, above) * scale);
    return coupling <= fmax(floor, ULP * fmin(own, gap) * (fmax(own, gap) * scale));
}

// The start of the last unreduced block before `end`.
FUNCTION int split_before(Form form, int first, int end, real floor) {
    int start = end - 1 - MEMBER;
    while (start > first && !is_negligible(form, start, first, end, floor)) start -= TEAM;
    start = team_max_int(form.team, max(start, first));
    if (MEMBER == 0 && start > first) H(start, start - 1) = ZERO;
    TEAM_BARRIER();
    return start;
}

// The eigenvalues of the block's last two rows or, if those are real, the nearer one twice.
FUNCTION Shifts shifts_for(Form form, int start, int end, int sweeps) {
    if (sweeps % EXCEPTIONAL_SWEEP == 0) {
        const int row = sweeps % (2 * EXCEPTIONAL_SWEEP) == 0 ? start + 2 : end - 1;
        const real size = magnitude(H(row, row - 1)) + magnitude(H(row - 1, row - 2));
        const scalar centre = add(H(row, row), from_parts(size * (real)0.75f, 0));
        const Shifts exceptional = {centre, centre, from_parts(size * (real)0.6614378f, 0)};
        return exceptional;
    }
    scalar unused;
    Shifts shifts = eigenvalues_of(two_by_two(form, end - 2), &unused);
    if (imaginary_part(shifts.second) == 0) shifts.first = shifts.second;
    return shifts;
}

// Loads a run of a row of Z, with zeros from `end` on.
FUNCTION void load_z(Form form, int row, int first, int end, scalar* run) {
    UNROLL_ON_GPU
    for (int n = 0; n < Z_RUN; n++) run[n] = first + n < end ? Z(row, first + n) : ZERO;
}

FUNCTION void sweep_z(Form form, int start, int end, H_SPACE const ShortReflector* reflectors) {
    FOR_LINES(i, 0, rows_of_z(form)) {
        scalar line[3] = {ZERO, Z(i, start), Z(i, start + 1)}, run[Z_RUN], next[Z_RUN];
        load_z(form, i, start + 2, end, next);
        KEEP_ROLLED
        for (int first = start; first < end - 1; first += Z_RUN) {
            UNROLL_ON_GPU
            for (int n = 0; n < Z_RUN; n++) run[n] = next[n];
            load_z(form, i, first + Z_RUN + 2, end, next);
            UNROLL_ON_GPU
            for (int n = 0; n < Z_RUN; n++) {
                if (first + n >= end - 1) break;
                line[0] = line[1], line[1] = line[2], line[2] = run[n];
                reflect_row(reflectors[first + n], line);
                Z(i, first + n) = line[0];
            }
        }
        Z(i, end - 1) = line[1];
    }
}

// Chases one bulge through an unreduced block of order 3 or more.
FUNCTION void sweep(Form form, int start, int end, Shifts shifts,
                    H_SPACE ShortReflector* reflectors) {
    ShortReflector p =
        first_reflector(shifts, H(start, start), H(start + 1, start), H(start, start + 1),
                        H(start + 1, start + 1), H(start + 2, start + 1));
    TEAM_BARRIER();
    scalar bulge[3] = {ZERO, ZERO, ZERO};
    KEEP_ROLLED
    for (int k = start;; k++) {
        const bool has_third = k + 2 < end;
        FOR_LINES(j, k, end_of_kept(form, end))
        REFLECT_IN_PLACE(reflect_column, p, H(k, j), H(k + 1, j), H(k + 2, j), has_third);
        TEAM_BARRIER();
        FOR_LINES(i, first_kept(form, start), min(k + 4, end))
        REFLECT_IN_PLACE(reflect_row, p, H(i, k), H(i, k + 1), H(i, k + 2), has_third);
        if (MEMBER == TEAM - 1) {
            reflectors[k] = p;
            if (k > start) H(k, k - 1) = bulge[0], H(k + 1, k - 1) = ZERO;
            if (k > start && has_third) H(k + 2, k - 1) = ZERO;
        }
        TEAM_BARRIER();
        if (!has_third) break;
        bulge[0] = H(k + 1, k), bulge[1] = H(k + 2, k), bulge[2] = k + 3 < end ? H(k + 3, k) : ZERO;
        p = short_reflector(bulge);
    }
    sweep_z(form, start, end, reflectors);
}

// Takes a diagonal block from Hessenberg to Schur form, from the bottom up. Says whether it did.
FUNCTION bool iterate(Form form, int first, int end, H_SPACE ShortReflector* reflectors) {
    const int patience = PATIENCE * max(end - first, 10);
    int start = first, sweeps = 0, all_sweeps = 0;
    while (end > first) {
        const bool is_coarse = sweeps > 2 * PATIENCE || (sweeps > 0 && all_sweeps > patience);
        const real floor = is_coarse ? fmax(TINY, ULP * largest_in(form, start, end)) : TINY;
        const int earlier = start;
        start = split_before(form, first, end, floor);
        // A graded matrix splits at its top first, long before the shifts reach its bottom.
        if (start != earlier) sweeps = 0;
        if (end - start > 2) {
            if (++all_sweeps > 2 * patience) return false;
            sweep(form, start, end, shifts_for(form, start, end, ++sweeps), reflectors);
            continue;
        }
        if (end - start == 2) standardise(form, start);
        end = start;
        sweeps = 0;
    }
    return true;
}
