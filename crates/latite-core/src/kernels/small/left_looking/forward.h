// Solves with a lower triangle in global memory, DEPTH rows of the panel at a time. A thread
// substitutes in each column, and then all update the rows below. No block is inverted.

// What a step of the solve keeps in local memory.
typedef struct ALIGNED_TO(16) {
    scalar square[DEPTH * PITCH]; // the transpose of the diagonal block
    scalar solved[DEPTH * PITCH];
    Divisor divisors[DEPTH];
} Step;

// Solves for `order` rows from `top` in one column, and copies the unknowns to `solved`.
FUNCTION void substitute(LOCAL scalar* panel, Homes homes, int top, int rows, int col, int order,
                         bool conjugates, LOCAL Step* step) {
    scalar unknowns[DEPTH];
    UNROLL_ON_GPU
    for (int row = 0; row < order; row++) {
        // LU solves only with whole blocks.
        const bool exists = FACTORS_LU || top + row < rows;
        unknowns[row] = exists ? IN(panel, home_of(homes, top + row), col) : ZERO;
    }
    UNROLL_ON_GPU
    for (int k = 0; k < order; k++) {
        const scalar unknown = FACTORS_LU ? unknowns[k] : divided(unknowns[k], step->divisors[k]);
        UNROLL_ON_GPU
        for (int row = k + 1; row < order; row++) {
            const scalar entry = conjugate_if(conjugates, IN(step->square, k, row));
            unknowns[row] = multiply_subtract(entry, unknown, unknowns[row]);
        }
        unknowns[k] = unknown;
    }
    UNROLL_ON_GPU
    for (int row = 0; row < order; row++) {
        IN(step->solved, row, col) = unknowns[row];
        if (FACTORS_LU || top + row < rows)
            IN(panel, home_of(homes, top + row), col) = unknowns[row];
    }
}

typedef struct {
    Matrix l;
    bool has_unit_diagonal;
    bool conjugates;
} Triangle;

// Starts to load the diagonal block from `top`, unless that is at `end`.
FUNCTION void load_square(LOCAL Step* step, Triangle triangle, int top, int end) {
    const int order = clipped(end - top, DEPTH);
    const Part part = {0, order, WHOLE_ROWS, -triangle.has_unit_diagonal};
    const Matrix transpose = transposed(corner_of(triangle.l, top, top, order), order);
    move_block(true, step->square, DEPTH, spaced(0, 1), transpose, part, order ? DEPTH : 0);
}

// Applies the columns of the triangle from `begin` to `end`. Where the homes are listed, each
// panel of the triangle has a table of its own.
FUNCTION void solve_forward(LOCAL scalar* panel, Homes first_homes, int width, Triangle triangle,
                            int begin, int end, LOCAL Step* step) {
    const int rows = triangle.l.rows;
    load_square(step, triangle, begin, end);
    KEEP_ROLLED
    for (int top = begin; top < end; top += DEPTH) {
        Homes homes = first_homes;
        if (homes.is_listed) homes.table += top / WIDTH * rows;
        Update update;
        begin_update(&update, triangle.l, top + DEPTH, top, top + DEPTH);
        await_loads();
#if !FACTORS_LU
        if (THREAD < DEPTH) {
            const bool is_one = triangle.has_unit_diagonal || top + THREAD >= rows;
            const scalar entry =
                conjugate_if(triangle.conjugates, IN(step->square, THREAD, THREAD));
            step->divisors[THREAD] = divisor_of(is_one ? ONE : entry);
        }
        LOCAL_BARRIER();
#endif
        if (THREAD < WIDTH)
            substitute(panel, homes, top, rows, THREAD, DEPTH, triangle.conjugates, step);
        LOCAL_BARRIER();
        load_square(step, triangle, top + DEPTH, end);
        finish_update(&update, triangle.conjugates, panel, homes, step->solved, width);
    }
    await_loads();
}
