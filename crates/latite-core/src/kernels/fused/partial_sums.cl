// One level of the tree that adds up a pass's partial sums. Each result has `count` of them.
//
// A result has `groups` work-groups, each of which leaves one sum. A thread takes SHARE adjacent
// terms.
//
// Defines: SHARE; USES_DOUBLE, for sums.h.

KERNEL add_partial_sums(index_t first_group, index_t count, index_t groups,
                        GLOBAL const sum_t* partial_sums, GLOBAL sum_t* totals) {
    LOCAL_ARRAY(sum_t, shared, WARPS);
    const index_t result = GROUP / groups, first = (GROUP % groups * THREADS + THREAD) * SHARE;
    sum_t own[SHARE];
    UNROLL
    for (int n = 0; n < SHARE; n++)
        own[n] = first + n < count ? partial_sums[result * count + first + n] : sum_of(0);
    UNROLL
    for (int gap = 1; gap < SHARE; gap *= 2) {
        UNROLL
        for (int n = 0; n < SHARE; n += 2 * gap) own[n] = plus(own[n], own[n + gap]);
    }
    store_sums_over_group(own, 1, shared, totals + GROUP, 0);
}
