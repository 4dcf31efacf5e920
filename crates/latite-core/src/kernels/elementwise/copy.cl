// to = alpha * from, between any two layouts: LAPACK's lacpy, and the omatcopy of some BLAS.
//
// A work-group moves one TILE x TILE block through local memory: it reads in the source's order of
// memory and writes in the target's, so both coalesce even when one is the other's transpose.
//
// Defines: TILE.

KERNEL scaled_copy(index_t first_group, index_t rows, index_t cols, scalar alpha, int conjugates,
                   GLOBAL const element* from, Strides from_strides, GLOBAL element* to,
                   Strides to_strides) {
    LOCAL_ARRAY(scalar, tile, TILE * (TILE + 1));
    const index_t down = (rows + TILE - 1) / TILE, across = (cols + TILE - 1) / TILE;
    const index_t matrix = GROUP / (down * across);
    const index_t row = GROUP % down * TILE, col = GROUP / down % across * TILE;
    const int tile_rows = clipped(rows - row, TILE), tile_cols = clipped(cols - col, TILE);
    from += matrix_start(from_strides, matrix) + at(from_strides, row, col);
    to += matrix_start(to_strides, matrix) + at(to_strides, row, col);

    // With alpha = 1 the bits are kept, and with alpha = 0 the source is not read.
    const bool is_plain = real_part(alpha) == 1 && imaginary_part(alpha) == 0;
    for (int n = THREAD; n < TILE * TILE; n += THREADS) {
        const Position position = nth_position(n, TILE, TILE, from_strides);
        if (position.row < tile_rows && position.col < tile_cols && !is_zero(alpha))
            tile[position.col * (TILE + 1) + position.row] =
                widen(from[at(from_strides, position.row, position.col)]);
    }
    FULL_BARRIER();
    for (int n = THREAD; n < TILE * TILE; n += THREADS) {
        const Position position = nth_position(n, TILE, TILE, to_strides);
        if (position.row >= tile_rows || position.col >= tile_cols) continue;
        // A compiler would turn a choice between x and alpha * x into a multiplication by one.
        const int place = position.col * (TILE + 1) + position.row;
        const scalar scaled =
            is_zero(alpha) ? ZERO : scale(alpha, conjugate_if(conjugates, tile[place]));
        to[at(to_strides, position.row, position.col)] =
            narrow(is_plain ? conjugate_if(conjugates, tile[place]) : scaled);
    }
}
