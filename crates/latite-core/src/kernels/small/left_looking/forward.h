// Solves with a lower triangle in global memory, DEPTH rows of the panel at a time. Within those, a
// thread substitutes for INNER rows in each column, and the matrix instruction does the rest. No
// block is inverted.

#define INNER 8

// What a step of the solve keeps in local memory.
typedef struct ALIGNED_TO(16) {
    scalar square[DEPTH * PITCH]; // the diagonal block
    scalar solved[DEPTH * PITCH];
} Step;

// Solves for the rows from `top` in the thread's column, and copies the unknowns to `solved`. LU's
// diagonal has ones, and it solves only with whole blocks.
FUNCTION void substitute(LOCAL scalar* panel, Homes homes, int top, int rows, Multipliers l,
                         LOCAL const Divisor* divisors, LOCAL scalar* solved) {
    LOCAL scalar* entries[INNER];
    scalar unknowns[INNER];
    UNROLL_ON_GPU
    for (int i = 0; i < INNER; i++) {
        const int row = FACTORS_LU ? top + i : min(top + i, rows - 1);
        entries[i] = &IN(panel, home_of(homes, row), THREAD);
        unknowns[i] = *entries[i];
        LOCAL const scalar* const factors = &IN(l.start, home_of(l.homes, top + i), 0);
        UNROLL_ON_GPU
        for (int k = 0; k < i; k++)
            unknowns[i] =
                multiply_subtract(conjugate_if(l.conjugates, factors[k]), unknowns[k], unknowns[i]);
        if (!FACTORS_LU) unknowns[i] = divided(unknowns[i], divisors[top + i]);
    }
    UNROLL_ON_GPU
    for (int i = 0; i < INNER; i++) {
        IN(solved, i, THREAD) = unknowns[i];
        if (FACTORS_LU || top + i < rows) *entries[i] = unknowns[i];
    }
}

typedef struct {
    Matrix l;
    bool has_unit_diagonal;
    bool conjugates;
} Triangle;

// Starts to load the diagonal block from `top`, unless that is past `end`.
FUNCTION void load_square(LOCAL Step* step, Matrix l, int top, int end) {
    const int order = max(0, min(end - top, DEPTH));
    load_block(step->square, DEPTH, spaced(0, 1), corner_of(l, top, top, order),
               part_from(0, order, 1));
}

// Applies the columns of the triangle from `begin` to `end`. Where the homes are listed, each
// panel of the triangle has a table of its own.
FUNCTION void solve_forward(LOCAL scalar* panel, Homes first_homes, int width, Triangle triangle,
                            LOCAL const Divisor* divisors, int begin, int end, LOCAL Step* step) {
    const Matrix l = triangle.l;
    Fragments fragments;
    load_square(step, l, begin, end);
    fetch(&fragments, l, begin < end ? begin + DEPTH : l.rows, begin);
    KEEP_ROLLED
    for (int first = begin; first < end; first += DEPTH) {
        const int bottom = min(first + DEPTH, l.rows);
        Homes homes = first_homes;
        if (homes.is_listed) homes.table += first / WIDTH * l.rows;
        prefetch_block(l, bottom, bottom, DEPTH, end);
        AWAIT_COPIES(0);
        KEEP_ROLLED
        for (int top = first; top < bottom; top += INNER) {
            const Multipliers columns = {step->square + (top - first), spaced(-first, 1),
                                         triangle.conjugates};
            LOCAL scalar* const solved = &IN(step->solved, top - first, 0);
            LOCAL_BARRIER();
            if (THREAD < WIDTH) substitute(panel, homes, top, l.rows, columns, divisors, solved);
            LOCAL_BARRIER();
            const Region below = {top + INNER, bottom, 0, width};
            update_from_local(panel, homes, below, columns, INNER, solved,
                              WARPS < 4 ? 1 : WIDTH / 8);
        }
        load_square(step, l, bottom, end);
        update_from_global(panel, homes, l, triangle.conjugates, bottom, first, first + DEPTH,
                           step->solved, &fragments, bottom < end ? bottom + DEPTH : l.rows);
    }
    await_loads();
}
