// A matrix of which only some diagonals are stored: a dense, triangular, banded or packed one.
//
// `Band` is declared in arguments.rs. The rows or columns of a packed triangle change in length, so
// their starts have a quadratic term.

FUNCTION index_t row_start(Band band, index_t row) {
    return row * band.strides.row + band.row_packing * (row * (row + 1) >> 1);
}

FUNCTION index_t col_start(Band band, index_t col) {
    return col * band.strides.col + band.col_packing * (col * (col + 1) >> 1);
}

FUNCTION bool is_in_band(Band band, index_t row, index_t col) {
    return row < band.rows && col < band.cols && row - col <= band.below && col - row <= band.above;
}

// Reads an element that is in the band. `a` is the start of one matrix.
FUNCTION scalar band_entry(GLOBAL const element* a, Band band, index_t row, index_t col) {
    if (row == col && band.diagonal == Diagonal_One) return from_parts(1, 0);
    const scalar stored = widen(a[row_start(band, row) + col_start(band, col)]);
    if (row == col && band.diagonal == Diagonal_RealPart) return from_parts(real_part(stored), 0);
    return conjugate_if(band.conjugates, stored);
}

// Multiplies by a diagonal element. A unit diagonal leaves even an infinite complex value as it is.
FUNCTION scalar times_diagonal(GLOBAL const element* a, Band band, index_t row, scalar value) {
    return scale(band_entry(a, band, row, row), value);
}
