// Joins pairs of solved nodes. In the basis of their vectors, what joins them is a term of rank
// one, or for a bidiagonal matrix one full row. This finds the values, and the vectors in that
// basis.
//
// Each stage is a launch, with a thread for every column of every node. The columns are first
// sorted into `Slot`s by their poles. A slot whose weight is negligible is a solution already. The
// others form groups of poles that are equal within the tolerance. Rotations gather a group's
// weight in its first slot, which leaves each of its other slots a solution too. The first ones
// make the equation.
//
// For a bidiagonal matrix, the first group starts with both null vectors. Its rotations are of the
// right vectors alone.

enum { SORT, DEFLATE, FIND_ROOTS, RANK, RIGHT_VECTORS, LEFT_VECTORS };
enum { NO_GROUP = -1, TOGETHER = 4 };

typedef struct ALIGNED_TO(16) {
    real pole; // that of its group, once it has one
    real weight;
    real gathered; // the signed length of the group's weights up to here
    real before;   // the same without this one, and zero for the first
    real value;
    real share; // the group's exact weight, times this slot's part in it
    int column;
    int group;
} Slot;

// A node's workspace.
typedef struct {
    GLOBAL Slot* slots;
    GLOBAL Term* terms;
    GLOBAL Root* roots;
    GLOBAL int* ranks;
    GLOBAL int* groups; // their number
    int size;
} Work;

// `children` has both nodes' values, and `ends` their right vectors' first and last rows.
FUNCTION void sort_column(Work work, int own, int half_size, real joint[2],
                          GLOBAL const real* children, GLOBAL const real* ends, Strides strides) {
    const real pole = children[own];
    int rank = 0;
    UNROLL_A_LITTLE
    for (int n = 0; n < work.size; n++)
        rank += children[n] < pole || (children[n] == pole && n < own);
    const real weight = own < half_size
                            ? joint[0] * ends[at(strides, 1, own)]
                            : joint[1] * ends[strides.batch + at(strides, 0, own - half_size)];
    const Slot slot = {pole, weight, 0, 0, pole, 0, own, NO_GROUP};
    work.slots[rank] = slot;
}

FUNCTION void deflate(Work work, bool is_pair, real joint[2]) {
    const real length = hypot(joint[0], joint[1]);
    // The matrix is normalised, so its norm is 1 or more whatever that of the node.
    const real ends = fmax(fabs(work.slots[0].pole), fabs(work.slots[work.size - 1].pole));
    const real norm = fmax(fmax(ends, IS_BIDIAGONAL ? length : length * length), (real)1);
    const real tolerance = 4 * UNIT_ROUNDOFF * norm;
    int groups = 0;
    Term term = {0, 0};
    for (int n = 0; n < work.size; n++) {
        GLOBAL Slot* const slot = work.slots + n;
        const real pole = IS_BIDIAGONAL ? fmax(slot->pole, (real)0) : slot->pole;
        real weight = slot->weight;
        // The joining row has no pole to fall back on, so it stays in the equation.
        const bool is_row = IS_BIDIAGONAL && is_pair && n == 0;
        if (is_row && fabs(weight) < tolerance) slot->weight = weight = tolerance;
        if (!is_row && fabs(weight) * (IS_BIDIAGONAL ? 1 : length) <= tolerance) continue;
        const bool starts = groups == 0 || pole - term.pole > tolerance;
        slot->before = starts ? 0 : term.weight;
        if (starts) term.pole = pole;
        term.weight =
            starts ? weight
                   : copysign(sqrt(term.weight * term.weight + weight * weight), term.weight);
        groups += starts;
        slot->pole = term.pole;
        slot->gathered = term.weight;
        slot->group = groups - 1;
        work.terms[groups - 1] = term;
    }
    *work.groups = groups;
}

FUNCTION bool is_first_of_group(Slot slot) { return slot.group != NO_GROUP && slot.before == 0; }

FUNCTION void find_root(Work work, int own, real joint[2]) {
    const Slot slot = work.slots[own];
    if (!is_first_of_group(slot)) return;
    const real squares =
        joint[0] * joint[0] + joint[1] * joint[1] + work.terms[0].weight * work.terms[0].weight;
    const Root root = root_after(work.terms, *work.groups, slot.group, squares);
    work.roots[slot.group] = root;
    work.slots[own].value = value_of_root(root);
}

FUNCTION void rank_slot(Work work, int own, GLOBAL real* values) {
    GLOBAL Slot* const slot = work.slots + own;
    const real value = slot->value;
    int rank = 0;
    UNROLL_A_LITTLE
    for (int n = 0; n < work.size; n++) rank += precedes(work.slots[n].value, n, value, own);
    work.ranks[own] = rank;
    values[rank] = value;
    if (slot->group == NO_GROUP) return;
    const real exact = exact_weight(work.terms, work.roots, *work.groups, slot->group);
    slot->share = exact * slot->weight / fabs(work.terms[slot->group].weight);
}

// A slot's vector: that of a root, or the slot's own with its group's rotations undone.
typedef struct {
    int place;
    int group;
    bool is_left;
    bool has_root;
    Root root;
    real inverse_value;
    real at_own;
    real of_earlier; // the weights of its group
} Vector;

FUNCTION Vector vector_of(Work work, int own, bool is_left) {
    const Slot slot = work.slots[own];
    const bool has_root = is_first_of_group(slot);
    const bool is_rotated = slot.group != NO_GROUP && !has_root && !(is_left && slot.group == 0);
    const Root none = {0, 1};
    const Vector vector = {own,
                           slot.group,
                           is_left,
                           has_root,
                           has_root ? work.roots[slot.group] : none,
                           has_root && is_left ? 1 / slot.value : 0,
                           is_rotated ? slot.before / slot.gathered : 1,
                           is_rotated ? -(slot.weight / slot.gathered) / slot.before : 0};
    return vector;
}

// Before the vector is normalised. It only selects, so that several cells overlap.
FUNCTION real cell_of(Vector vector, Slot other, int place) {
    real of_root = other.share * closeness(other.pole, vector.root);
    if (vector.is_left)
        of_root = (place == 0 ? -vector.root.offset : other.pole * of_root) * vector.inverse_value;
    const bool is_earlier = place < vector.place && other.group == vector.group;
    const real deflated = place == vector.place ? vector.at_own
                          : is_earlier          ? vector.of_earlier * other.weight
                                                : 0;
    return !vector.has_root ? deflated : other.group == NO_GROUP ? 0 : of_root;
}

// Writes it as a row of `mixing`, so that neighbouring threads coalesce.
FUNCTION void write_vector(Work work, Vector vector, GLOBAL real* mixing, index_t capacity) {
    real squares = 0;
    UNROLL_A_LITTLE
    for (int n = 0; n < work.size; n++) {
        const real cell = cell_of(vector, work.slots[n], n);
        squares += cell * cell;
    }
    const real scale = 1 / sqrt(squares);
    mixing += work.ranks[vector.place];
    // Loads come before stores, since the compiler would not move one past the other.
    for (int first = 0; first < work.size; first += TOGETHER) {
        real cells[TOGETHER];
        int columns[TOGETHER];
        UNROLL_ON_GPU
        for (int n = 0; n < TOGETHER; n++) {
            const int place = min(first + n, work.size - 1);
            cells[n] = scale * cell_of(vector, work.slots[place], place);
            columns[n] = work.slots[place].column;
        }
        UNROLL_ON_GPU
        for (int n = 0; n < TOGETHER; n++) mixing[columns[n] * capacity] = cells[n];
    }
}

// The chain's nodes are those that result. Each has a dense column of `values` and square of
// `mixing`.
KERNEL merge_nodes(index_t first_group, int stage, ChainArgument chain, GLOBAL const real* buffer,
                   GLOBAL const real* children, GLOBAL const real* ends, Strides end_strides,
                   GLOBAL Slot* slots, GLOBAL real* values, GLOBAL real* mixing) {
    const int capacity = chain.capacity, half_size = capacity / 2;
    const index_t thread = GROUP * THREADS + THREAD, all = chain.all_nodes * capacity;
    const index_t number = stage == DEFLATE ? thread : thread / capacity, first = number * capacity;
    const int own = stage == DEFLATE ? 0 : thread - first;
    if (number >= chain.all_nodes) return;
    const Node node = nth_node(chain, number);

    GLOBAL Term* const terms = (GLOBAL Term*)(slots + all);
    GLOBAL Root* const roots = (GLOBAL Root*)(terms + all);
    GLOBAL int* const ranks = (GLOBAL int*)(roots + all);
    const Work work = {slots + first, terms + first,        roots + first,
                       ranks + first, ranks + all + number, node.size};

    const bool is_pair = node.size > half_size;
    const real beside = is_pair ? entry_of(buffer, chain, node, half_size - 1, 1) : 0;
    real joint[2] = {sqrt(fabs(beside)), copysign(sqrt(fabs(beside)), beside)};
    if (IS_BIDIAGONAL) {
        joint[0] = is_pair ? entry_of(buffer, chain, node, half_size - 1, 0) : 0;
        joint[1] = beside;
    }

    if (stage >= RIGHT_VECTORS) {
        mixing += first * capacity;
        for (int col = own < node.size ? node.size : 0; col < capacity; col++)
            mixing[own + col * (index_t)capacity] = 0;
    }
    if (own >= node.size) return;
    if (stage == SORT)
        sort_column(work, own, half_size, joint, children + first,
                    ends + matrix_start(end_strides, 2 * number), end_strides);
    if (stage == DEFLATE) deflate(work, is_pair, joint);
    if (stage == FIND_ROOTS) find_root(work, own, joint);
    if (stage == RANK) rank_slot(work, own, values + first);
    if (stage >= RIGHT_VECTORS)
        write_vector(work, vector_of(work, own, IS_BIDIAGONAL && stage == LEFT_VECTORS), mixing,
                     capacity);
}
