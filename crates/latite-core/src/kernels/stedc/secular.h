// Solves the secular equation 1 + sum of weight^2 / (pole - x) = 0, whose poles ascend and are well
// separated: LAPACK's laed4. For a bidiagonal matrix the poles and roots are squared, as in lasd4.
//
// A root is kept as an offset from its nearest pole, so that its distance from each pole has all
// its digits.
//
// Defines: IS_BIDIAGONAL; IS_FUSED, if the equation is in local memory.

#if IS_FUSED
#define WORKSPACE LOCAL
#else
#define WORKSPACE GLOBAL
#endif
#define MAX_ITERATIONS 200
// There are too few threads to hide the latency of a reciprocal, so each overlaps several.
#define UNROLL_A_LITTLE UNROLL_ON_GPU_BY(4)

typedef struct ALIGNED_TO(2 * SCALAR_BYTES) {
    real pole;
    real weight;
} Term;

typedef struct ALIGNED_TO(2 * SCALAR_BYTES) {
    real origin;
    real offset;
} Root;

FUNCTION real gap_between(real pole, real origin) {
    return IS_BIDIAGONAL ? (pole - origin) * (pole + origin) : pole - origin;
}

FUNCTION real value_of_root(Root root) {
    return IS_BIDIAGONAL ? sqrt(root.origin * root.origin + root.offset)
                         : root.origin + root.offset;
}

// offset / (pole - root), which is at most 1 in size. Unlike the reciprocal, its square is in
// range.
FUNCTION real closeness(real pole, Root root) {
    return root.offset * reciprocal_of_moderate(gap_between(pole, root.origin) - root.offset);
}

// The sum of the terms on one side of the origin: psi or phi in LAPACK.
typedef struct {
    real value;
    real slope; // the derivative times the offset
} Branch;

// Both branches have one loop, since the lanes of a warp have different origins.
FUNCTION void sum_branches(WORKSPACE const Term* terms, int count, int origin, Root root,
                           Branch* below, Branch* above) {
    const Branch none = {0, 0};
    *below = *above = none;
    UNROLL_A_LITTLE
    for (int n = 0; n < count; n++) {
        const Term term = terms[n];
        const real reciprocal =
            reciprocal_of_moderate(gap_between(term.pole, root.origin) - root.offset);
        const real value = term.weight * term.weight * reciprocal, share = root.offset * reciprocal;
        if (n < origin) below->value += value, below->slope += value * share;
        if (n > origin) above->value += value, above->slope += value * share;
    }
}

// The root of a rational model with two poles, at the origin and `span` from it, that matches both
// branches in value and slope. `own` is the origin's weight squared. With no span it has one pole.
FUNCTION real interpolate(real offset, real span, real own, Branch behind, Branch ahead) {
    const real of_ahead = span == 0 ? 0 : ahead.slope * ((span - offset) / offset);
    const real level = 1 + (behind.value + behind.slope) + (ahead.value - of_ahead);
    const real at_origin = own + offset * behind.slope;
    if (span == 0) return at_origin / level;
    const real b = at_origin / fabs(span), d = of_ahead * (span - offset) / fabs(span);
    const real c = span > 0 ? level : -level, sum = c + b + d;
    const real root = sqrt((c - b + d) * (c - b + d) + 4 * b * d);
    return span * (sum > 0 ? 2 * b / (sum + root) : (sum - root) / (2 * c));
}

// The root after pole `index`, by Li's middle way inside a bracket.
FUNCTION Root root_after(WORKSPACE const Term* terms, int count, int index, real weight_squares) {
    const bool is_last = index == count - 1;
    const real width =
        is_last ? 2 * weight_squares : gap_between(terms[index + 1].pole, terms[index].pole);
    Root root = {terms[index].pole, width / 2};
    real low = 0, high = width;
    int origin = index;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        Branch below, above;
        sum_branches(terms, count, origin, root, &below, &above);
        const real own = terms[origin].weight * terms[origin].weight;
        const real value = 1 + below.value + above.value - own / root.offset;
        if (iteration == 0 && value < 0 && !is_last) {
            // The root is in the upper half.
            root.origin = terms[++origin].pole;
            root.offset = -width / 2;
            low = -width;
            high = 0;
            continue;
        }
        if (value < 0)
            low = root.offset;
        else
            high = root.offset;
        const real next = origin == index
                              ? interpolate(root.offset, is_last ? 0 : width, own, below, above)
                              : interpolate(root.offset, -width, own, above, below);
        const bool is_inside = low < next && next < high;
        const real size = 1 - below.value + above.value + own / fabs(root.offset);
        if (fabs(value) <= (4 + sqrt((real)count)) * UNIT_ROUNDOFF * size ||
            high - low <= 4 * UNIT_ROUNDOFF * fabs(root.offset)) {
            if (is_inside) root.offset = next;
            break;
        }
        root.offset = is_inside ? next : (low + high) / 2;
    }
    return root;
}

// The size of the weight for which the roots that were found are exact (Gu and Eisenstat). With it,
// the vectors are orthogonal however close their values.
FUNCTION real exact_weight(WORKSPACE const Term* terms, WORKSPACE const Root* roots, int count,
                           int index) {
    const real pole = terms[index].pole;
    real product = 1;
    UNROLL_A_LITTLE
    for (int n = 0; n < count; n++) {
        const Root root = roots[n];
        const real gap = n == index ? 1 : gap_between(terms[n].pole, pole);
        product *= (root.offset - gap_between(pole, root.origin)) * reciprocal_of_moderate(gap);
    }
    return sqrt(product);
}
