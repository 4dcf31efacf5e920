// X = Q * X or Q^H * X: LAPACK's ormqr.
//
// A work-group keeps the reflectors in local memory, and forms their blocks. Each of its warps then
// takes columns of tiles of X through them in registers, and waits for no other.
//
// Defines: those of tile.h and sides.h.

typedef struct {
    Kept vectors[TRIANGLE_TILES];
    Head heads[COL_TILES][INNER];
} Workspace;

// Loads the block of reflectors `index`, unless that is past the last. Those that it lacks have no
// tau, and so do nothing.
FUNCTION void load_block(Lanes lanes, int index, Problem problem, Matrix a,
                         GLOBAL const scalar* taus, LOCAL Workspace* work) {
    const int col = INNER * index + TILE_COL, kept = min(index, COL_TILES - 1);
    const bool writes = index < COL_TILES;
    const Matrix own = lane_corner(a, 0, INNER * index);
    Tile tiles[ROW_TILES], overlaps = zero_tile();
    FOR_TILES (i, 0, ROW_TILES)
        FOR_HALVES (part) {
            const int row = INNER * i + TILE_ROW(part);
            const bool is_stored =
                has_row(problem, i, TILE_ROW(part)) & (col < problem.cols) & (row > col);
            tiles[i].halves[part] =
                is_stored ? conjugate_if(problem.conjugates_a, *in_tile(own, i, 0, part))
                          : from_parts(row == col, 0);
        }
    if (writes && TILE_ROW(0) == 0)
        work->heads[index][TILE_COL].tau =
            col < problem.cols ? conjugate_if(problem.conjugates_a, taus[col]) : ZERO;
    LOCAL Kept* const vectors = work->vectors + column_start(kept);
    FOR_TILES (i, 0, ROW_TILES) {
        if (writes && i >= index) OWN_SHARE(vectors[i]) = tiles[i];
        overlaps = add_product(lanes, overlaps, tiles[i], true, tiles[i]);
    }
    form_block(overlaps, vectors + kept, work->heads[kept], writes);
}

KERNEL reflect_in_tiles(index_t first_group, Problem problem, int is_x_upper,
                        GLOBAL scalar* factors, Strides a_strides, GLOBAL scalar* x,
                        Strides x_strides, GLOBAL const scalar* taus) {
    DECLARE_WORKSPACE(work);
    DECLARE_LANES(lanes);
    Sides sides;
    locate_sides(&sides, problem, GROUP, x, x_strides);
    const Matrix a = matrix_of(factors, a_strides, sides.matrix, problem.rows);
    taus += sides.matrix * problem.ipiv_or_tau_stride + problem.origin;
    move_sides(true, &sides, problem, false, 0);
    KEEP_ROLLED
    for (int first = 0; first < COL_TILES; first += WARPS) {
        if (WARP > 1 && first + OWN_WARP >= COL_TILES) break;
        load_block(lanes, first + OWN_WARP, problem, a, taus, work);
    }
    LOCAL_BARRIER();
    if (WARP > 1 && sides.cols == 0) return;

    // In Q * X, the later blocks meet only zeros in the first columns of an upper triangle.
    const bool skips = WARP > 1 && is_x_upper && !problem.is_adjoint;
    const int blocks = skips ? clipped(sides.first_col / INNER + RHS_TILES, COL_TILES) : COL_TILES;
    KEEP_ROLLED
    for (int n = 0; n < blocks; n++) {
        AS_CONSTANT (index, problem.is_adjoint ? n : blocks - 1 - n, COL_TILES)
            FOR_TILES (j, 0, RHS_TILES)
                reflect(lanes, sides.tiles[j], index, problem.is_adjoint, work->vectors);
    }
    move_sides(false, &sides, problem, false, 0);
}
