// C = alpha * (the sum of its parts) + beta * C: the second stage of a split-k product.
//
// Each part is a dense copy of C in its own slot. A work-group takes THREADS / ways elements, and
// the `ways` threads of an element take its slots cyclically. The order of the sum depends on
// nothing else. The one define is THREADS.

FUNCTION scalar sum_slots(GLOBAL const scalar* parts, index_t elements, Cuts cuts, index_t row,
                          int way, int ways) {
    const index_t lowest = row > cuts.before ? row - cuts.before : 0;
    const index_t highest = SMALLER(row + cuts.after, cuts.length - 1);
    scalar sum = ZERO;
    if (lowest > highest) return sum;
    const index_t last = highest / cuts.size;
    UNROLL_BY(8)
    for (index_t slot = lowest / cuts.size + way; slot <= last; slot += ways)
        sum = add(sum, parts[slot * elements]);
    return sum;
}

KERNEL sum_parts(index_t first_group, Problem problem, scalar alpha, GLOBAL const scalar* parts,
                 scalar beta, GLOBAL element* c, ConjStrides c_strides) {
    LOCAL_ARRAY(scalar, shared, THREADS);
    const int ways = problem.ways, width = THREADS / ways, way = THREAD / width;
    const index_t elements = problem.rows * problem.cols, groups = (elements + width - 1) / width;
    const index_t matrix = GROUP / groups, place = GROUP % groups * width + THREAD % width;
    const index_t col = place / problem.rows, row = place - col * problem.rows;
    const bool is_written = place < elements && (row <= col || problem.writes_below) &&
                            (row >= col || problem.writes_above);

    scalar sum = ZERO;
    if (is_written) {
        const Cuts first = problem.first, second = problem.second;
        parts += matrix * (first.slots + second.slots) * elements + place;
        sum = add(sum_slots(parts, elements, first, row, way, ways),
                  sum_slots(parts + first.slots * elements, elements, second, row, way, ways));
    }
    sum = sum_over_threads(sum, ways, width, shared);
    if (is_written && way == 0)
        update(c + offset_of(c_strides, matrix, row, col), alpha, sum, beta);
}
