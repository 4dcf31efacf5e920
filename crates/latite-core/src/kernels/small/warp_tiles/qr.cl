// A = Q * R for a matrix that is not wide: LAPACK's geqrf, left-looking, with a warp or two for
// each matrix.
//
// A column of tiles is loaded, takes the earlier reflectors INNER at a time, is factored, and is
// stored. Local memory keeps only the reflectors. Four lanes share a column, so a step's sums need
// two exchanges.
//
// Defines: those of tile.h, and ROLL, the columns of tiles that share one copy of the steps.

typedef struct {
    Kept vectors[TRIANGLE_TILES];
    Head heads[INNER];
    int failure;
} Workspace;

FUNCTION void move_columns(bool inwards, Tile* tiles, Problem problem, Matrix a, int first) {
    const Matrix own = lane_corner(a, 0, first);
    FOR_TILES (i, 0, ROW_TILES)
        FOR_HALVES (part) {
            const bool exists =
                has_row(problem, i, TILE_ROW(part)) & (first + TILE_COL < problem.cols);
            if (inwards) tiles[i].halves[part] = exists ? *in_tile(own, i, 0, part) : ZERO;
            if (!inwards && exists) *in_tile(own, i, 0, part) = tiles[i].halves[part];
        }
}

// The tile on the diagonal is `index`, which is among the ROLL from the constant `first`.
typedef struct {
    int first;
    int index;
} Panel;

// How far the lane's element of the tile i is below the row `row` of the diagonal's tile. Any
// positive number stands for the others.
FUNCTION int rows_below(Panel panel, int i, int part, int row) {
    if (i >= panel.first + ROLL) return 1;
    return INNER * (ROLL > 1 ? i - panel.index : 0) + TILE_ROW(part) - row;
}

FUNCTION bool is_in(Panel panel, int i) { return i >= panel.first + ROLL - 1 || i >= panel.index; }

// The reflector of a column whose squares are out of range. Each lane sums
// the whole column, which is in local memory.
RARE_FUNCTION Reflector reflector_of_extreme(LOCAL const Kept* column, int tiles, int step,
                                             real scale) {
    const scalar head = KEPT(*column, step, step);
    real squares = 0;
    KEEP_ROLLED
    for (int row = step + 1; row < INNER * tiles; row++)
        squares += squared_modulus(times_real(KEPT(column[row / INNER], row % INNER, step), scale));
    return reflector_of(head, squares, scale);
}

// Finds the reflector of the column `step`, and applies it to the later ones. That column is left
// scaled, and has yet to be multiplied by the divisor's reciprocal.
FUNCTION Reflector factor_column(Lanes lanes, Tile* tiles, Panel panel, int step,
                                 LOCAL Kept* vectors) {
    FOR_TILES (i, panel.first, ROW_TILES) {
        if (TILE_COL == step && is_in(panel, i)) OWN_SHARE(vectors[i]) = tiles[i];
    }
    LANES_BARRIER();
    const scalar head = KEPT(vectors[panel.index], step, step);
    Tile v[ROW_TILES];
    real parts[2] = {0, 0};
    FOR_TILES (i, panel.first, ROW_TILES) {
        v[i] = vectors[i].shares[share_at(TILE_ROW(0), step)];
        FOR_HALVES (part) {
            if (rows_below(panel, i, part, step) <= 0) v[i].halves[part] = ZERO;
            parts[part] += squared_modulus(v[i].halves[part]);
        }
    }
    const real squares = sum_down(lanes, parts[0] + parts[1]);
    Reflector reflector = reflector_of(head, squares, 1);
    const real scale = scale_for_squares(squares + squared_modulus(head));
    if (scale != 1) {
        reflector =
            reflector_of_extreme(vectors + panel.index, ROW_TILES - panel.index, step, scale);
        FOR_TILES (i, panel.first, ROW_TILES)
            FOR_HALVES (part) {
                v[i].halves[part] = times_real(v[i].halves[part], scale);
                if (TILE_COL == step && rows_below(panel, i, part, step) > 0)
                    tiles[i].halves[part] = v[i].halves[part];
            }
    }

    scalar sums[2] = {ZERO, ZERO};
    FOR_TILES (i, panel.first, ROW_TILES)
        FOR_HALVES (part) {
            scalar* const entry = &v[i].halves[part];
            *entry = rows_below(panel, i, part, step) == 0
                         ? ONE
                         : multiply(*entry, reflector.divisor.reciprocal);
            sums[part] =
                multiply_add(conjugate_if(true, *entry), tiles[i].halves[part], sums[part]);
        }
    const scalar own = add(sums[0], sums[1]);
    const real re = sum_down(lanes, real_part(own));
    const scalar product = from_parts(re, IS_COMPLEX ? sum_down(lanes, imaginary_part(own)) : 0);
    const scalar weight = multiply(conjugate_if(true, reflector.tau), product);
    if (TILE_COL > step) {
        FOR_TILES (i, panel.first, ROW_TILES)
            FOR_HALVES (part)
                tiles[i].halves[part] =
                    multiply_subtract(v[i].halves[part], weight, tiles[i].halves[part]);
    }
    return reflector;
}

// Factors `steps` columns of the tiles, keeps their vectors, and returns V^H * V.
FUNCTION Tile factor_tiles(Lanes lanes, Tile* tiles, Panel panel, int steps,
                           LOCAL Workspace* work) {
    LOCAL Kept* const vectors = work->vectors + column_start(panel.index);
    scalar reciprocal = ZERO;
    KEEP_ROLLED
    for (int step = 0; step < steps; step++) {
        const Reflector reflector = factor_column(lanes, tiles, panel, step, vectors);
        const Head head = {reflector.tau, reflector.beta};
        if (OWN_LANE == 0) work->heads[step] = head;
        if (TILE_COL == step) reciprocal = reflector.divisor.reciprocal;
    }
    LANES_BARRIER();
    const scalar beta = work->heads[TILE_COL].beta;
    Tile overlaps = zero_tile();
    FOR_TILES (i, panel.first, ROW_TILES) {
        Tile v;
        FOR_HALVES (part) {
            const int below = rows_below(panel, i, part, TILE_COL);
            scalar* const entry = &tiles[i].halves[part];
            *entry = below > 0 ? multiply(*entry, reciprocal) : below == 0 ? beta : *entry;
            v.halves[part] = in_vector(*entry, below);
        }
        if (is_in(panel, i)) OWN_SHARE(vectors[i]) = v;
        if (panel.first < COL_TILES - 1) overlaps = add_product(lanes, overlaps, v, true, v);
    }
    return overlaps;
}

KERNEL factor_qr_in_tiles(index_t first_group, Problem problem, GLOBAL scalar* from,
                          Strides from_strides, GLOBAL scalar* to, Strides to_strides,
                          GLOBAL scalar* taus, GLOBAL int* statuses) {
    DECLARE_WORKSPACE(work);
    DECLARE_LANES(lanes);
    const Matrix source = matrix_of(from, from_strides, GROUP, problem.rows);
    const Matrix a = matrix_of(to, to_strides, GROUP, problem.rows);
    taus += GROUP * problem.ipiv_or_tau_stride + problem.origin;
    if (THREAD == 0) work->failure = NO_FAILURE;

    // Two warps take turns. While one factors, the other applies all but that one's reflectors.
    const int warp = OWN_WARP;
    Tile tiles[ROW_TILES];
    move_columns(true, tiles, problem, source, INNER * warp);
    KEEP_ROLLED
    for (int turn = 0; turn < COL_TILES; turn++) {
        const bool factors = turn % WARPS == warp;
        const int applied = factors && WARPS > 1 ? turn - 1 : 0;
        const int due = factors || turn < COL_TILES - 1 ? turn : 0;
        FOR_TILES (index, 0, COL_TILES - 1) {
            if (index >= due) break;
            if (index >= applied) reflect(lanes, tiles, index, true, work->vectors);
        }
        if (factors) {
            const int first = INNER * turn, steps = min(INNER, problem.cols - first);
            Tile overlaps;
            AS_CONSTANT (lap, turn / ROLL, (COL_TILES + ROLL - 1) / ROLL) {
                const Panel panel = {lap * ROLL, ROLL > 1 ? turn : lap};
                overlaps = factor_tiles(lanes, tiles, panel, steps, work);
            }
            move_columns(false, tiles, problem, a, first);
            move_columns(true, tiles, problem, source, first + WARPS * INNER);
            if (OWN_LANE < steps) {
                taus[first + OWN_LANE] = work->heads[OWN_LANE].tau;
                judge_pivot(&work->failure, first + OWN_LANE, work->heads[OWN_LANE].beta);
            }
            if (turn < COL_TILES - 1)
                form_block(overlaps, work->vectors + column_start(turn) + turn, work->heads, true);
        }
        LOCAL_BARRIER();
    }
    if (THREAD == 0) report_status(statuses + GROUP, problem.origin, work->failure);
}
