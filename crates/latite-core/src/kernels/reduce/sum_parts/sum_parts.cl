// C = alpha * (the sum of its parts) + beta * C, where other kernels have left the parts.
//
// Each part is a dense copy of C in its own slot. A work-group takes THREADS / ways cells, and the
// `ways` threads of a cell take its slots in turn. The order of the sum depends on nothing else.

// Slot s has what indices from s * size on gave to a cell. Row i of C got something only from
// i - before to i + after, and its cells in other slots were never written.
typedef struct {
    index_t slots;
    index_t size;
    index_t length;
    index_t before;
    index_t after;
} Cuts;

typedef struct {
    index_t rows;
    index_t cols;
    Cuts cuts[2];
    index_t ways;
    int writes_below;
    int writes_above;
} Problem;

FUNCTION scalar sum_slots(GLOBAL const scalar* parts, index_t cells, Cuts cuts, index_t row,
                          int way, int ways) {
    const index_t least = row > cuts.before ? row - cuts.before : 0;
    const index_t most = SMALLER(row + cuts.after, cuts.length - 1);
    scalar sum = ZERO;
    if (least > most) return sum;
    const index_t last = most / cuts.size;
    UNROLL_BY(8)
    for (index_t slot = least / cuts.size + way; slot <= last; slot += ways)
        sum = add(sum, parts[slot * cells]);
    return sum;
}

KERNEL sum_parts(index_t first_group, Problem problem, scalar alpha, GLOBAL const scalar* parts,
                 scalar beta, GLOBAL element* c, ConjStrides c_strides) {
    LOCAL_ARRAY(scalar, shared, THREADS);
    const int ways = problem.ways, lanes = THREADS / ways, way = THREAD / lanes;
    const index_t cells = problem.rows * problem.cols, groups = (cells + lanes - 1) / lanes;
    const index_t matrix = GROUP / groups, cell = GROUP % groups * lanes + THREAD % lanes;
    const index_t col = cell / problem.rows, row = cell - col * problem.rows;
    const bool is_written = cell < cells && (row <= col || problem.writes_below) &&
                            (row >= col || problem.writes_above);

    scalar sum = ZERO;
    if (is_written) {
        const Cuts first = problem.cuts[0], second = problem.cuts[1];
        parts += matrix * (first.slots + second.slots) * cells + cell;
        sum = add(sum_slots(parts, cells, first, row, way, ways),
                  sum_slots(parts + first.slots * cells, cells, second, row, way, ways));
    }
    sum = sum_over_ways(sum, ways, lanes, shared);
    if (is_written && way == 0) update(c + place_of(c_strides, matrix, row, col), alpha, sum, beta);
}
