// One stage of the merge in laed.h, for nodes of any size. The workspace is in global memory.
//
// Defines: those of secular.h.

// `shape` describes the merged nodes. Each has a dense column of `values` and a dense square of
// `mixing`.
KERNEL laed(index_t first_group, Stage stage, PartitionShape shape, GLOBAL const real* buffer,
            GLOBAL const real* children, GLOBAL const real* ends, Strides end_strides,
            GLOBAL Slot* slots, GLOBAL real* values, GLOBAL real* mixing) {
    const index_t thread = GROUP * THREADS + THREAD;
    const index_t number = stage == Stage_Deflate ? thread : thread / shape.capacity,
                  first = number * shape.capacity;
    const int own = stage == Stage_Deflate ? 0 : thread - first;
    if (number >= shape.all_nodes) return;
    const Work work = work_of(slots, shape.all_nodes, number, buffer, shape, number);

    if (stage >= Stage_RightVectors)
        write_vector(work, own, stage == Stage_LeftVectors, mixing + first * shape.capacity);
    if (own >= work.size) return;
    if (stage == Stage_Sort)
        sort_column(work, own, children + first, ends + matrix_start(end_strides, 2 * number),
                    end_strides);
    if (stage == Stage_Deflate) deflate(work);
    if (stage == Stage_FindRoots) find_root(work, own);
    if (stage == Stage_Rank) rank_slot(work, own, values + first);
}
