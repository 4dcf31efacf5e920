// The right-hand sides of a warp: RHS_TILES columns of tiles of X, in its registers.

#define GROUP_COLS (WARPS * RHS_TILES * INNER)

typedef struct {
    Tile tiles[RHS_TILES][ROW_TILES];
    Matrix x; // from the lane's first column
    index_t matrix;
    index_t first_col;
    int cols; // the last warps may have none
} Sides;

FUNCTION void locate_sides(Sides* sides, Problem problem, index_t group, GLOBAL scalar* x,
                           Strides strides) {
    const index_t across = (problem.rhs + GROUP_COLS - 1) / GROUP_COLS;
    sides->matrix = group / across;
    sides->first_col = (group - sides->matrix * across) * GROUP_COLS + OWN_WARP * RHS_TILES * INNER;
    sides->cols = clipped(problem.rhs - sides->first_col, RHS_TILES * INNER);
    sides->x = matrix_of(x, strides, sides->matrix, problem.rows);
    sides->x.start += (sides->first_col + TILE_COL) * strides.col;
    PIN(sides->x.start);
}

// With `is_permuted`, a table gives the row of X that each row of the tiles has. An inverse starts
// from the identity.
FUNCTION void move_sides(bool inwards, Sides* sides, Problem problem, bool is_permuted,
                         LOCAL const short* origins) {
    FOR_TILES (i, 0, ROW_TILES)
        FOR_HALVES (part) {
            const int position = INNER * i + TILE_ROW(part),
                      row = is_permuted ? origins[position] : position;
            FOR_TILES (j, 0, RHS_TILES) {
                const int col = INNER * j + TILE_COL;
                const bool exists = has_row(problem, i, TILE_ROW(part)) & (col < sides->cols);
                GLOBAL scalar* const stored = entry_of(sides->x, row, INNER * j);
                scalar* const entry = &sides->tiles[j][i].halves[part];
                if (!inwards && exists) *stored = *entry;
                if (inwards && !INVERTS) *entry = exists ? *stored : ZERO;
                if (inwards && INVERTS) *entry = from_parts(row == (int)sides->first_col + col, 0);
            }
        }
}
