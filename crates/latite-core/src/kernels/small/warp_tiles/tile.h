// A tile of 8 x 8 elements in the registers of a warp.
//
// Lane (g, t) has the rows t and t + 4 of the column g / 2 + g % 2 * 4. In that order a tile serves
// as either factor of the matrix instruction, and as its sums. So a product's result goes into the
// next with no exchange, and four adjacent lanes fill a sector of global memory.
//
// Defines: ROW_TILES and COL_TILES, which cover A with less than a tile to spare.

#define INNER 8
#define WARPS (THREADS / MMA_LANES)
// The exchange tells the compiler that the lanes agree.
#define OWN_WARP (WARPS == 1 ? 0 : largest_among(WARP, THREAD / MMA_LANES))
#define OWN_LANE (THREAD & (MMA_LANES - 1))
#define TILE_COL (OWN_LANE / 8 + (OWN_LANE & 4))
#define TILE_ROW(part) ((THREAD & 3) + 4 * (part))

#define FOR_HALVES(part)                                                                           \
    UNROLL_ON_GPU                                                                                  \
    for (int part = 0; part < 2; part++)

// A register cannot be indexed at run time. So FOR_TILES is unrolled, and `end` must be a constant
// before the loops around it are. AS_CONSTANT has a copy of the code for each value.
#if IS_UNROLLED
#define FOR_TILES(index, first, end)                                                               \
    UNROLL                                                                                         \
    for (int index = 0; index < (end); index++)                                                    \
        if (index >= (first))
#define AS_CONSTANT(index, value, end)                                                             \
    FOR_TILES (index, 0, end)                                                                      \
        if ((1 << (value)) >> index & 1)
#else
#define FOR_TILES(index, first, end)                                                               \
    KEEP_ROLLED                                                                                    \
    for (int index = (first); index < (end); index++)
#define AS_CONSTANT(index, value, end) for (int index = (value), once = 1; once; once = 0)
#endif

typedef struct ALIGNED_TO(SMALLER(16, 2 * SCALAR_BYTES)) {
    scalar halves[2];
} Tile;

FUNCTION Tile zero_tile(void) {
    const Tile tile = {{ZERO, ZERO}};
    return tile;
}

FUNCTION Tile negated(Tile tile) {
    const Tile negative = {{negate(tile.halves[0]), negate(tile.halves[1])}};
    return negative;
}

FUNCTION scalar of_lane(Lanes lanes, int lane, scalar value) {
    const real re = real_of_lane(lanes, lane, real_part(value));
    return from_parts(re, IS_COMPLEX ? real_of_lane(lanes, lane, imaginary_part(value)) : 0);
}

// The lane that has an element, in its half `row / 4`.
FUNCTION int lane_at(unsigned row, unsigned col) { return col % 4 * 8 + (col & 4) + row % 4; }

// Sums over the four lanes that share a column.
FUNCTION real sum_down(Lanes lanes, real value) {
    value += real_of_lane(lanes, OWN_LANE ^ 1, value);
    return value + real_of_lane(lanes, OWN_LANE ^ 2, value);
}

// Gives c + x^T * y, or with `conjugates` c + x^H * y.
FUNCTION Tile add_product(Lanes lanes, Tile c, Tile x, bool conjugates, Tile y) {
    double re[2] = {real_part(c.halves[0]), real_part(c.halves[1])};
    double im[2] = {imaginary_part(c.halves[0]), imaginary_part(c.halves[1])};
    FOR_HALVES (part) {
        const scalar left = conjugate_if(conjugates, x.halves[part]), right = y.halves[part];
        multiply_quads(lanes, re, real_part(right), real_part(left));
#if IS_COMPLEX
        multiply_quads(lanes, im, imaginary_part(right), real_part(left));
        multiply_quads(lanes, re, imaginary_part(right), -imaginary_part(left));
        multiply_quads(lanes, im, real_part(right), imaginary_part(left));
#endif
    }
    const Tile sum = {{from_parts((real)re[0], (real)im[0]), from_parts((real)re[1], (real)im[1])}};
    return sum;
}

// The matrix from the lane's first element, of the tiles whose corner is (top, left).
FUNCTION Matrix lane_corner(Matrix a, int top, int left) {
    Matrix own = corner_of(a, top + TILE_ROW(0), left + TILE_COL, a.rows);
    PIN(own.start);
    return own;
}

// The lane's element of the tile (i, j) from there.
FUNCTION GLOBAL scalar* in_tile(Matrix own, int i, int j, int part) {
    return own.start + (index_t)own.across * (INNER * j) +
           (index_t)own.down * (INNER * i + 4 * part);
}

// Whether A has the row `within` its tile `index`. Only the last tile can lack any.
FUNCTION bool has_row(Problem problem, int index, int within) {
    return index < ROW_TILES - 1 || INNER * index + within < problem.rows;
}

// A tile in local memory. Its lanes' shares are swizzled, so that neither the tile, nor its
// transpose, nor a column for each lane meets a conflict of banks.
typedef struct {
    Tile shares[MMA_LANES];
} Kept;

FUNCTION int share_at(unsigned row, unsigned col) {
    return col % 4 * 8 + (col / 4 ^ col % 2) * 4 + (row % 4 ^ col % 4);
}

#define KEPT(kept, row, col) (kept).shares[share_at(row, col)].halves[(unsigned)(row) / 4]
#define OWN_SHARE(kept) (kept).shares[share_at(TILE_ROW(0), TILE_COL)]

FUNCTION Tile transpose_of(LOCAL const Kept* kept) {
    const Tile tile = {{KEPT(*kept, TILE_COL, TILE_ROW(0)), KEPT(*kept, TILE_COL, TILE_ROW(1))}};
    return tile;
}

// A triangle is kept by columns of tiles, each from its diagonal down. This gives the column's
// place, less its index: so a row's index can be added.
FUNCTION int column_start(int index) { return index * (2 * ROW_TILES - index - 1) / 2; }
#define TRIANGLE_TILES (COL_TILES * (2 * ROW_TILES - COL_TILES + 1) / 2)

// Each kernel has its own `Workspace`, on whose size the host gives the bound WORKSPACE_BYTES.
#define DECLARE_WORKSPACE(name)                                                                    \
    typedef char the_workspace_fits[sizeof(Workspace) <= WORKSPACE_BYTES ? 1 : -1];                \
    DYNAMIC_LOCAL_ARRAY(scalar, declared, WORKSPACE_BYTES / SCALAR_BYTES);                         \
    LOCAL Workspace* const name = (LOCAL Workspace*)pinned_local(declared)
