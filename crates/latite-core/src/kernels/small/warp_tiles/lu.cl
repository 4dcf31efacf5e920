// P * A = L * U for a matrix that is not wide: LAPACK's getrf, left-looking, with a warp for each
// matrix.
//
// A column of tiles is gathered in the order of the interchanges so far, and takes the updates of
// the earlier ones. Its part of U is then stored. The rest is factored with whole rows in each
// lane, and stays in local memory until the last interchange, as the tiles of its transpose.
//
// Defines: those of tile.h and pivoting.h.

// The distance between the columns that are being loaded, which spreads a tile over the banks.
#define PITCH (INNER * ROW_TILES + 4)

typedef struct {
    Tile factors[TRIANGLE_TILES * MMA_LANES + 4 * COL_TILES];
    scalar incoming[INNER * PITCH];
    Ballot ballots[2];
    int origins[INNER * ROW_TILES]; // the row of A that each position has
    int pivots[INNER];
    int failure;
} Workspace;

// Each column of tiles starts four shares later, which spreads a row of them all over the banks.
FUNCTION LOCAL Kept* column_of(LOCAL Workspace* work, int index) {
    return (LOCAL Kept*)(work->factors + 4 * index) + column_start(index);
}

// Starts to load the columns from `first`, in the order of memory.
FUNCTION void load_columns(Problem problem, Matrix a, int first, LOCAL Workspace* work) {
    const bool by_rows = is_by_rows(a);
    FOR_TILES (n, 0, 4) {
        const int number = n * THREADS + THREAD;
        const int top = by_rows ? number / INNER : number % 16,
                  col = by_rows ? number % INNER : number / 16;
        GLOBAL const scalar* from = entry_of(a, top, first + col);
        PIN(from);
        FOR_TILES (i, 0, (ROW_TILES + 1) / 2) {
            const bool exists = 2 * i + 2 < ROW_TILES || top + 16 * i < problem.rows;
            if (exists & (first + col < problem.cols))
                copy_async(work->incoming + col * PITCH + top + 16 * i,
                           from + (index_t)a.down * (16 * i), 1, 1);
        }
    }
    commit_copies();
}

// A row of a column of tiles is four pairs, of the columns n and n + 4.
FUNCTION LOCAL Tile* pair_in_row(LOCAL Kept* column, unsigned row, int n) {
    return column[row / INNER].shares + share_at(n, row % INNER);
}

// Factors the column of tiles `panel`, of which each lane takes `held` rows.
FUNCTION void factor_panel(int held, int panel, Problem problem, LOCAL Workspace* work) {
    LOCAL Kept* const column = column_of(work, panel);
    const int top = INNER * panel;
    Rows own;
    int origins[THREAD_ROWS];
    FOR_HELD (i) {
        const int row = top + i * THREADS + THREAD, read = min(row, problem.rows - 1);
        own.positions[i] = row < problem.rows ? row : -1;
        origins[i] = work->origins[read];
        FOR_TILES (n, 0, 4) {
            const Tile pair = *pair_in_row(column, read, n);
            own.values[i][2 * n] = pair.halves[0], own.values[i][2 * n + 1] = pair.halves[1];
        }
    }
    factor_rows(&own, held, top, problem.rows, problem.cols - top, work->ballots, work->pivots);
    FOR_HELD (i) {
        if (own.positions[i] < 0) continue;
        work->origins[own.positions[i]] = origins[i];
        FOR_TILES (n, 0, 4) {
            const Tile pair = {{own.values[i][n], own.values[i][n + 4]}};
            *pair_in_row(column, own.positions[i], n) = pair;
        }
    }
}

// Makes the interchanges of `panel` in the earlier columns, of which a lane takes a pair at a time.
FUNCTION void interchange(int panel, int steps, LOCAL Workspace* work) {
    int pivots[INNER];
    FOR_TILES (step, 0, INNER) pivots[step] = work->pivots[step];
    KEEP_ROLLED
    for (int index = OWN_LANE / 4; index < panel; index += MMA_LANES / 4) {
        LOCAL Kept* const column = column_of(work, index);
        FOR_TILES (step, 0, INNER) {
            if (step >= steps) break;
            LOCAL Tile* const one = pair_in_row(column + panel, step, TILE_ROW(0));
            LOCAL Tile* const other = pair_in_row(column, pivots[step], TILE_ROW(0));
            const Tile first = *one, second = *other;
            *one = second, *other = first;
        }
    }
}

// Stores what is kept of each row at once, which fills the sectors of a row-major matrix.
FUNCTION void store_rows(Problem problem, Matrix a, LOCAL Workspace* work) {
    FOR_TILES (n, 0, (INNER * COL_TILES + THREADS - 1) / THREADS) {
        const int col = n * THREADS + THREAD, index = col / INNER;
        LOCAL const Kept* const column = column_of(work, min(index, COL_TILES - 1));
        KEEP_ROLLED
        for (int i = n * THREADS / INNER; i < ROW_TILES; i++) {
            GLOBAL scalar* top = entry_of(a, INNER * i, col);
            PIN(top);
            FOR_TILES (row, 0, INNER) {
                if ((i >= index) & (col < problem.cols) & (INNER * i + row < problem.rows))
                    top[(index_t)a.down * row] = KEPT(column[i], THREAD % INNER, row);
            }
        }
    }
}

FUNCTION void store_columns(Problem problem, Matrix a, LOCAL Workspace* work) {
    KEEP_ROLLED
    for (int index = 0; index < COL_TILES; index++) {
        const Matrix own = lane_corner(transposed(a, problem.cols), INNER * index, 0);
        FOR_TILES (i, index, ROW_TILES) {
            const Tile tile = OWN_SHARE(column_of(work, index)[i]);
            FOR_HALVES (part) {
                if (has_row(problem, i, TILE_COL) & (INNER * index + TILE_ROW(part) < problem.cols))
                    *in_tile(own, 0, i, part) = tile.halves[part];
            }
        }
    }
}

KERNEL factor_lu_in_tiles(index_t first_group, Problem problem, GLOBAL scalar* from,
                          Strides from_strides, GLOBAL scalar* to, Strides to_strides,
                          GLOBAL int* pivots, GLOBAL int* statuses) {
    DECLARE_WORKSPACE(work);
    DECLARE_LANES(lanes);
    const Matrix source = matrix_of(from, from_strides, GROUP, problem.rows);
    const Matrix a = matrix_of(to, to_strides, GROUP, problem.rows);
    pivots += GROUP * problem.ipiv_or_tau_stride + problem.origin;
    load_columns(problem, source, 0, work);
    if (THREAD == 0) work->failure = NO_FAILURE;
    for (int row = THREAD; row < INNER * ROW_TILES; row += THREADS) work->origins[row] = row;

    KEEP_ROLLED
    for (int panel = 0; panel < COL_TILES; panel++) {
        const int first = INNER * panel, width = min(INNER, problem.cols - first);
        AWAIT_COPIES(0);
        FULL_BARRIER();
        Tile tiles[ROW_TILES];
        FOR_TILES (i, 0, ROW_TILES)
            FOR_HALVES (part) {
                const int origin = work->origins[INNER * i + TILE_ROW(part)];
                tiles[i].halves[part] = work->incoming[TILE_COL * PITCH + origin];
            }
        LOCAL_BARRIER();
        load_columns(problem, source, first + INNER, work);

        const Matrix own = lane_corner(a, 0, first);
        FOR_TILES (index, 0, COL_TILES - 1) {
            if (index >= panel) break;
            LOCAL const Kept* const column = column_of(work, index);
            const Triangle triangle = triangle_of(column + index, false, false, 0);
            const Tile u = substitute(lanes, &triangle, false, false, tiles[index]);
            FOR_TILES (i, index + 1, ROW_TILES)
                tiles[i] = add_product(lanes, tiles[i], OWN_SHARE(column[i]), false, negated(u));
            FOR_HALVES (part) {
                if (TILE_COL < width) *in_tile(own, index, 0, part) = u.halves[part];
            }
        }
        // Until it is factored, a row has adjacent columns in its pairs, as a candidate has.
        LOCAL Kept* const column = column_of(work, panel);
        FOR_TILES (i, 0, ROW_TILES)
            FOR_HALVES (part) {
                if (i >= panel)
                    KEPT(column[i], TILE_COL / 2 + TILE_COL % 2 * 4, TILE_ROW(part)) =
                        tiles[i].halves[part];
            }
        LOCAL_BARRIER();

        AS_CONSTANT (more, (problem.rows - first - 1) / THREADS, THREAD_ROWS)
            factor_panel(more + 1, panel, problem, work);
        LOCAL_BARRIER();
        interchange(panel, width, work);
        if (THREAD < width) {
            pivots[first + THREAD] = problem.origin + work->pivots[THREAD];
            judge_pivot(&work->failure, first + THREAD, KEPT(column[panel], THREAD, THREAD));
        }
    }
    LOCAL_BARRIER();
    if (is_by_rows(a))
        store_rows(problem, a, work);
    else
        store_columns(problem, a, work);
    if (THREAD == 0) report_status(statuses + GROUP, problem.origin, work->failure);
}
