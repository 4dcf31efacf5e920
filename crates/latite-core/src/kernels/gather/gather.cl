// Copies matrices that no single stride describes into a dense batch, or back: LAPACK's lacpy, for
// a batch of pointers, of several indices or of mixed sizes. On the way in, it pads each matrix to
// the size of the dense ones.
//
// A thread takes COLS neighbouring columns of one row, and neighbouring threads go down them.
//
// Defines: COLS; IS_MIXED, if a table describes each matrix; HAS_POINTERS, if `stored` is an array
// of addresses; IS_INTEGER, if the elements are pivots or statuses.

#if IS_INTEGER
typedef int value;
#define ONE_IF(condition) (condition)
#else
typedef element value;
#define ONE_IF(condition) narrow(from_parts(condition, 0))
#endif

// A chunk of mixed sizes has under 2^31 elements, and a division of 32 bits is much faster.
#if IS_MIXED
typedef unsigned counter;
#else
typedef index_t counter;
#endif

KERNEL gather(index_t first_group, Problem problem, GLOBAL const Member* members,
              GLOBAL value* stored, GLOBAL value* dense) {
    const counter rows = problem.shared.rows, cols = problem.shared.cols;
    const counter number = GROUP * THREADS + THREAD, col_blocks = (cols + COLS - 1) / COLS;
    const counter col_block = number / rows, row = number - col_block * rows;
    const counter matrix = col_block / col_blocks,
                  first_col = (col_block - matrix * col_blocks) * COLS;
    if (matrix >= problem.count) return;

#if IS_MIXED
    const Member member = members[problem.shared.matrix + matrix];
#else
    Member member = problem.shared;
    member.matrix += matrix;
    index_t rest = member.matrix;
    UNROLL
    for (int axis = 0; axis < sizeof problem.extents / sizeof(index_t); axis++) {
        if (axis < problem.axes) {
            member.offset += rest % problem.extents[axis] * problem.strides[axis];
            rest /= problem.extents[axis];
        }
    }
#endif
#if HAS_POINTERS
    stored = ((value* const*)stored)[member.matrix];
#endif
    stored += member.offset + row * member.row_stride + first_col * member.col_stride;
    dense += problem.dense_offset + (matrix * cols + first_col) * rows + row;

    value values[COLS];
    bool is_written[COLS];
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        const index_t col = first_col + j, below = row - col;
        const bool is_moved =
            col < cols && below >= problem.min_below && below <= problem.max_below;
        const bool exists = is_moved && row < member.rows && col < member.cols;
        values[j] = ONE_IF(problem.fill == Fill_Identity && below == 0);
        if (exists)
            values[j] = problem.is_outwards ? dense[j * rows] : stored[j * member.col_stride];
#if IS_INTEGER
        // No pivot may lead into the padding: see `Fill::Pivots`.
        const int last = member.rows - 1 + problem.first_pivot;
        if (problem.fill == Fill_Pivots && !exists)
            values[j] = row + problem.first_pivot;
        else if (problem.fill == Fill_Pivots && values[j] > last)
            values[j] = problem.is_outwards ? last : 0x7fffffff;
#endif
        is_written[j] = problem.is_outwards ? exists : is_moved;
    }
    // All loads come before all stores, since the compiler would not move one past the other.
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        if (is_written[j] && problem.is_outwards) stored[j * member.col_stride] = values[j];
        if (is_written[j] && !problem.is_outwards) dense[j * rows] = values[j];
    }
}
