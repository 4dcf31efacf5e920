// Fills the stages of a pipeline by asynchronous copies. A stage is a slab of A and then one of B,
// and the variant's `in_slab` says where their elements lie.

// The copies of a slab come in two parts. Whole packs of a whole slab cost an instruction or two
// each, and hide among the matrix instructions. Lines past the edge of the tile are skipped: what
// is left in their place reaches only sums that are never written.
FUNCTION void request_whole_packs(LOCAL element* slab, int pitch, Reader reader, int depth) {
    slab += in_slab(reader.along_depth, pitch, reader.first.outer, reader.first.depth);
    const int room = depth == TILE_DEPTH ? reader.extent - reader.first.outer : 0;
    GLOBAL const element* from = reader.next;
    UNROLL_ON_GPU
    for (int iteration = 0; iteration < packs_per_thread(reader); iteration++) {
        const PackSource pack = locate_pack(reader, iteration, depth);
        if (pack.exists && pack.step.outer + (reader.along_depth ? 1 : PACK) <= room)
            copy_async(slab + in_slab(reader.along_depth, pitch, pack.step.outer, pack.step.depth),
                       from, PACK, PACK);
        // Stepping one pointer takes fewer registers than an offset for each pack.
        from += elements_between(reader, pack.step, locate_pack(reader, iteration + 1, depth).step);
        PIN(from);
    }
}

// The rest is rare: the last slab, which must end in zeros, and packs that the edge cuts in two.
FUNCTION void request_ragged_packs(LOCAL element* slab, int pitch, Reader reader, int depth) {
    const bool cuts_packs = !reader.along_depth && reader.extent % PACK != 0;
    if (depth == 0 || (depth == TILE_DEPTH && !cuts_packs)) return;
    KEEP_ROLLED
    for (int iteration = 0; iteration < packs_per_thread(reader); iteration++) {
        const PackSource pack = locate_pack(reader, iteration, depth);
        if (pack.exists && (depth < TILE_DEPTH || pack.count < PACK))
            copy_async(slab + in_slab(reader.along_depth, pitch, pack.to.outer, pack.to.depth),
                       pack.from, PACK, pack.count);
    }
}

FUNCTION void begin_stage(LOCAL element* stage, Reader a, Reader b, int depth) {
    request_whole_packs(stage, A_PITCH, a, depth);
    request_whole_packs(stage + A_SLAB, B_PITCH, b, depth);
}

// Past the end of the operands it commits no copies, but still commits, so that AWAIT_COPIES can
// count one commit for each stage.
FUNCTION void end_stage(LOCAL element* stage, Reader* a, Reader* b, int depth) {
    request_ragged_packs(stage, A_PITCH, *a, depth);
    request_ragged_packs(stage + A_SLAB, B_PITCH, *b, depth);
    commit_copies();
    advance(a);
    advance(b);
}
