// Moves a chain of bulges down one diagonal window of a Hessenberg matrix, as in LAPACK's laqr5,
// and gathers their reflectors in a unitary U for the rest of the matrix.
//
// One team holds the window and U in local memory. The bulges lie three columns apart, so all take
// a step at once: a thread for each forms the reflectors, and a run of threads for each applies
// them from the left and then from the right. U takes a step's reflectors while the next are
// formed.
//
// Defines: CAPACITY, the widest window; MAX_BULGES.

// Both matrices have a spare row and column, so that a sweep's last reflector needs no code of its
// own.
#define PITCH (CAPACITY + 1)
#define H(row, col) h[(row) + (col)*PITCH]
#define U(row, col) H(row, PITCH + (col))
#define RUN SMALLER(TEAM, 32)

// Loops over a thread's bulges that are in the active block. Each reflects the indices from k on.
// A step is bound by the instructions that it issues, so with a bulge for each this is no loop.
#define FOR_BULGES(bulge, k, lead, own, stride)                                                    \
    KEEP_ROLLED                                                                                    \
    for (int bulge = (own), k = (lead)-3 * bulge, goes_on = 1; goes_on && bulge < chain.bulges;    \
         bulge += (stride), k -= 3 * (stride), goes_on = (stride) < MAX_BULGES)                    \
        if (k >= chain.start && k < chain.end - 1)

// A run reflects the lines from `first` to `end`, whose three elements are `along` apart.
FUNCTION void reflect_lines(ShortReflector p, LOCAL scalar* start, int along, int across, int first,
                            int end) {
    const int own = first + MEMBER % RUN;
    start += own * across;
#if RUN > 1
    UNROLL
#endif
    for (int n = 0; n < CAPACITY && own + n < end; n += RUN)
        REFLECT_IN_PLACE(reflect_row, p, start[n * across], start[n * across + along],
                         start[n * across + 2 * along], true);
}

// Forms the reflector of one step, and clears the column that the bulge leaves.
FUNCTION ShortReflector next_reflector(LOCAL scalar* h, Chain chain, int k,
                                       GLOBAL const Shifts* shifts) {
    const bool is_first = k == chain.start, has_third = k + 2 < chain.end;
    scalar bulge[3] = {ZERO, ZERO, ZERO};
    if (!is_first) bulge[0] = H(k, k - 1), bulge[1] = H(k + 1, k - 1);
    if (!is_first && has_third) bulge[2] = H(k + 2, k - 1);
    const bool has_collapsed = has_third && is_zero(bulge[1]) && is_zero(bulge[2]);
    scalar tried[3] = {bulge[0], ZERO, ZERO};
    ShortReflector p = short_reflector(bulge);
    if (has_collapsed) {
        // A bulge that has vanished on a tiny subdiagonal can start again from its shifts, if what
        // that puts below the subdiagonal is negligible.
        const ShortReflector fresh = first_reflector(*shifts, H(k, k), H(k + 1, k), H(k, k + 1),
                                                     H(k + 1, k + 1), H(k + 2, k + 1));
        if (is_first) return fresh;
        reflect_column(fresh, tried);
        const real beside =
            magnitude(H(k - 1, k - 1)) + magnitude(H(k, k)) + magnitude(H(k + 1, k + 1));
        if (magnitude(tried[1]) + magnitude(tried[2]) <= ULP * beside)
            p = fresh, bulge[0] = tried[0];
    }
    H(k, k - 1) = bulge[0];
    H(k + 1, k - 1) = ZERO;
    if (has_third) H(k + 2, k - 1) = ZERO;
    return p;
}

KERNEL chase_bulges(index_t first_group, Chain chain, GLOBAL scalar* window, Strides strides,
                    GLOBAL const Shifts* shifts, GLOBAL scalar* u) {
    DYNAMIC_LOCAL_ARRAY(scalar, h, 2 * PITCH * PITCH);
    LOCAL_ARRAY(ShortReflector, reflectors, 2 * MAX_BULGES);
    const int width = chain.width;
    window += matrix_start(strides, 0);
    UNROLL_ON_GPU_BY(8)
    for (int n = MEMBER; n < (width + 1) * PITCH; n += TEAM) {
        const int i = n % PITCH, j = n / PITCH;
        H(i, j) = max(i, j) < width && i <= j + 3 ? window[at(strides, i, j)] : ZERO;
        U(i, j) = from_parts(i == j, 0);
    }
    TEAM_BARRIER();

    for (int lead = chain.first_lead;; lead++) {
        LOCAL ShortReflector* const own = reflectors + (lead & 1) * MAX_BULGES;
        LOCAL const ShortReflector* const earlier = reflectors + (~lead & 1) * MAX_BULGES;
        if (lead < chain.end_of_lead) {
            FOR_BULGES (bulge, k, lead, MEMBER, TEAM)
                own[bulge] = next_reflector(h, chain, k, shifts + bulge);
        }
        if (lead > chain.first_lead) {
            // U starts as the identity, and each bulge fills two more of its subdiagonals.
            FOR_BULGES (bulge, k, lead - 1, MEMBER / RUN, TEAM / RUN)
                reflect_lines(earlier[bulge], &U(0, k), PITCH, 1,
                              max(chain.first_lead - 3 * bulge, 0), min(k + 3 + 2 * bulge, width));
        }
        TEAM_BARRIER();
        if (lead == chain.end_of_lead) break;
        FOR_BULGES (bulge, k, lead, MEMBER / RUN, TEAM / RUN)
            reflect_lines(conjugate_reflector(own[bulge]), &H(k, 0), 1, PITCH, k, width);
        TEAM_BARRIER();
        FOR_BULGES (bulge, k, lead, MEMBER / RUN, TEAM / RUN)
            reflect_lines(own[bulge], &H(0, k), PITCH, 1, 0, min(k + 4, width));
        TEAM_BARRIER();
    }

    UNROLL_ON_GPU_BY(4)
    for (int n = MEMBER; n < width * CAPACITY; n += TEAM) {
        const int i = n % CAPACITY, j = n / CAPACITY;
        if (i < width && i <= j + 3) window[at(strides, i, j)] = H(i, j);
        if (i < width) u[i + j * width] = U(i, j);
    }
}
