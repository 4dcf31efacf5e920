// Solves with one triangle, or with the two of LU or Cholesky: the BLAS's trsm, and LAPACK's getrs,
// potrs and getri.
//
// A work-group keeps the triangles in local memory. Each of its warps then takes columns of tiles
// of X through them in registers, and waits for no other.
//
// Defines: those of tile.h and sides.h, and the switches HAS_PIVOTS, IS_POSITIVE_DEFINITE and
// INVERTS.

#define SUBSTITUTIONS (1 + (HAS_PIVOTS || IS_POSITIVE_DEFINITE))

// The tiles are transposed, and the upper triangle's have the places of their mirror images.
typedef struct {
    Kept triangles[SUBSTITUTIONS][TRIANGLE_TILES];
    Divisor divisors[SUBSTITUTIONS][INNER * ROW_TILES];
    short pivots[INNER * ROW_TILES];
    short origins[INNER * ROW_TILES]; // the row of X that the interchanges bring to each position
} Workspace;

FUNCTION int place_of(int i, int j) { return column_start(min(i, j)) + max(i, j); }

// Starts to load a triangle without its diagonal, and with zeros for all else in its tiles.
FUNCTION void load_triangle(Matrix a, bool is_upper, LOCAL Kept* kept) {
    KEEP_ROLLED
    for (int first = 0; first < ROW_TILES; first += WARPS) {
        const int outer = first + OWN_WARP;
        const Matrix own =
            lane_corner(transposed(a, a.rows), is_upper * INNER * outer, !is_upper * INNER * outer);
        FOR_TILES (inner, 0, ROW_TILES) {
            if (inner > outer || outer >= ROW_TILES) continue;
            const int i = is_upper ? inner : outer, j = is_upper ? outer : inner;
            FOR_HALVES (part) {
                const int row = INNER * i + TILE_COL, col = INNER * j + TILE_ROW(part);
                const bool exists =
                    (is_upper ? col : row) < a.rows && (is_upper ? row < col : row > col);
                GLOBAL const scalar* const from =
                    in_tile(own, is_upper ? 0 : inner, is_upper ? inner : 0, part);
                copy_async(&OWN_SHARE(kept[column_start(inner) + outer]).halves[part],
                           exists ? from : a.start, 1, exists);
            }
        }
    }
}

FUNCTION void find_divisors(Matrix a, bool conjugates, bool is_unit, LOCAL Divisor* divisors) {
    for (int row = THREAD; row < INNER * ROW_TILES; row += THREADS) {
        const scalar entry = is_unit || row >= a.rows ? ONE : *entry_of(a, row, row);
        divisors[row] = divisor_of(conjugate_if(conjugates, entry));
    }
}

FUNCTION void solve(Lanes lanes, Tile tiles[RHS_TILES][ROW_TILES], bool is_upper, bool conjugates,
                    LOCAL const Workspace* work) {
    LOCAL const Kept* const kept = work->triangles[is_upper];
    // An inverse is never an adjoint solve.
    const bool has_divisors = is_upper || !INVERTS;
    FOR_TILES (n, 0, ROW_TILES) {
        const int index = is_upper ? ROW_TILES - 1 - n : n;
        const Triangle triangle =
            triangle_of(kept + place_of(index, index), conjugates, has_divisors,
                        work->divisors[is_upper] + INNER * index);
        FOR_TILES (j, 0, RHS_TILES)
            tiles[j][index] = substitute(lanes, &triangle, is_upper, has_divisors, tiles[j][index]);
        FOR_TILES (later, n + 1, ROW_TILES) {
            const int i = is_upper ? ROW_TILES - 1 - later : later;
            const Tile factor = OWN_SHARE(kept[place_of(i, index)]);
            FOR_TILES (j, 0, RHS_TILES)
                tiles[j][i] =
                    add_product(lanes, tiles[j][i], factor, conjugates, negated(tiles[j][index]));
        }
    }
}

KERNEL solve_in_tiles(index_t first_group, Problem problem, scalar alpha, GLOBAL scalar* factors,
                      Strides a_strides, GLOBAL scalar* unknowns, Strides x_strides,
                      GLOBAL const int* pivots) {
    DECLARE_WORKSPACE(work);
    DECLARE_LANES(lanes);
    const int rows = problem.rows;
    Sides sides;
    locate_sides(&sides, problem, GROUP, unknowns, x_strides);
    const Matrix a = matrix_of(factors, a_strides, sides.matrix, rows);
    const bool conjugates = problem.conjugates_a,
               is_adjoint = HAS_PIVOTS && !INVERTS && problem.is_adjoint;

    load_triangle(a, false, work->triangles[0]);
#if SUBSTITUTIONS > 1
    load_triangle(IS_POSITIVE_DEFINITE ? transposed(a, rows) : a, true, work->triangles[1]);
#endif
    commit_copies();
#if HAS_PIVOTS
    for (int row = THREAD; row < rows; row += THREADS)
        work->pivots[row] = pivots[sides.matrix * problem.ipiv_or_tau_stride + row];
    LOCAL_BARRIER();
    for (int row = THREAD; row < INNER * ROW_TILES; row += THREADS)
        work->origins[row] = interchanged(row, work->pivots, rows, true);
    LOCAL_BARRIER();
#endif

    // The interchanges come before the triangles, or in an adjoint solve are undone after them.
    move_sides(true, &sides, problem, HAS_PIVOTS && !is_adjoint, work->origins);
    const bool is_unit = HAS_PIVOTS ? !is_adjoint : SUBSTITUTIONS == 1 && problem.has_unit_diagonal;
    find_divisors(a, conjugates, is_unit, work->divisors[0]);
#if SUBSTITUTIONS > 1
    find_divisors(a, conjugates != IS_POSITIVE_DEFINITE, is_adjoint, work->divisors[1]);
#else
    FOR_TILES (n, 0, RHS_TILES * ROW_TILES * 2) {
        scalar* const entry = &sides.tiles[n / 2 / ROW_TILES][n / 2 % ROW_TILES].halves[n % 2];
        *entry = scale(alpha, *entry);
    }
#endif
    AWAIT_COPIES(0);
    FULL_BARRIER();
    if (WARP > 1 && sides.cols == 0) return;

    solve(lanes, sides.tiles, false, conjugates, work);
#if SUBSTITUTIONS > 1
    solve(lanes, sides.tiles, true, conjugates != IS_POSITIVE_DEFINITE, work);
#endif
    move_sides(false, &sides, problem, is_adjoint, work->origins);
}
