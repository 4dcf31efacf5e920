// The whole merge in laed.h, for nodes that fit in a work-group. The workspace is in local memory.
//
// A work-group has `group_nodes` nodes. Thread t deflates node t, so that the lanes of one warp
// share that serial stage.
//
// Defines: those of secular.h; LOCAL_SLOTS, the size of local memory in slots.

// The operands are those of laed.cl, with a square of `right` and of `left` for the first `sides`.
KERNEL laed_fused(index_t first_group, int group_nodes, int sides, PartitionShape shape,
                  GLOBAL const real* buffer, GLOBAL const real* children, GLOBAL const real* ends,
                  Strides end_strides, GLOBAL real* values, GLOBAL real* right, GLOBAL real* left) {
    LOCAL_ARRAY(Slot, slots, LOCAL_SLOTS);
    const index_t first_node = GROUP * group_nodes;
    const int nodes = clipped(shape.all_nodes - first_node, group_nodes);
    const int place = min(THREAD / shape.capacity, nodes - 1),
              own = THREAD - place * shape.capacity;
    const index_t number = first_node + place, first = number * shape.capacity;
    const Work work = work_of(slots, nodes, place, buffer, shape, number);

    if (own < work.size)
        sort_column(work, own, children + first, ends + matrix_start(end_strides, 2 * number),
                    end_strides);
    LOCAL_BARRIER();
    if (THREAD < nodes) {
        const Work deflated = work_of(slots, nodes, THREAD, buffer, shape, first_node + THREAD);
        if (deflated.size > 0) deflate(deflated);
    }
    LOCAL_BARRIER();
    if (own < work.size) find_root(work, own);
    LOCAL_BARRIER();
    if (own < work.size) rank_slot(work, own, values + first);
    LOCAL_BARRIER();
    KEEP_ROLLED
    for (int side = 0; side < sides && own < shape.capacity; side++)
        write_vector(work, own, side == 1, (side == 0 ? right : left) + first * shape.capacity);
}
