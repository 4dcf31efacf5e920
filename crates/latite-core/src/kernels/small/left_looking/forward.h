// Solves with a lower triangle in global memory, DEPTH rows of the panel at a time. Those are
// gathered in one block, where a thread substitutes for INNER rows in each column, and the matrix
// instruction does the rest. No block is inverted.
//
// The other warps wait for each substitution, so its addresses are all constants.

#define INNER 8

// What a step of the solve keeps in local memory.
typedef struct ALIGNED_TO(16) {
    scalar square[DEPTH * PITCH]; // the diagonal block
    scalar solved[DEPTH * PITCH];
} Step;

// Two adjacent elements, which move as one.
typedef struct ALIGNED_TO(SMALLER(16, 2 * SCALAR_BYTES)) {
    scalar values[2];
} Pair;

// Copies the step's rows from the panel, or back to it with their signs restored.
FUNCTION void move_unknowns(bool gathers, LOCAL scalar* panel, Homes homes, int first, int bottom,
                            LOCAL Step* step) {
    UNROLL_ON_GPU
    for (unsigned start = 0; start < DEPTH * WIDTH / 2; start += THREADS) {
        const int row = (start + THREAD) / (WIDTH / 2), col = (start + THREAD) % (WIDTH / 2) * 2;
        if (first + row >= bottom) continue;
        LOCAL Pair* const own = (LOCAL Pair*)&IN(panel, home_of(homes, first + row), col);
        LOCAL Pair* const copy = (LOCAL Pair*)&IN(step->solved, row, col);
        const Pair pair = gathers ? *own : *copy;
        const Pair restored = {{negate(pair.values[0]), negate(pair.values[1])}};
        *(gathers ? copy : own) = gathers ? pair : restored;
    }
}

// Solves for the step's rows from `top` in the thread's column. A factorization has no divisors.
FUNCTION void substitute(int top, bool conjugates, LOCAL const Divisor* divisors,
                         LOCAL Step* step) {
    scalar unknowns[INNER];
    UNROLL_ON_GPU
    for (int i = 0; i < INNER; i++) {
        unknowns[i] = IN(step->solved, top + i, THREAD);
        UNROLL_ON_GPU
        for (int k = 0; k < i; k++) {
            const scalar factor = conjugate_if(conjugates, IN(step->square, top + i, top + k));
            unknowns[i] = multiply_subtract(factor, unknowns[k], unknowns[i]);
        }
        if (!FACTORS_LU) unknowns[i] = divided(unknowns[i], divisors[top + i]);
    }
    UNROLL_ON_GPU
    for (int i = 0; i < INNER; i++) IN(step->solved, top + i, THREAD) = negate(unknowns[i]);
}

// Updates the step's later rows with the INNER from `top`. A warp takes 16 x 8 of them at a time.
FUNCTION void update_step(int top, bool conjugates, LOCAL Step* step) {
    const int blocks = (DEPTH - top - INNER + SIDE - 1) / SIDE * (WIDTH / 8);
    UNROLL_ON_GPU
    for (unsigned start = 0; start < blocks; start += WARPS) {
        const unsigned block = start + OWN_WARP;
        if (block >= blocks) continue;
        const int row = top + INNER + block / (WIDTH / 8) * SIDE, left = block % (WIDTH / 8) * 8;
        const Strip strip = strip_at(step->solved, spaced(0, 1), row, DEPTH, left + 2 * LANE_T);
        const Strip factors = strip_at(step->square, spaced(0, 1), row, DEPTH, top + A_ORIGIN.col);
        Sums sums;
        load_sums(&sums, strip, 0);
        UNROLL_ON_GPU
        for (int k = 0; k < INNER; k += MMA_DEPTH) {
            scalar fragment[A_FRAGMENT], right[B_FRAGMENT];
            load_left_fragment(fragment, factors, k);
            load_right_fragment(right, &IN(step->solved, top + k, left));
            accumulate(&sums, false, fragment, conjugates, right, false);
        }
        store_sums(&sums, strip, 0);
    }
}

// Starts to load the diagonal block from `top`, unless that is past `end`.
FUNCTION void load_square(LOCAL Step* step, Matrix l, int top, int end) {
    const int order = max(0, min(end - top, DEPTH));
    load_block(step->square, DEPTH, spaced(0, 1), corner_of(l, top, top, order),
               part_from(0, order, 1));
}

// Applies the columns of L from `begin` to `end`. Where the homes are listed, each
// panel of L has a table of its own.
FUNCTION void solve_forward(LOCAL scalar* panel, Homes first_homes, Matrix l, bool conjugates,
                            LOCAL const Divisor* divisors, int begin, int end, LOCAL Step* step) {
    Fragments fragments;
    load_square(step, l, begin, end);
    fetch(&fragments, l, begin < end ? begin + DEPTH : l.rows, begin);
    KEEP_ROLLED
    for (int first = begin; first < end; first += DEPTH) {
        const int bottom = min(first + DEPTH, l.rows);
        Homes homes = first_homes;
        if (homes.is_listed) homes.table += first / WIDTH * l.rows;
        await_loads();
        move_unknowns(true, panel, homes, first, bottom, step);
        UNROLL_ON_GPU
        for (int top = 0; top < DEPTH; top += INNER) {
            if (!FACTORS_LU && first + top >= bottom) break;
            LOCAL_BARRIER();
            if (THREAD < WIDTH) substitute(top, conjugates, divisors + first, step);
            LOCAL_BARRIER();
            update_step(top, conjugates, step);
        }
        load_square(step, l, bottom, end);
        move_unknowns(false, panel, homes, first, bottom, step);
        update_from_global(panel, homes, l, conjugates, bottom, first, first + DEPTH, step->solved,
                           &fragments, bottom < end ? bottom + DEPTH : l.rows);
    }
    await_loads();
}
