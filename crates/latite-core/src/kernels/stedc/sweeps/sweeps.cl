// The values and vectors of small tridiagonal or, if IS_BIDIAGONAL, bidiagonal nodes, by the
// implicit QR iteration: LAPACK's steqr and bdsqr.
//
// A work-group has `teams` nodes in local memory. In each round, thread t chases the bulge of node
// t and notes its rotations, so that the lanes of a warp chase different nodes. Then each team
// applies them to its vectors, with a thread for every row.
//
// A graded matrix keeps its small values. It is split by relative tests and swept from its large
// end, and a bidiagonal block takes no shift while it is ill-conditioned, as Demmel and Kahan
// advise. The cheaper absolute test serves all other matrices, each block that splits off and is
// not graded, and the nodes of a larger matrix, whose merges would lose those digits.
//
// The chasing thread's loops stay rolled, since its registers limit the nodes in flight.

// A node is held times this, so that a bulge does not underflow before the elements do.
#define HEADROOM BY_PRECISION(0x1p32f, 0x1p200)
#define MIN_ELEMENT (HEADROOM * BY_PRECISION(0x1p-126f, 0x1p-1022))
#define TOLERANCE ((2 + 2 * IS_BIDIAGONAL) * UNIT_ROUNDOFF)
// A block is ill-conditioned if its least value may be under its norm over this times its order.
#define CONDITION_PER_ROW 100

typedef struct {
    int sides; // with vectors: none, the right one, or both
    int teams;
    int team_cells;
    int most_rounds;
} Problem;

// A node's part of local memory.
typedef struct {
    LOCAL real* diagonal;
    LOCAL real* beside;
    LOCAL real* range;     // the indices at which the round's sweep starts and ends
    LOCAL real* rotations; // for each step and side, a cosine and a sine
    LOCAL real* vectors;   // for each side, a matrix with an odd pitch
} Held;

FUNCTION Held held_by(LOCAL real* shared, Problem problem, int capacity, int team) {
    Held held;
    held.diagonal = shared + team * problem.team_cells;
    held.beside = held.diagonal + capacity;
    held.range = held.beside + capacity;
    held.rotations = held.range + 2;
    held.vectors = held.rotations + 2 * (1 + IS_BIDIAGONAL) * capacity;
    return held;
}

// An unreduced block, in the direction of its sweep. Read backwards, an upper bidiagonal matrix is
// the transpose of one, so its two sides change places.
typedef struct {
    LOCAL real* diagonal;
    LOCAL real* beside;
    LOCAL real* rotations;
    int step; // 1 or -1
    int last; // the order less 1
} Block;

#define D(n) block.diagonal[(n)*block.step]
#define E(n) block.beside[(n)*block.step]

FUNCTION Block block_of(Held held, int from, int to) {
    const Block block = {held.diagonal + from, held.beside + from - (to < from), held.rotations,
                         to < from ? -1 : 1, to < from ? from - to : to - from};
    return block;
}

// A block whose direction the compiler knows.
FUNCTION Block forwards(Held held, int first, int last) {
    const Block block = {held.diagonal + first, held.beside + first, held.rotations, 1,
                         last - first};
    return block;
}

FUNCTION LOCAL real* note_of(Block block, int n, int side) {
    return block.rotations + 2 * (IS_BIDIAGONAL ? 2 * n + side : n);
}

typedef struct {
    real cosine;
    real sine;
    real length;
} Rotation;

// Takes (x, y) to (length, 0), and is noted. The cosine is not negative, so y = 0 changes nothing.
FUNCTION Rotation rotation_of(real x, real y, LOCAL real* note) {
    const real squares = x * x + y * y, reciprocal = copysign(rsqrt(squares), x);
    Rotation rotation = {x * reciprocal, y * reciprocal, squares * reciprocal};
    if (y == 0 || squares < BY_PRECISION(0x1p-100f, 0x1p-900)) {
        const real lift = BY_PRECISION(0x1p100f, 0x1p600), u = x * lift, v = y * lift;
        const real inverse = copysign(rsqrt(u * u + v * v), x);
        rotation.cosine = y == 0 ? 1 : u * inverse;
        rotation.sine = y == 0 ? 0 : v * inverse;
        rotation.length = rotation.cosine * x + rotation.sine * y;
    }
    note[0] = rotation.cosine;
    note[1] = rotation.sine;
    return rotation;
}

// How far Wilkinson's shift is below the last cell of [[last + 2 * gap, beside], [beside, last]].
// The shift itself would round away what tells a cluster's members apart.
// `unit` brings both numbers to where their squares are in range.
FUNCTION real shift_below_last(real gap, real beside, real unit) {
    const real g = gap * unit, b = beside * unit;
    return beside * b / (g + copysign(sqrt(g * g + b * b), g));
}

// What a thread knows of the node that it sweeps.
typedef struct {
    int first; // of the block of the latest sweep
    int last;  // all after it have converged
    int plain; // the rows from here to `last` are not graded
    real norm; // of those rows
    real unit; // its reciprocal
    bool runs_backwards;
} Progress;

FUNCTION real norm_of(Block block) {
    real norm = fabs(D(0));
    KEEP_ROLLED
    for (int n = 0; n < block.last; n++) norm = fmax(norm, fmax(fabs(E(n)), fabs(D(n + 1))));
    return norm;
}

#if IS_BIDIAGONAL

// Estimates a block's least singular value. On the way it clears each element beside the diagonal
// that changes no value by more than `tolerance` of itself.
FUNCTION real least_value(Block block, real tolerance) {
    real bound = fabs(D(0)), least = bound;
    KEEP_ROLLED
    for (int n = 0; n < block.last; n++) {
        if (fabs(E(n)) <= tolerance * bound) E(n) = 0;
        bound = fabs(D(n + 1)) * (E(n) == 0 ? 1 : bound / (bound + fabs(E(n))));
        least = fmin(least, bound);
    }
    return least;
}

FUNCTION bool is_graded(Block block, real norm) {
    return least_value(block, 0) * (CONDITION_PER_ROW * (block.last + 1)) < norm;
}

FUNCTION void split_relatively(Held held, int last) {
    least_value(forwards(held, 0, last), TOLERANCE);
    least_value(block_of(held, last, 0), TOLERANCE);
}

FUNCTION void chase(Block block, real unit, real negligible, bool is_graded) {
    // A sweep with no shift subtracts nothing. It also splits the node at a zero of the diagonal.
    bool is_unshifted = is_graded;
    KEEP_ROLLED
    for (int n = 0; n <= block.last; n++)
        if (fabs(D(n)) <= negligible) {
            D(n) = 0;
            is_unshifted = true;
        }
    real diagonal = D(0), beside = E(0), x = diagonal, y = beside, weight = 1;
    if (!is_unshifted) {
        const real end = D(block.last), near = D(block.last - 1), joint = E(block.last - 1);
        const real gap = ((near - end) * ((near + end) * unit) + joint * (joint * unit)) / 2;
        x = (diagonal - end) * ((diagonal + end) * unit) +
            shift_below_last(gap, joint * (end * unit), unit);
        y = beside * (diagonal * unit);
    }
    KEEP_ROLLED
    for (int n = 0; n < block.last; n++) {
        const real next_diagonal = D(n + 1), next_beside = n + 1 < block.last ? E(n + 1) : 0;
        const Rotation right = rotation_of(x, y, note_of(block, n, block.step < 0));
        if (n > 0) E(n - 1) = weight * right.length;
        const real above = is_unshifted ? 0 : right.cosine * beside - right.sine * diagonal;
        const real corner = right.cosine * next_diagonal;
        const Rotation left =
            rotation_of(right.cosine * diagonal + right.sine * beside, right.sine * next_diagonal,
                        note_of(block, n, block.step > 0));
        D(n) = left.length;
        // With no shift the next two rows are parallel, and either may vanish.
        weight = is_unshifted ? left.sine : 1;
        x = is_unshifted ? corner : left.cosine * above + left.sine * corner;
        y = is_unshifted ? next_beside : left.sine * next_beside;
        diagonal = left.cosine * corner - left.sine * above;
        beside = left.cosine * next_beside;
    }
    D(block.last) = diagonal;
    E(block.last - 1) = weight * x;
}

#else

// Whether a whole row is small.
FUNCTION bool is_graded(Block block, real norm) {
    real least = norm, before = 0;
    KEEP_ROLLED
    for (int n = 0; n <= block.last; n++) {
        const real after = n < block.last ? fabs(E(n)) : 0;
        least = fmin(least, before + fabs(D(n)) + after);
        before = after;
    }
    return least * CONDITION_PER_ROW < norm;
}

FUNCTION void split_relatively(Held held, int last) {
    LOCAL real *const d = held.diagonal, *const e = held.beside;
    KEEP_ROLLED
    for (int n = 0; n < last; n++)
        if (fabs(e[n]) <= TOLERANCE * sqrt(fabs(d[n])) * sqrt(fabs(d[n + 1]))) e[n] = 0;
}

// Sweeps by a QR factorization of the shifted block, as in LAPACK's sterf. An implicit sweep
// gets each small pivot as the difference of two large numbers.
FUNCTION void factor_shifted(Block block, real below_last) {
    const real end = D(block.last);
    real pivot = (D(0) - end) + below_last, on_diagonal = pivot;
    Rotation previous = {1, 0, 0};
    KEEP_ROLLED
    for (int n = 0; n < block.last; n++) {
        const real next = D(n + 1), beside = E(n), earlier = on_diagonal;
        const Rotation rotation = rotation_of(pivot, beside, note_of(block, n, 0));
        if (n > 0) E(n - 1) = previous.sine * rotation.length;
        pivot = rotation.cosine * ((next - end) + below_last) -
                rotation.sine * (previous.cosine * beside);
        on_diagonal = rotation.cosine * pivot;
        D(n) = earlier + (next - on_diagonal);
        previous = rotation;
    }
    D(block.last) = end + (on_diagonal - below_last);
    E(block.last - 1) = previous.sine * pivot;
}

FUNCTION void chase(Block block, real unit, real negligible, bool is_graded) {
    const real gap = (D(block.last - 1) - D(block.last)) / 2, joint = E(block.last - 1);
    if (is_graded) {
        factor_shifted(block, shift_below_last(gap, joint, 1 / (fabs(gap) + fabs(joint))));
        return;
    }
    const real below_last = shift_below_last(gap, joint, unit);
    real diagonal = D(0), beside = E(0), x = (diagonal - D(block.last)) + below_last, y = beside;
    KEEP_ROLLED
    for (int n = 0; n < block.last; n++) {
        const real next_diagonal = D(n + 1), next_beside = n + 1 < block.last ? E(n + 1) : 0;
        const Rotation rotation = rotation_of(x, y, note_of(block, n, 0));
        if (n > 0) E(n - 1) = rotation.length;
        const real turned =
            (next_diagonal - diagonal) * rotation.sine + 2 * rotation.cosine * beside;
        D(n) = diagonal + rotation.sine * turned;
        diagonal = next_diagonal - rotation.sine * turned;
        x = rotation.cosine * turned - beside;
        y = rotation.sine * next_beside;
        beside = rotation.cosine * next_beside;
    }
    D(block.last) = diagonal;
    E(block.last - 1) = x;
}

#endif

// Finds the last block that has not converged, among the rows from `top` to `last`.
FUNCTION Progress last_block(Held held, Progress progress, int top, real negligible) {
    while (progress.last > top && fabs(held.beside[progress.last - 1]) <= negligible)
        progress.last--;
    progress.first = progress.last;
    while (progress.first > top && fabs(held.beside[progress.first - 1]) > negligible)
        progress.first--;
    return progress;
}

// Sweeps the last block that has not converged, and notes its range.
FUNCTION Progress sweep(Held held, Progress progress) {
    const int earlier_first = progress.first;
    progress = last_block(held, progress, progress.plain, TOLERANCE * progress.norm);
    bool is_block_graded = false;
    if (progress.last > 0 && progress.last <= progress.plain) {
        split_relatively(held, progress.last);
        progress = last_block(held, progress, 0, MIN_ELEMENT);
        const Block block = forwards(held, progress.first, progress.last);
        progress.norm = norm_of(block);
        progress.unit = 1 / progress.norm;
        is_block_graded = block.last > 0 && is_graded(block, progress.norm);
        if (!is_block_graded) progress.plain = progress.first;
        // A block keeps its direction, since to turn back would undo its convergence.
        if (block.last > 0 && progress.last < earlier_first)
            progress.runs_backwards =
                fabs(D(0)) + fabs(E(0)) < fabs(D(block.last)) + fabs(E(block.last - 1));
    }
    const int first = progress.first, last = progress.last;
    const int from = is_block_graded && progress.runs_backwards ? last : first,
              to = first + last - from;
    if (is_block_graded)
        chase(block_of(held, from, to), progress.unit, MIN_ELEMENT, true);
    else if (first < last)
        chase(forwards(held, first, last), progress.unit, TOLERANCE * progress.norm, false);
    held.range[0] = from;
    held.range[1] = to;
    return progress;
}

FUNCTION void rotate_row(Held held, LOCAL real* row, int pitch, int side) {
    const int from = held.range[0];
    const Block block = block_of(held, from, held.range[1]);
    row += from * pitch;
    pitch *= block.step;
    real carried = row[0];
    for (int n = 0; n < block.last; n++) {
        LOCAL const real* const note = note_of(block, n, side);
        const real cosine = note[0], sine = note[1], next = row[(n + 1) * pitch];
        row[n * pitch] = cosine * carried + sine * next;
        carried = cosine * next - sine * carried;
    }
    row[block.last * pitch] = carried;
}

// The errors of the rotations' lengths can all lean one way.
FUNCTION void normalise(LOCAL real* vector, int length) {
    real squares = 0;
    for (int n = 0; n < length; n++) squares += vector[n] * vector[n];
    const real scale = 1 / sqrt(squares);
    for (int n = 0; n < length; n++) vector[n] *= scale;
}

FUNCTION real value_of(Held held, ChainArgument chain, Node node, int index) {
    if (!IS_BIDIAGONAL) return held.diagonal[index];
    return chain.has_null_vectors && index == node.size - 1 ? HEADROOM * NULL_VALUE
                                                            : fabs(held.diagonal[index]);
}

// Each node has a column of `values` and a matrix for each side, which are zero past its size.
KERNEL iterate_sweeps(index_t first_group, Problem problem, ChainArgument chain,
                      GLOBAL const real* buffer, GLOBAL real* values, Strides value_strides,
                      GLOBAL real* right, Strides right_strides, GLOBAL real* left,
                      Strides left_strides, GLOBAL Scale* scales) {
    DYNAMIC_LOCAL_ARRAY(real, shared, LOCAL_CELLS);
    LOCAL_ARRAY(int, busy_round, 1);
    const int capacity = chain.capacity, pitch = capacity | 1;
    const int teams = clipped(chain.all_nodes - GROUP * problem.teams, problem.teams);
    const int team = THREAD / capacity, own = THREAD - team * capacity;
    const index_t number = GROUP * problem.teams + team;
    const Node node = nth_node(chain, number);
    const Held held = held_by(shared, problem, capacity, team);
    const int sides = team < teams ? problem.sides : 0;

    if (THREAD == 0) busy_round[0] = -1;
    if (team < teams) {
        real diagonal = entry_of(buffer, chain, node, own, 0);
        const real beside = entry_of(buffer, chain, node, own, 1);
        if (IS_BIDIAGONAL && chain.has_null_vectors && own == node.size - 1) diagonal = 0;
        if (!IS_BIDIAGONAL && own == 0) diagonal -= fabs(entry_of(buffer, chain, node, -1, 1));
        if (!IS_BIDIAGONAL && own == node.size - 1) diagonal -= fabs(beside);
        held.diagonal[own] = HEADROOM * diagonal;
        held.beside[own] = own < node.size - 1 ? HEADROOM * beside : 0;
    }
    for (int side = 0; side < sides; side++)
        for (int col = 0; col < capacity; col++)
            held.vectors[(side * capacity + col) * pitch + own] = col == own && own < node.size;
    LOCAL_BARRIER();

    const Node chased = nth_node(chain, GROUP * problem.teams + THREAD);
    const Held chased_held = held_by(shared, problem, capacity, THREAD);
    const int last = THREAD < teams ? max(chased.size - 1, 0) : 0;
    // The matrix is normalised, so its norm is 1 or more whatever that of the node.
    const real norm = last > 0 ? fmax(norm_of(forwards(chased_held, 0, last)), HEADROOM) : HEADROOM;
    Progress progress = {capacity, last, 0, norm, 1 / norm, false};
    if (last > 0 && chain.nodes == 1 && is_graded(forwards(chased_held, 0, last), norm))
        progress.plain = last;

    KEEP_ROLLED
    for (int round = 0; round < problem.most_rounds; round++) {
        // Near underflow the relative tests may never pass, so they get half of the rounds.
        if (round == problem.most_rounds / 2) {
            progress.plain = 0;
            progress.norm = norm;
            progress.unit = 1 / norm;
        }
        if (THREAD < teams) progress = sweep(chased_held, progress);
        if (progress.last > 0) RAISE_TO(busy_round, round);
        LOCAL_BARRIER();
        if (busy_round[0] != round) break;
        for (int side = 0; side < sides; side++)
            rotate_row(held, held.vectors + side * capacity * pitch + own, pitch, side);
        LOCAL_BARRIER();
    }
    if (progress.last > 0) RAISE_TO(&scales[chased.matrix].failure, NOT_CONVERGED);

    if (team < teams) {
        const real value = own < node.size ? value_of(held, chain, node, own) : 0;
        int rank = own < node.size ? 0 : own;
        for (int n = 0; n < node.size && own < node.size; n++)
            rank += precedes(value_of(held, chain, node, n), n, value, own);
        values[matrix_start(value_strides, number) + rank * value_strides.row] =
            value * (1 / HEADROOM);
        held.beside[own] = rank;
    }
    for (int side = 0; side < sides; side++)
        normalise(held.vectors + (side * capacity + own) * pitch, own < node.size ? node.size : 0);
    LOCAL_BARRIER();
    for (int side = 0; side < sides; side++) {
        const Strides strides = side == 0 ? right_strides : left_strides;
        GLOBAL real* const vectors = (side == 0 ? right : left) + matrix_start(strides, number);
        for (int n = 0; n < capacity; n++) {
            const Cell cell = nth_cell(n * capacity + own, capacity, capacity, strides);
            const real value = held.vectors[(side * capacity + cell.col) * pitch + cell.row];
            const bool flips = IS_BIDIAGONAL && side == 0 && held.diagonal[cell.col] < 0;
            vectors[at(strides, cell.row, (int)held.beside[cell.col])] = flips ? -value : value;
        }
    }
}
