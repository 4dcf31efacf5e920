// The values and vectors of small tridiagonal or bidiagonal nodes, by the implicit QR iteration.
//
// A work-group has `teams` nodes in local memory. In each round, thread t chases the bulge of node
// t and notes its rotations, so that the lanes of a warp chase different nodes. Then each team
// applies them to its vectors, with a thread for every row.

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
    LOCAL real* range;     // the first and last index of the round's sweep
    LOCAL real* rotations; // for each index and side, a cosine and a sine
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

typedef struct {
    real cosine;
    real sine;
    real length;
} Rotation;

// Takes (x, y) to (length, 0), and is noted. The cosine is not negative, so y = 0 changes nothing.
FUNCTION Rotation rotation_of(real x, real y, Held held, int index, int side) {
    const real squares = x * x + y * y;
    const bool is_identity = y == 0 || squares < BY_PRECISION(0x1p-100f, 0x1p-900);
    const real reciprocal = copysign(rsqrt(squares), x);
    const Rotation rotation = {is_identity ? 1 : x * reciprocal, is_identity ? 0 : y * reciprocal,
                               is_identity ? x : squares * reciprocal};
    LOCAL real* const note = held.rotations + 2 * ((1 + IS_BIDIAGONAL) * index + side);
    note[0] = rotation.cosine;
    note[1] = rotation.sine;
    return rotation;
}

// How far Wilkinson's shift is below the last cell of [[last + 2 * gap, beside], [beside, last]].
// The shift itself would round away what tells a cluster's members apart.
FUNCTION real shift_below_last(real gap, real beside) {
    return beside * beside / (gap + copysign(sqrt(gap * gap + beside * beside), gap));
}

#if IS_BIDIAGONAL

FUNCTION void chase(Held held, int first, int last, real tolerance) {
    LOCAL real *const d = held.diagonal, *const e = held.beside;
    // A sweep with no shift splits the node at a zero of the diagonal.
    bool is_singular = false;
    for (int n = first; n <= last; n++)
        if (fabs(d[n]) <= tolerance) {
            d[n] = 0;
            is_singular = true;
        }
    real diagonal = d[first], beside = e[first], x = diagonal, y = beside;
    if (!is_singular) {
        const real gap =
            ((d[last - 1] - d[last]) * (d[last - 1] + d[last]) + e[last - 1] * e[last - 1]) / 2;
        x = (diagonal - d[last]) * (diagonal + d[last]) +
            shift_below_last(gap, e[last - 1] * d[last]);
        y = diagonal * beside;
    }
    for (int n = first; n < last; n++) {
        const real next_diagonal = d[n + 1], next_beside = n + 1 < last ? e[n + 1] : 0;
        const Rotation right = rotation_of(x, y, held, n, 0);
        if (n > first) e[n - 1] = right.length;
        const real above = right.cosine * beside - right.sine * diagonal;
        const real corner = right.cosine * next_diagonal;
        const Rotation left = rotation_of(right.cosine * diagonal + right.sine * beside,
                                          right.sine * next_diagonal, held, n, 1);
        d[n] = left.length;
        x = left.cosine * above + left.sine * corner;
        y = left.sine * next_beside;
        diagonal = left.cosine * corner - left.sine * above;
        beside = left.cosine * next_beside;
    }
    d[last] = diagonal;
    e[last - 1] = x;
}

#else

FUNCTION void chase(Held held, int first, int last, real tolerance) {
    LOCAL real *const d = held.diagonal, *const e = held.beside;
    real diagonal = d[first], beside = e[first], y = beside;
    real x = (diagonal - d[last]) + shift_below_last((d[last - 1] - d[last]) / 2, e[last - 1]);
    for (int n = first; n < last; n++) {
        const real next_diagonal = d[n + 1], next_beside = n + 1 < last ? e[n + 1] : 0;
        const Rotation rotation = rotation_of(x, y, held, n, 0);
        if (n > first) e[n - 1] = rotation.length;
        const real turned =
            (next_diagonal - diagonal) * rotation.sine + 2 * rotation.cosine * beside;
        d[n] = diagonal + rotation.sine * turned;
        diagonal = next_diagonal - rotation.sine * turned;
        x = rotation.cosine * turned - beside;
        y = rotation.sine * next_beside;
        beside = rotation.cosine * next_beside;
    }
    d[last] = diagonal;
    e[last - 1] = x;
}

#endif

// Sweeps the last block that has not converged, which ends at `last` or before. Gives its end.
FUNCTION int sweep(Held held, int last, real tolerance) {
    while (last > 0 && fabs(held.beside[last - 1]) <= tolerance) last--;
    int first = last;
    while (first > 0 && fabs(held.beside[first - 1]) > tolerance) first--;
    if (first < last) chase(held, first, last, tolerance);
    held.range[0] = first;
    held.range[1] = last;
    return last;
}

FUNCTION void rotate_row(Held held, LOCAL real* row, int pitch, int side) {
    const int first = held.range[0], last = held.range[1];
    real carried = row[first * pitch];
    for (int n = first; n < last; n++) {
        LOCAL const real* const note = held.rotations + 2 * ((1 + IS_BIDIAGONAL) * n + side);
        const real cosine = note[0], sine = note[1], next = row[(n + 1) * pitch];
        row[n * pitch] = cosine * carried + sine * next;
        carried = cosine * next - sine * carried;
    }
    row[last * pitch] = carried;
}

// The errors of the rotations' lengths can all lean one way.
FUNCTION void normalise(LOCAL real* vector, int length) {
    real squares = 0;
    for (int n = 0; n < length; n++) squares += vector[n] * vector[n];
    const real scale = 1 / sqrt(squares);
    for (int n = 0; n < length; n++) vector[n] *= scale;
}

FUNCTION real value_of(Held held, Chain chain, Node node, int index) {
    if (!IS_BIDIAGONAL) return held.diagonal[index];
    return chain.has_null_vectors && index == node.size - 1 ? NULL_VALUE
                                                            : fabs(held.diagonal[index]);
}

// Each node has a column of `values` and a matrix for each side, which are zero past its size.
KERNEL iterate_sweeps(index_t first_group, Problem problem, Chain chain, GLOBAL const real* buffer,
                      GLOBAL real* values, Strides value_strides, GLOBAL real* right,
                      Strides right_strides, GLOBAL real* left, Strides left_strides,
                      GLOBAL Scale* scales) {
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
        held.diagonal[own] = diagonal;
        held.beside[own] = own < node.size - 1 ? beside : 0;
    }
    for (int side = 0; side < sides; side++)
        for (int col = 0; col < capacity; col++)
            held.vectors[(side * capacity + col) * pitch + own] = col == own && own < node.size;
    LOCAL_BARRIER();

    const Node chased = nth_node(chain, GROUP * problem.teams + THREAD);
    const Held chased_held = held_by(shared, problem, capacity, THREAD);
    int last = THREAD < teams ? max(chased.size - 1, 0) : 0;
    // The matrix is normalised, so its norm is 1 or more whatever that of the node.
    real norm = 1;
    for (int n = 0; n <= last && THREAD < teams; n++)
        norm = fmax(norm, fmax(fabs(chased_held.diagonal[n]), fabs(chased_held.beside[n])));

    KEEP_ROLLED
    for (int round = 0; round < problem.most_rounds; round++) {
        if (THREAD < teams)
            last = sweep(chased_held, last, (2 + 2 * IS_BIDIAGONAL) * UNIT_ROUNDOFF * norm);
        if (last > 0) RAISE_TO(busy_round, round);
        LOCAL_BARRIER();
        if (busy_round[0] != round) break;
        for (int side = 0; side < sides; side++)
            rotate_row(held, held.vectors + side * capacity * pitch + own, pitch, side);
        LOCAL_BARRIER();
    }
    if (last > 0) RAISE_TO(&scales[chased.matrix].failure, NOT_CONVERGED);

    if (team < teams) {
        const real value = own < node.size ? value_of(held, chain, node, own) : 0;
        int rank = own < node.size ? 0 : own;
        for (int n = 0; n < node.size && own < node.size; n++)
            rank += precedes(value_of(held, chain, node, n), n, value, own);
        values[matrix_start(value_strides, number) + rank * value_strides.row] = value;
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
