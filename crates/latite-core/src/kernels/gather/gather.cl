// Copies listed matrices into a dense batch that pads them to one size, or back.
//
// A thread takes CELLS neighbouring columns of one row, and neighbouring threads go down them.

typedef struct {
    index_t offset;
    index_t row_stride;
    index_t col_stride;
    index_t rows;
    index_t cols;
} Member;

typedef struct {
    index_t first_member;
    unsigned rows; // of the dense batch, which has under 2^31 elements
    unsigned cols;
    unsigned count;
    int least_below; // the range of row - col that is moved
    int most_below;
    int pads_with_identity;
    int is_outwards;
    int unused;
} Problem;

KERNEL gather(index_t first_group, Problem problem, GLOBAL const Member* members,
              GLOBAL element* stored, GLOBAL element* dense) {
    const unsigned number = GROUP * THREADS + THREAD, strips = (problem.cols + CELLS - 1) / CELLS;
    const unsigned line = number / problem.rows, matrix = line / strips;
    if (matrix >= problem.count) return;
    const int row = number - line * problem.rows, first_col = (line - matrix * strips) * CELLS;
    const Member member = members[problem.first_member + matrix];
    stored += member.offset + row * member.row_stride + first_col * member.col_stride;
    dense += (matrix * problem.cols + first_col) * problem.rows + row;

    element values[CELLS];
    bool is_written[CELLS];
    UNROLL_ON_GPU
    for (int j = 0; j < CELLS; j++) {
        const int col = first_col + j, below = row - col;
        const bool is_moved =
            col < (int)problem.cols && below >= problem.least_below && below <= problem.most_below;
        const bool exists = is_moved && row < member.rows && col < member.cols;
        const bool is_past_both = row >= member.rows && col >= member.cols;
        values[j] = narrow(from_parts(problem.pads_with_identity && below == 0 && is_past_both, 0));
        if (exists)
            values[j] =
                problem.is_outwards ? dense[j * problem.rows] : stored[j * member.col_stride];
        is_written[j] = problem.is_outwards ? exists : is_moved;
    }
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int j = 0; j < CELLS; j++) {
        if (is_written[j] && problem.is_outwards) stored[j * member.col_stride] = values[j];
        if (is_written[j] && !problem.is_outwards) dense[j * problem.rows] = values[j];
    }
}
