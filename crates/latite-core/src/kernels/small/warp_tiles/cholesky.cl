// A = L * L^H: LAPACK's potrf, right-looking, with a warp for each matrix.
//
// The whole triangle is in registers, as the tiles of its transpose. The steps find L * D^(1/2),
// which needs no square root on their critical path. The roots are taken as it is stored.
//
// Defines: those of tile.h.

// The power of two that halves the exponent of a pivot, so that it has a normal reciprocal.
FUNCTION real moderating(real pivot) {
    const int bits = LEADING_BITS(pivot);
    return power_of_two(BY_PRECISION(63 - (bits >> 24 & 127), 511 - (bits >> 21 & 1023)));
}

FUNCTION real reciprocal_of_power(real power) {
    return power_of_two(
        BY_PRECISION(127 - (LEADING_BITS(power) >> 23), 1023 - (LEADING_BITS(power) >> 20)));
}

// Gives -conj(value) / pivot, for a real pivot.
FUNCTION scalar weight_of(scalar value, real scale, real reciprocal) {
    const scalar quotient = times_real(times_real(value, scale), reciprocal);
    return from_parts(-round_up_to_power_of_two(real_part(quotient)), imaginary_part(quotient));
}

// The pivots of a lane's two rows of a tile.
typedef struct {
    real values[2], scales[2], reciprocals[2];
} Pivots;

// Eliminates within the row of tiles `index`, which is a column of tiles of L.
FUNCTION Pivots factor_tiles(Lanes lanes, Tile* tiles, int index) {
    Pivots own;
    FOR_TILES (step, 0, INNER) {
        const scalar entry = tiles[index].halves[step / 4];
        const real pivot = real_of_lane(lanes, lane_at(step, step), real_part(entry));
        if (step % 4 == 0 || TILE_ROW(0) == step % 4) own.values[step / 4] = pivot;
        if (step == INNER - 1) break;
        const real scale = moderating(pivot), reciprocal = reciprocal_of_moderate(pivot * scale);
        scalar weights[2];
        FOR_TILES (part, (step + 1) / 4, 2) {
            const scalar value = of_lane(lanes, lane_at(step, TILE_ROW(part)), entry);
            weights[part] = TILE_ROW(part) > step ? weight_of(value, scale, reciprocal) : ZERO;
        }
        FOR_TILES (j, index, ROW_TILES) {
            const scalar above = of_lane(lanes, lane_at(step, TILE_COL), tiles[j].halves[step / 4]);
            FOR_TILES (part, (step + 1) / 4, 2) {
                // A weight of zero does not stop a NaN, which must not reach the leading minor.
                if (j > index || TILE_COL > step)
                    tiles[j].halves[part] =
                        multiply_add(weights[part], above, tiles[j].halves[part]);
            }
        }
    }
    FOR_HALVES (part) {
        own.scales[part] = moderating(own.values[part]);
        own.reciprocals[part] = reciprocal_of_moderate(own.values[part] * own.scales[part]);
    }
    return own;
}

// Whether the lane's element of the tile (index, j) is one of the triangle.
FUNCTION bool is_in_triangle(Problem problem, int index, int j, int part) {
    return has_row(problem, j, TILE_COL) & (j > index || TILE_COL >= TILE_ROW(part));
}

// Stores the tiles with their roots taken. Returns the first failure among the lane's pivots.
FUNCTION int store_tiles(const Tile* tiles, int index, Pivots pivots, Problem problem, Matrix own) {
    int failure = NO_FAILURE;
    FOR_HALVES (part) {
        const real pivot = pivots.values[part], scale = pivots.scales[part];
        const real near_one = pivot * scale * scale, inverse = inverse_root_of_moderate(near_one);
        const real inverse_root = inverse * scale;
        const real root = root_from_inverse(near_one, inverse) * reciprocal_of_power(scale);
        const bool is_usable = is_usable_pivot(from_parts(pivot, 0), true);
        const int col = INNER * index + TILE_ROW(part);
        if (!is_usable) failure = min(failure, failure_at(col, from_parts(pivot, 0)));
        FOR_TILES (j, index, ROW_TILES) {
            scalar entry = times_real(tiles[j].halves[part], inverse_root);
            // A pivot that fails is left as it is, as LAPACK leaves it.
            if (j == index && TILE_COL == TILE_ROW(part))
                entry = from_parts(is_usable ? root : pivot, 0);
            if (is_in_triangle(problem, index, j, part)) *in_tile(own, index, j, part) = entry;
        }
    }
    return failure;
}

FUNCTION void clear_above_diagonal(Matrix l, int cols) {
    KEEP_ROLLED
    for (int col = TILE_COL; col < cols; col += INNER) {
        KEEP_ROLLED
        for (int row = TILE_ROW(0); row < col; row += 4) *entry_of(l, row, col) = ZERO;
    }
}

KERNEL factor_cholesky_in_tiles(index_t first_group, Problem problem, GLOBAL scalar* from,
                                Strides from_strides, GLOBAL scalar* to, Strides to_strides,
                                GLOBAL int* statuses) {
    DECLARE_LANES(lanes);
    const Matrix source = lane_corner(
        transposed(matrix_of(from, from_strides, GROUP, problem.rows), problem.rows), 0, 0);
    const Matrix l = matrix_of(to, to_strides, GROUP, problem.rows);
    const Matrix own = lane_corner(transposed(l, problem.rows), 0, 0);
    Tile tiles[ROW_TILES][ROW_TILES];
    FOR_TILES (index, 0, ROW_TILES)
        FOR_TILES (j, index, ROW_TILES)
            FOR_HALVES (part) {
                const bool exists = is_in_triangle(problem, index, j, part);
                tiles[index][j].halves[part] = exists ? *in_tile(source, index, j, part) : ZERO;
            }
    // A loop here also keeps the assembler from spreading the loads among the steps.
    clear_above_diagonal(l, problem.clears_above ? problem.rows : 0);

    int failure = NO_FAILURE;
    FOR_TILES (index, 0, ROW_TILES) {
        const Pivots pivots = factor_tiles(lanes, tiles[index], index);
        FOR_TILES (i, index + 1, ROW_TILES) {
            Tile weights;
            FOR_HALVES (part)
                weights.halves[part] = weight_of(tiles[index][i].halves[part], pivots.scales[part],
                                                 pivots.reciprocals[part]);
            FOR_TILES (j, i, ROW_TILES)
                tiles[i][j] = add_product(lanes, tiles[i][j], weights, false, tiles[index][j]);
        }
        failure = min(failure, store_tiles(tiles[index], index, pivots, problem, own));
        // The branch keeps it from putting off the stores, which would run it out of registers.
        if (ROW_TILES > 4 && INNER * (index + 1) >= problem.rows) break;
    }
    FOR_TILES (gap, 1, 3) failure = min(failure, (int)real_of_lane(lanes, OWN_LANE ^ gap, failure));
    if (OWN_LANE == 0)
        report_status(statuses + GROUP, problem.origin,
                      failure / 2 < problem.rows ? failure : NO_FAILURE);
}
