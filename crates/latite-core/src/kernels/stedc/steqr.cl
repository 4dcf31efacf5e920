// Finds the values and vectors of small tridiagonal or bidiagonal nodes by the QR iteration:
// LAPACK's steqr and bdsqr.
//
// A work-group holds several nodes in local memory. In each iteration, thread t sweeps node t and
// records its rotations, so that the lanes of a warp sweep different nodes. Then the threads of
// each node, one for every row, apply the rotations to its vectors.
//
// A graded matrix keeps its small values. It is split by relative tests and swept from its large
// end, and a bidiagonal block takes no shift while it is ill-conditioned, as Demmel and Kahan
// advise. A cheaper absolute test serves each block that is not graded, and the nodes of a larger
// matrix, whose merges would lose those digits.
//
// About one random bidiagonal matrix in a hundred is ill-conditioned. Those run the same sweep as
// the others, so that a warp does not diverge. The sweeping thread's loops stay rolled, because its
// registers limit the nodes in flight.
//
// Defines: IS_BIDIAGONAL; RESIDENT; LOCAL_ELEMENTS, the reals of local memory.

// A node is stored times this, so that a bulge does not underflow before the elements do.
#define HEADROOM BY_PRECISION(0x1p32f, 0x1p200)
#define MIN_ELEMENT (HEADROOM * BY_PRECISION(0x1p-126f, 0x1p-1022))
#define TOLERANCE ((2 + 2 * IS_BIDIAGONAL) * UNIT_ROUNDOFF)
// A tridiagonal block is graded if its norm is over this many times that of a row. A bidiagonal
// block is graded if its condition number may be over this many times its order.
#define MIN_GRADE 100
// A sum of squares under this may have lost digits. LIFT brings the numbers back into range.
#define MIN_SQUARES BY_PRECISION(0x1p-100f, 0x1p-900)
#define LIFT BY_PRECISION(0x1p100f, 0x1p600)
// In a block with no value under this, a pair whose squares are under MIN_SQUARES is negligible.
#define MIN_UNSCALED BY_PRECISION(0x1p2f, 0x1p-200)

// A node's part of local memory.
typedef struct {
    LOCAL real* d;         // the diagonal
    LOCAL real* e;         // the off-diagonal
    LOCAL real* range;     // the rows at which the latest sweep started and ended
    LOCAL real* rotations; // for each step and side, a cosine and a sine
    LOCAL real* vectors;   // for each side, a matrix with an odd pitch
} Work;

FUNCTION Work work_of(LOCAL real* shared, Problem problem, int capacity, int slot) {
    Work work;
    work.d = shared + slot * problem.node_reals;
    work.e = work.d + capacity;
    work.range = work.e + capacity;
    work.rotations = work.range + 2;
    work.vectors = work.rotations + 2 * (1 + IS_BIDIAGONAL) * capacity;
    return work;
}

FUNCTION LOCAL real* record_of(Work work, int step, int side) {
    return work.rotations + 2 * ((1 + IS_BIDIAGONAL) * step + side);
}

typedef struct {
    real cosine;
    real sine;
    real length;
} Rotation;

// The rotation with a cosine of at least zero that takes (x, y) to (length, 0): LAPACK's lartg.
// A pair whose squares underflow is scaled up if `scales`, and else is taken as negligible.
FUNCTION Rotation rotation_of(real x, real y, bool scales) {
    const real factor = scales && x * x + y * y < MIN_SQUARES ? LIFT : 1;
    const real u = x * factor, v = y * factor, squares = u * u + v * v;
    const real reciprocal = copysign(inverse_root_of_moderate(squares), x);
    const real cosine = u * reciprocal, sine = v * reciprocal;
    const real length = scales ? cosine * x + sine * y : squares * reciprocal;
    const bool is_identity = y == 0 || (!scales && squares < MIN_SQUARES);
    const Rotation rotation = {is_identity ? 1 : cosine, is_identity ? 0 : sine,
                               is_identity ? x : length};
    return rotation;
}

FUNCTION Rotation recorded_rotation(real x, real y, bool scales, LOCAL real* record) {
    const Rotation rotation = rotation_of(x, y, scales);
    record[0] = rotation.cosine;
    record[1] = rotation.sine;
    return rotation;
}

// How far Wilkinson's shift is below the last element of [[last + 2 * gap, e], [e, last]]. The
// shift itself would round away what tells the values of a cluster apart.
FUNCTION real shift_below_last(real gap, real e, bool scales) {
    return e * (e * reciprocal_of_moderate(gap + rotation_of(gap, e, scales).length));
}

// The rows that a thread is iterating on. All later rows of its node have converged.
typedef struct {
    int first;
    int last;
    real negligible; // an element up to this size counts as zero
    bool is_graded;
    bool is_tiny; // whether it may have a value under MIN_UNSCALED
} Block;

// Clears each off-diagonal element above row `last` that changes no value by more than a rounding
// of that value, and gives the last block that is left. Unless `keeps_small_values`, that block is
// judged against the norm of the whole matrix, which is normalised and so at least 1.
FUNCTION Block split_relatively(Work work, int last, bool keeps_small_values) {
    Block block = {0, 0, 0, false, false};
    int first = 0;
    real norm = 0, least = INFINITY, carried = IS_BIDIAGONAL;
    KEEP_ROLLED
    for (int n = 0; n <= last; n++) {
        // A bidiagonal block's least singular value is about the least `bound` (Demmel and Kahan).
        const real d = fabs(work.d[n]), bound = IS_BIDIAGONAL ? d * carried : d;
        const real next = IS_BIDIAGONAL ? 0 : fabs(work.d[min(n + 1, last)]);
        real e = n < last ? fabs(work.e[n]) : 0;
        // The last test implies the one before it, which spares most elements the roots.
        if (e <= MIN_ELEMENT || (e <= TOLERANCE * (bound + next) &&
                                 (IS_BIDIAGONAL || e <= TOLERANCE * sqrt(d) * sqrt(next))))
            work.e[n] = e = 0;
        norm = fmax(norm, fmax(d, e));
        least = fmin(least, IS_BIDIAGONAL ? bound : carried + d + e);
        carried = !IS_BIDIAGONAL ? e : e == 0 ? 1 : bound * reciprocal_of_moderate(bound + e);
        if (e != 0) continue;
        if (n > first) {
            const int grade = MIN_GRADE * (IS_BIDIAGONAL ? n - first + 1 : 1);
            const bool is_graded = keeps_small_values && least * grade < norm;
            const real scale = is_graded ? 0 : keeps_small_values ? norm : fmax(norm, HEADROOM);
            const Block found = {first, n, fmax(TOLERANCE * scale, MIN_ELEMENT), is_graded,
                                 keeps_small_values && least < MIN_UNSCALED};
            block = found;
        }
        first = n + 1;
        norm = 0;
        least = INFINITY;
    }
    return block;
}

#if IS_BIDIAGONAL

// Golub and Kahan's sweep. With no shift it subtracts nothing, so each value keeps its digits, and
// it also splits the block at a zero of the diagonal.
FUNCTION void chase(Work work, int first, int last, Block block, bool is_singular, bool scales) {
    LOCAL real *const d = work.d, *const e = work.e;
    const bool is_unshifted = block.is_graded || is_singular;
    KEEP_ROLLED
    for (int n = first; is_singular && n <= last; n++)
        if (fabs(d[n]) <= block.negligible) d[n] = 0;
    real diagonal = d[first], off_diagonal = e[first], x = diagonal, y = off_diagonal, weight = 1;
    if (!is_unshifted) {
        // The shift is of squares. Dividing them by about the block's norm keeps them in range.
        const real unit = TOLERANCE * reciprocal_of_moderate(block.negligible);
        const real end = d[last], near = d[last - 1], coupling = e[last - 1];
        const real gap = ((near - end) * ((near + end) * unit) + coupling * (coupling * unit)) / 2;
        x = (diagonal - end) * ((diagonal + end) * unit) +
            shift_below_last(gap, coupling * (end * unit), scales);
        y = off_diagonal * (diagonal * unit);
    }
    KEEP_ROLLED
    for (int n = first; n < last; n++) {
        const real next_d = d[n + 1], next_e = n + 1 < last ? e[n + 1] : 0;
        const Rotation right = recorded_rotation(x, y, scales, record_of(work, n, 0));
        if (n > first) e[n - 1] = weight * right.length;
        const real above = is_unshifted ? 0 : right.cosine * off_diagonal - right.sine * diagonal;
        const real corner = right.cosine * next_d;
        const Rotation left = recorded_rotation(right.cosine * diagonal + right.sine * off_diagonal,
                                                right.sine * next_d, scales, record_of(work, n, 1));
        d[n] = left.length;
        // With no shift the next two rows are parallel, and either may vanish.
        weight = is_unshifted ? left.sine : 1;
        x = is_unshifted ? corner : left.cosine * above + left.sine * corner;
        y = is_unshifted ? next_e : left.sine * next_e;
        diagonal = left.cosine * corner - left.sine * above;
        off_diagonal = left.cosine * next_e;
    }
    d[last] = diagonal;
    e[last - 1] = weight * x;
}

// `is_singular` says that the diagonal has a negligible element. The sweep is compiled twice, so
// that few matrices pay for the scaling.
FUNCTION void sweep(Work work, int first, int last, Block block, bool is_singular) {
    if (block.is_tiny)
        chase(work, first, last, block, is_singular, true);
    else
        chase(work, first, last, block, is_singular, false);
}

#else

// Sweeps by a QR factorization of the shifted block, as in LAPACK's sterf. An implicit sweep would
// get each small pivot of a graded block as the difference of two large numbers.
FUNCTION void explicit_sweep(Work work, int first, int last) {
    LOCAL real *const d = work.d, *const e = work.e;
    const real end = d[last];
    const real below_last = shift_below_last((d[last - 1] - end) / 2, e[last - 1], true);
    real pivot = (d[first] - end) + below_last, on_diagonal = pivot;
    Rotation previous = {1, 0, 0};
    KEEP_ROLLED
    for (int n = first; n < last; n++) {
        const real next_d = d[n + 1], off_diagonal = e[n], earlier = on_diagonal;
        const Rotation rotation =
            recorded_rotation(pivot, off_diagonal, true, record_of(work, n, 0));
        if (n > first) e[n - 1] = previous.sine * rotation.length;
        pivot = rotation.cosine * ((next_d - end) + below_last) -
                rotation.sine * (previous.cosine * off_diagonal);
        on_diagonal = rotation.cosine * pivot;
        d[n] = earlier + (next_d - on_diagonal);
        previous = rotation;
    }
    d[last] = end + (on_diagonal - below_last);
    e[last - 1] = previous.sine * pivot;
}

// Chases a bulge down the block, as in LAPACK's steqr.
FUNCTION void implicit_sweep(Work work, int first, int last) {
    LOCAL real *const d = work.d, *const e = work.e;
    const real below_last = shift_below_last((d[last - 1] - d[last]) / 2, e[last - 1], false);
    real diagonal = d[first], off_diagonal = e[first];
    real x = (diagonal - d[last]) + below_last, y = off_diagonal;
    KEEP_ROLLED
    for (int n = first; n < last; n++) {
        const real next_d = d[n + 1], next_e = n + 1 < last ? e[n + 1] : 0;
        const Rotation rotation = recorded_rotation(x, y, false, record_of(work, n, 0));
        if (n > first) e[n - 1] = rotation.length;
        const real r = (next_d - diagonal) * rotation.sine + 2 * rotation.cosine * off_diagonal;
        d[n] = diagonal + rotation.sine * r;
        diagonal = next_d - rotation.sine * r;
        x = rotation.cosine * r - off_diagonal;
        y = rotation.sine * next_e;
        off_diagonal = rotation.cosine * next_e;
    }
    d[last] = diagonal;
    e[last - 1] = x;
}

FUNCTION void sweep(Work work, int first, int last, Block block, bool is_singular) {
    if (block.is_graded || block.is_tiny)
        explicit_sweep(work, first, last);
    else
        implicit_sweep(work, first, last);
}

#endif

FUNCTION void reverse(LOCAL real* values, int first, int last) {
    KEEP_ROLLED
    for (; first < last; first++, last--) {
        const real value = values[first];
        values[first] = values[last];
        values[last] = value;
    }
}

// Reversed, an upper bidiagonal block stands for its transpose, so its two sides change places.
FUNCTION void reverse_rows(Work work, int first, int last) {
    reverse(work.d, first, last);
    reverse(work.e, first, last - 1);
}

// Whether a graded block is to be swept from its last row. Rows that have been swept keep their
// direction, since the other would undo their convergence.
FUNCTION bool runs_backwards(Work work, int first, int last) {
    if (last >= fmin(work.range[0], work.range[1])) return work.range[1] < work.range[0];
    return fabs(work.d[first]) + fabs(work.e[first]) < fabs(work.d[last]) + fabs(work.e[last - 1]);
}

// Sweeps the last rows that have not converged, and records their range.
FUNCTION Block iterate(Work work, Block block, bool keeps_small_values) {
    LOCAL real *const d = work.d, *const e = work.e;
    while (block.last > block.first && fabs(e[block.last - 1]) <= block.negligible) block.last--;
    if (block.last > 0 && (block.is_graded || block.last == block.first))
        block = split_relatively(work, block.last, keeps_small_values);
    const int last = block.last;
    int first = last;
    bool is_singular = fabs(d[last]) <= block.negligible;
    for (; first > block.first && fabs(e[first - 1]) > block.negligible; first--)
        is_singular |= fabs(d[first - 1]) <= block.negligible;

    const bool is_backwards = block.is_graded && runs_backwards(work, first, last);
    work.range[0] = is_backwards ? last : first;
    work.range[1] = is_backwards ? first : last;
    if (is_backwards) reverse_rows(work, first, last);
    if (first < last) sweep(work, first, last, block, is_singular);
    if (is_backwards) reverse_rows(work, first, last);
    return block;
}

// Applies the latest sweep's rotations to one row of a side's vectors.
FUNCTION void rotate_row(Work work, LOCAL real* row, int pitch, int side) {
    const int from = work.range[0], to = work.range[1], stride = to < from ? -pitch : pitch;
    row += from * pitch;
    real carried = *row;
    UNROLL_BY(2)
    for (int n = min(from, to); n < max(from, to); n++, row += stride) {
        LOCAL const real* const record = record_of(work, n, IS_BIDIAGONAL && side != (to < from));
        const real cosine = record[0], sine = record[1], next = row[stride];
        *row = cosine * carried + sine * next;
        carried = cosine * next - sine * carried;
    }
    *row = carried;
}

// Restores a vector's unit length, since the rotations' rounding errors may all have one sign.
FUNCTION void normalise(LOCAL real* vector, int length) {
    real squares = 0;
    for (int n = 0; n < length; n++) squares += vector[n] * vector[n];
    const real scale = 1 / sqrt(squares);
    for (int n = 0; n < length; n++) vector[n] *= scale;
}

FUNCTION real value_of(Work work, PartitionShape shape, Node node, int index) {
    if (!IS_BIDIAGONAL) return work.d[index];
    return shape.has_null_vectors && index == node.size - 1 ? HEADROOM * NULL_VALUE
                                                            : fabs(work.d[index]);
}

// Each node has a column of `values` and a matrix for each side, which are zero past its size.
KERNEL steqr(index_t first_group, Problem problem, PartitionShape shape, GLOBAL const real* buffer,
             GLOBAL real* values, Strides value_strides, GLOBAL real* right, Strides right_strides,
             GLOBAL real* left, Strides left_strides, GLOBAL Scale* scales) {
    DYNAMIC_LOCAL_ARRAY(real, shared, LOCAL_ELEMENTS);
    LOCAL_ARRAY(int, last_busy, 1);
    const int capacity = shape.capacity, pitch = capacity | 1;
    const int nodes = clipped(shape.all_nodes - GROUP * problem.group_nodes, problem.group_nodes);
    const int slot = THREAD / capacity, own = THREAD - slot * capacity;
    const index_t number = GROUP * problem.group_nodes + slot;
    const Node node = nth_node(shape, number);
    const Work work = work_of(shared, problem, capacity, slot);
    const int sides = slot < nodes ? problem.sides : 0;

    if (THREAD == 0) last_busy[0] = -1;
    if (slot < nodes) {
        real d = entry_of(buffer, shape, node, own, 0);
        const real e = entry_of(buffer, shape, node, own, 1);
        if (IS_BIDIAGONAL && shape.has_null_vectors && own == node.size - 1) d = 0;
        if (!IS_BIDIAGONAL && own == 0) d -= fabs(entry_of(buffer, shape, node, -1, 1));
        if (!IS_BIDIAGONAL && own == node.size - 1) d -= fabs(e);
        work.d[own] = HEADROOM * d;
        work.e[own] = own < node.size - 1 ? HEADROOM * e : 0;
        if (own == 0) work.range[0] = work.range[1] = capacity;
    }
    for (int side = 0; side < sides; side++)
        for (int col = 0; col < capacity; col++)
            work.vectors[(side * capacity + col) * pitch + own] = col == own && own < node.size;
    LOCAL_BARRIER();

    const Node swept = nth_node(shape, GROUP * problem.group_nodes + THREAD);
    const Work swept_work = work_of(shared, problem, capacity, THREAD);
    const int last = THREAD < nodes ? max(swept.size - 1, 0) : 0;
    Block block = {last, last, 0, false, false};
    // Near underflow the relative tests may never pass, so they get half of the iterations.
    const int careful_iterations = shape.nodes == 1 ? problem.max_iterations / 2 : 0;
    KEEP_ROLLED
    for (int iteration = 0; iteration < problem.max_iterations; iteration++) {
        if (THREAD < nodes) block = iterate(swept_work, block, iteration < careful_iterations);
        if (block.last > 0) RAISE_TO(last_busy, iteration);
        LOCAL_BARRIER();
        if (last_busy[0] != iteration) break;
        for (int side = 0; side < sides; side++)
            rotate_row(work, work.vectors + side * capacity * pitch + own, pitch, side);
        LOCAL_BARRIER();
    }
    if (block.last > 0) RAISE_TO(&scales[swept.matrix].failure, NOT_CONVERGED);

    // The off-diagonal is free now, and takes the rank of each value.
    if (slot < nodes) {
        const real value = own < node.size ? value_of(work, shape, node, own) : 0;
        int rank = own < node.size ? 0 : own;
        for (int n = 0; n < node.size && own < node.size; n++)
            rank += precedes(value_of(work, shape, node, n), n, value, own);
        values[matrix_start(value_strides, number) + rank * value_strides.row] =
            value * (1 / HEADROOM);
        work.e[own] = rank;
    }
    for (int side = 0; side < sides; side++)
        normalise(work.vectors + (side * capacity + own) * pitch, own < node.size ? node.size : 0);
    LOCAL_BARRIER();
    for (int side = 0; side < sides; side++) {
        const Strides strides = side == 0 ? right_strides : left_strides;
        GLOBAL real* const vectors = (side == 0 ? right : left) + matrix_start(strides, number);
        // Adjacent threads write adjacent elements.
        const bool is_row_major = max(strides.col, -strides.col) < max(strides.row, -strides.row);
        KEEP_ROLLED
        for (int n = 0; n < capacity; n++) {
            const int row = is_row_major ? n : own, col = is_row_major ? own : n;
            const real value = work.vectors[(side * capacity + col) * pitch + row];
            const bool flips = IS_BIDIAGONAL && side == 0 && work.d[col] < 0;
            vectors[at(strides, row, (int)work.e[col])] = flips ? -value : value;
        }
    }
}
