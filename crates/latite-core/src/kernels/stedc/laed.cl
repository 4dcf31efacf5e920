// Merges pairs of solved nodes: LAPACK's laed1 for a tridiagonal matrix, and lasd1 for a bidiagonal
// one. In the basis of the nodes' vectors, what couples them is a term of rank one, or for a
// bidiagonal matrix one full row. This finds the values, and the vectors in that basis.
//
// Each stage is a launch. Deflation has a thread for every node, and the other stages one for every
// column of every node. The columns are first sorted into `Slot`s by their poles. A slot whose
// weight is negligible deflates. The others form groups of poles that are equal within the
// tolerance. Rotations gather a group's weight in its first slot, which deflates its other slots.
// The first slots of the groups make the secular equation.
//
// For a bidiagonal matrix, the first group starts with both null vectors. Its rotations are of the
// right vectors alone.
//
// Defines: IS_BIDIAGONAL.

enum { NO_GROUP = -1, AT_ONCE = 4 };

typedef struct ALIGNED_TO(16) {
    real pole; // the group's pole, once the slot has a group
    real weight;
    real gathered; // the signed norm of the group's weights up to this one
    real before;   // the previous slot's `gathered`, and zero for a group's first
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
    GLOBAL int* groups; // the number of groups
    int size;
} Work;

// `children` has both nodes' values, and `ends` their right vectors' first and last rows.
FUNCTION void sort_column(Work work, int own, int half_size, real coupling[2],
                          GLOBAL const real* children, GLOBAL const real* ends, Strides strides) {
    const real pole = children[own];
    int rank = 0;
    UNROLL_A_LITTLE
    for (int n = 0; n < work.size; n++)
        rank += children[n] < pole || (children[n] == pole && n < own);
    const real weight = own < half_size
                            ? coupling[0] * ends[at(strides, 1, own)]
                            : coupling[1] * ends[strides.batch + at(strides, 0, own - half_size)];
    const Slot slot = {pole, weight, 0, 0, pole, 0, own, NO_GROUP};
    work.slots[rank] = slot;
}

FUNCTION void deflate(Work work, bool is_pair, real coupling[2]) {
    const real length = hypot(coupling[0], coupling[1]);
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
        // The coupling row has no pole to fall back on, so it stays in the equation.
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

FUNCTION void find_root(Work work, int own, real coupling[2]) {
    const Slot slot = work.slots[own];
    if (!is_first_of_group(slot)) return;
    const real squares = coupling[0] * coupling[0] + coupling[1] * coupling[1] +
                         work.terms[0].weight * work.terms[0].weight;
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

// What gives the elements of a slot's new vector. That is a root's vector or, if the slot deflated,
// a unit vector with the group's rotations undone.
typedef struct {
    int place;
    int group;
    bool is_left;
    bool has_root;
    Root root;
    real inverse_value;
    real at_own;     // a deflated vector's element at its own slot
    real of_earlier; // times the weight, its element at an earlier slot of the group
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

// An element of the vector before it is normalised. With no branches, several can be in flight.
FUNCTION real element_of(Vector vector, Slot other, int place) {
    real of_root = other.share * closeness(other.pole, vector.root);
    if (vector.is_left)
        of_root = (place == 0 ? -vector.root.offset : other.pole * of_root) * vector.inverse_value;
    const bool is_earlier = place < vector.place && other.group == vector.group;
    const real deflated = place == vector.place ? vector.at_own
                          : is_earlier          ? vector.of_earlier * other.weight
                                                : 0;
    return !vector.has_root ? deflated : other.group == NO_GROUP ? 0 : of_root;
}

// Writes the vector as a row of `mixing`, so that adjacent threads write adjacent elements.
FUNCTION void write_vector(Work work, Vector vector, GLOBAL real* mixing, index_t capacity) {
    real squares = 0;
    UNROLL_A_LITTLE
    for (int n = 0; n < work.size; n++) {
        const real entry = element_of(vector, work.slots[n], n);
        squares += entry * entry;
    }
    const real scale = 1 / sqrt(squares);
    mixing += work.ranks[vector.place];
    // Loads come before stores, since the compiler would not move one past the other.
    for (int first = 0; first < work.size; first += AT_ONCE) {
        real elements[AT_ONCE];
        int columns[AT_ONCE];
        UNROLL_ON_GPU
        for (int n = 0; n < AT_ONCE; n++) {
            const int place = min(first + n, work.size - 1);
            elements[n] = scale * element_of(vector, work.slots[place], place);
            columns[n] = work.slots[place].column;
        }
        UNROLL_ON_GPU
        for (int n = 0; n < AT_ONCE; n++) mixing[columns[n] * capacity] = elements[n];
    }
}

// `shape` describes the merged nodes. Each has a dense column of `values` and a dense square of
// `mixing`.
KERNEL laed(index_t first_group, Stage stage, PartitionShape shape, GLOBAL const real* buffer,
            GLOBAL const real* children, GLOBAL const real* ends, Strides end_strides,
            GLOBAL Slot* slots, GLOBAL real* values, GLOBAL real* mixing) {
    const int capacity = shape.capacity, half_size = capacity / 2;
    const index_t thread = GROUP * THREADS + THREAD, all = shape.all_nodes * capacity;
    const index_t number = stage == Stage_Deflate ? thread : thread / capacity,
                  first = number * capacity;
    const int own = stage == Stage_Deflate ? 0 : thread - first;
    if (number >= shape.all_nodes) return;
    const Node node = nth_node(shape, number);

    GLOBAL Term* const terms = (GLOBAL Term*)(slots + all);
    GLOBAL Root* const roots = (GLOBAL Root*)(terms + all);
    GLOBAL int* const ranks = (GLOBAL int*)(roots + all);
    const Work work = {slots + first, terms + first,        roots + first,
                       ranks + first, ranks + all + number, node.size};

    const bool is_pair = node.size > half_size;
    const real beside = is_pair ? entry_of(buffer, shape, node, half_size - 1, 1) : 0;
    real coupling[2] = {sqrt(fabs(beside)), copysign(sqrt(fabs(beside)), beside)};
    if (IS_BIDIAGONAL) {
        coupling[0] = is_pair ? entry_of(buffer, shape, node, half_size - 1, 0) : 0;
        coupling[1] = beside;
    }

    if (stage >= Stage_RightVectors) {
        mixing += first * capacity;
        for (int col = own < node.size ? node.size : 0; col < capacity; col++)
            mixing[own + col * (index_t)capacity] = 0;
    }
    if (own >= node.size) return;
    if (stage == Stage_Sort)
        sort_column(work, own, half_size, coupling, children + first,
                    ends + matrix_start(end_strides, 2 * number), end_strides);
    if (stage == Stage_Deflate) deflate(work, is_pair, coupling);
    if (stage == Stage_FindRoots) find_root(work, own, coupling);
    if (stage == Stage_Rank) rank_slot(work, own, values + first);
    if (stage >= Stage_RightVectors)
        write_vector(work, vector_of(work, own, IS_BIDIAGONAL && stage == Stage_LeftVectors),
                     mixing, capacity);
}
