// Merges pairs of solved nodes: LAPACK's laed1 for a tridiagonal matrix, and lasd1 for a bidiagonal
// one. In the basis of the nodes' vectors, what couples them is a term of rank one, or for a
// bidiagonal matrix one full row. This finds the values, and the vectors in that basis.
//
// Deflation has a thread for every node, and the other stages one for every column of every node.
// The columns are first sorted into `Slot`s by their poles. A slot whose weight is negligible
// deflates. The others form groups of poles that are equal within the tolerance. Rotations gather a
// group's weight in its first slot, which deflates its other slots. The first slots of the groups
// make the secular equation.
//
// For a bidiagonal matrix, the first group starts with both null vectors. Its rotations are of the
// right vectors alone.
//
// Defines: those of secular.h.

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
    WORKSPACE Slot* slots;
    WORKSPACE Term* terms;
    WORKSPACE Root* roots;
    WORKSPACE int* ranks;
    WORKSPACE int* groups; // the number of groups
    int size;
    int capacity;
    bool is_pair;
    real coupling[2];
} Work;

// The workspace of one of the `nodes` that share `slots`.
FUNCTION Work work_of(WORKSPACE Slot* slots, index_t nodes, index_t own, GLOBAL const real* buffer,
                      PartitionShape shape, index_t number) {
    const index_t all = nodes * shape.capacity, first = own * shape.capacity;
    WORKSPACE Term* const terms = (WORKSPACE Term*)(slots + all);
    WORKSPACE Root* const roots = (WORKSPACE Root*)(terms + all);
    WORKSPACE int* const ranks = (WORKSPACE int*)(roots + all);

    const Node node = nth_node(shape, number);
    const int half_size = shape.capacity / 2;
    const bool is_pair = node.size > half_size;
    const real beside = is_pair ? entry_of(buffer, shape, node, half_size - 1, 1) : 0;
    Work work = {slots + first,
                 terms + first,
                 roots + first,
                 ranks + first,
                 ranks + all + own,
                 node.size,
                 shape.capacity,
                 is_pair,
                 {sqrt(fabs(beside)), copysign(sqrt(fabs(beside)), beside)}};
    if (IS_BIDIAGONAL) {
        work.coupling[0] = is_pair ? entry_of(buffer, shape, node, half_size - 1, 0) : 0;
        work.coupling[1] = beside;
    }
    return work;
}

// `children` has both nodes' values, and `ends` their right vectors' first and last rows.
FUNCTION void sort_column(Work work, int own, GLOBAL const real* children, GLOBAL const real* ends,
                          Strides strides) {
    const int half_size = work.capacity / 2;
    const real pole = children[own];
    int rank = 0;
    UNROLL_A_LITTLE
    for (int n = 0; n < work.size; n++)
        rank += children[n] < pole || (children[n] == pole && n < own);
    const real weight =
        own < half_size ? work.coupling[0] * ends[at(strides, 1, own)]
                        : work.coupling[1] * ends[strides.batch + at(strides, 0, own - half_size)];
    const Slot slot = {pole, weight, 0, 0, pole, 0, own, NO_GROUP};
    work.slots[rank] = slot;
}

FUNCTION Term term_of(Work work, int place) {
    WORKSPACE const Slot* const slot = work.slots + min(place, work.size - 1);
    const Term term = {slot->pole, slot->weight};
    return term;
}

FUNCTION void deflate(Work work) {
    const real length = hypot(work.coupling[0], work.coupling[1]);
    // The matrix is normalised, so its norm is 1 or more whatever that of the node.
    const real ends = fmax(fabs(work.slots[0].pole), fabs(work.slots[work.size - 1].pole));
    const real norm = fmax(fmax(ends, IS_BIDIAGONAL ? length : length * length), (real)1);
    const real tolerance = 4 * UNIT_ROUNDOFF * norm;
    int groups = 0;
    Term term = {0, 0};
    // Each load would wait for the stores before it, so they run ahead.
    Term ahead[AT_ONCE];
    UNROLL_ON_GPU
    for (int n = 0; n < AT_ONCE; n++) ahead[n] = term_of(work, n);
    UNROLL_A_LITTLE
    for (int n = 0; n < work.size; n++) {
        WORKSPACE Slot* const slot = work.slots + n;
        const real pole = IS_BIDIAGONAL ? fmax(ahead[0].pole, (real)0) : ahead[0].pole;
        real weight = ahead[0].weight;
        UNROLL_ON_GPU
        for (int later = 1; later < AT_ONCE; later++) ahead[later - 1] = ahead[later];
        ahead[AT_ONCE - 1] = term_of(work, n + AT_ONCE);
        // The coupling row has no pole to fall back on, so it stays in the equation.
        const bool is_row = IS_BIDIAGONAL && work.is_pair && n == 0;
        if (is_row && fabs(weight) < tolerance) slot->weight = weight = tolerance;
        if (!is_row && fabs(weight) * (IS_BIDIAGONAL ? 1 : length) <= tolerance) continue;
        const bool starts = groups == 0 || pole - term.pole > tolerance;
        slot->before = starts ? 0 : term.weight;
        if (starts)
            term.pole = pole, term.weight = weight;
        else
            term.weight = copysign(sqrt(term.weight * term.weight + weight * weight), term.weight);
        groups += starts;
        slot->pole = term.pole;
        slot->gathered = term.weight;
        slot->group = groups - 1;
        work.terms[groups - 1] = term;
    }
    *work.groups = groups;
}

FUNCTION bool is_first_of_group(Slot slot) { return slot.group != NO_GROUP && slot.before == 0; }

FUNCTION void find_root(Work work, int own) {
    const Slot slot = work.slots[own];
    if (!is_first_of_group(slot)) return;
    const real squares = work.coupling[0] * work.coupling[0] + work.coupling[1] * work.coupling[1] +
                         work.terms[0].weight * work.terms[0].weight;
    const Root root = root_after(work.terms, *work.groups, slot.group, squares);
    work.roots[slot.group] = root;
    work.slots[own].value = value_of_root(root);
}

FUNCTION void rank_slot(Work work, int own, GLOBAL real* values) {
    WORKSPACE Slot* const slot = work.slots + own;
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

// Writes a slot's vector as a row of `mixing`, so that adjacent threads write adjacent elements.
FUNCTION void write_vector(Work work, int own, bool is_left, GLOBAL real* mixing) {
    const index_t capacity = work.capacity;
    for (int col = own < work.size ? work.size : 0; col < capacity; col++)
        mixing[own + col * capacity] = 0;
    if (own >= work.size) return;
    const Vector vector = vector_of(work, own, IS_BIDIAGONAL && is_left);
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
