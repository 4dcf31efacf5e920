// Reduces the first lines of a matrix towards a Hessenberg, tridiagonal or bidiagonal FORM.
//
// The rest of the matrix is only read. What it has become is A - L * R^H, and each step gives L and
// R two more columns: (v, x) and (y, v). In a similarity both are of one reflector.
//
// A turn has two phases, and the crew meets after each. They are numbered from the update of turn
// -1. The matrix has contiguous columns, and at least as many rows as columns.

KERNEL reduce_panel(index_t first_group, Panel panel, GLOBAL scalar* a, Strides strides,
                    GLOBAL scalar* taus, Strides tau_strides, GLOBAL scalar* work,
                    GLOBAL int* arrivals) {
    DYNAMIC_LOCAL_ARRAY(scalar, shared, LOCAL_CELLS);
    const index_t matrix = GROUP / panel.members;
    const Crew crew = {a + matrix_start(strides, matrix), strides.col,
                       work + matrix * panel.workspace_size, shared,
                       (int)(GROUP - matrix * panel.members)};
    taus += matrix_start(tau_strides, matrix);

    KEEP_ROLLED
    for (int turn = (panel.first_phase + 1) / 2 - 1; 2 * turn < panel.last_phase; turn++) {
        const int phase = 2 * turn + 1;
        const int tiles = phase >= panel.first_phase ? tile_count(&panel) : 0;
        Tile tile;
        fetch_tile(&panel, &crew, turn, crew.member, tiles, &tile);
        await_members(&panel, phase - 1, arrivals + matrix);
        multiply_by_tail(&panel, &crew, turn, tiles, &tile);
        arrive(&panel, phase, arrivals + matrix);
        await_members(&panel, phase, arrivals + matrix);
        update_factors(&panel, &crew, turn, phase < panel.last_phase, taus, tau_strides);
        arrive(&panel, phase + 1, arrivals + matrix);
    }
}
