// Reduces the first WIDTH columns of a matrix towards Hessenberg, tridiagonal or bidiagonal form:
// LAPACK's lahr2, latrd and labrd. The matrix has contiguous columns, and at least as many rows as
// columns.
//
// The rest of the matrix is only read. Its current value is A - L * R^H, and each step appends the
// columns (v, x) to L and (y, v) to R. In a similarity both pairs come from one reflector.
//
// Several work-groups share a matrix. An iteration has two phases, with a barrier among those
// work-groups after each: the products, in which they take tiles of the matrix (panel_product.h),
// and the update, in which they take rows of L and R (panel_update.h). Phase 0 is the update of
// iteration -1, which only loads the first vector.
//
// Defines: those of form.h; WIDTH; DEPTH, the side of a tile in widths; PERSISTENT, whether the
// launch is cooperative and runs every phase; LOCAL_ELEMENTS, the size of local memory.

KERNEL reduce_panel(index_t first_group, Panel panel, GLOBAL scalar* a, Strides strides,
                    GLOBAL scalar* taus, Strides tau_strides, GLOBAL scalar* work,
                    GLOBAL int* arrivals) {
    DYNAMIC_LOCAL_ARRAY(scalar, shared, LOCAL_ELEMENTS);
    const index_t matrix = GROUP / panel.groups;
    const Context context = {a + matrix_start(strides, matrix), strides.col,
                             work + matrix * panel.workspace_size, shared,
                             (int)(GROUP - matrix * panel.groups)};
    taus += matrix_start(tau_strides, matrix);

    KEEP_ROLLED
    for (int iteration = (panel.first_phase + 1) / 2 - 1; 2 * iteration < panel.last_phase;
         iteration++) {
        const int phase = 2 * iteration + 1;
        const int tiles = phase >= panel.first_phase ? tile_count(&panel) : 0;
        Tile tile;
        fetch_tile(&panel, &context, iteration, context.group, tiles, &tile);
        await_groups(&panel, phase - 1, arrivals + matrix);
        multiply_by_tail(&panel, &context, iteration, tiles, &tile);
        arrive(&panel, phase, arrivals + matrix);
        await_groups(&panel, phase, arrivals + matrix);
        update_factors(&panel, &context, iteration, phase < panel.last_phase, taus, tau_strides);
        arrive(&panel, phase + 1, arrivals + matrix);
    }
}
