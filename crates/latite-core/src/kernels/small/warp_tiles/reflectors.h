// Blocks of INNER Householder reflectors, each of which is I - V * T * V^H.
//
// Local memory keeps the triangle of all their vectors. A tile on its diagonal has -T above V.

typedef struct ALIGNED_TO(SMALLER(16, 2 * SCALAR_BYTES)) {
    scalar tau, beta;
} Head;

// The lane's element of V, from one that is `below` the diagonal by so many rows.
FUNCTION scalar in_vector(scalar entry, int below) {
    return below > 0 ? entry : from_parts(below == 0, 0);
}

// Multiplies the tiles by the block of reflectors `index`, or by its adjoint.
FUNCTION void reflect(Lanes lanes, Tile* tiles, int index, bool is_adjoint,
                      LOCAL const Kept* vectors) {
    vectors += column_start(index);
    Tile top = OWN_SHARE(vectors[index]), top_transposed = transpose_of(vectors + index), block;
    FOR_HALVES (part) {
        const int below = TILE_ROW(part) - TILE_COL;
        const scalar entry =
            is_adjoint ? conjugate_if(true, top.halves[part]) : top_transposed.halves[part];
        block.halves[part] = (is_adjoint ? below : -below) > 0 ? ZERO : entry;
        top.halves[part] = in_vector(top.halves[part], below);
        top_transposed.halves[part] = in_vector(top_transposed.halves[part], -below);
    }
    // Two sums halve the wait for the instruction.
    Tile sums[2] = {zero_tile(), zero_tile()};
    FOR_TILES (i, index, ROW_TILES) {
        const Tile v = i == index ? top : OWN_SHARE(vectors[i]);
        sums[i % 2] = add_product(lanes, sums[i % 2], v, true, tiles[i]);
    }
    FOR_HALVES (part) sums[0].halves[part] = add(sums[0].halves[part], sums[1].halves[part]);
    const Tile weights = add_product(lanes, zero_tile(), block, false, sums[0]);
    FOR_TILES (i, index, ROW_TILES) {
        const Tile v = i == index ? top_transposed : transpose_of(vectors + i);
        tiles[i] = add_product(lanes, tiles[i], v, false, weights);
    }
}

// Puts -T in the upper triangle of the diagonal's tile, like LAPACK's larft. A lane finds one row.
FUNCTION void form_block(Tile overlaps, LOCAL Kept* block, LOCAL const Head* heads, bool writes) {
    FOR_HALVES (part) {
        if (writes && TILE_ROW(part) < TILE_COL)
            OWN_SHARE(*block).halves[part] = overlaps.halves[part];
    }
    LANES_BARRIER();
    const int row = THREAD % INNER;
    scalar entries[INNER];
    FOR_TILES (col, 0, INNER) {
        scalar sum = from_parts(row == col, 0);
        FOR_TILES (k, 0, INNER) {
            if (k < col) sum = multiply_add(entries[k], KEPT(*block, k, col), sum);
        }
        entries[col] = negate(multiply(sum, heads[col].tau));
    }
    LANES_BARRIER();
    FOR_TILES (col, 0, INNER) {
        if (writes && OWN_LANE <= col) KEPT(*block, row, col) = entries[col];
    }
}
