// The condensed form that a matrix is reduced to, which FORM names, and its reflectors.
//
// A turn makes one reflector, of a line from its head on. The line is a column, or in every other
// turn of the bidiagonal form a row.

#define HESSENBERG 0
#define TRIDIAGONAL 1
#define BIDIAGONAL 2

enum { ROWS, COLS };

// Which indices number the cells of the turn's line.
FUNCTION int side_of(int turn) { return FORM == BIDIAGONAL ? turn & 1 : ROWS; }
// The line's own index.
FUNCTION int step_of(int turn) { return FORM == BIDIAGONAL ? turn >> 1 : turn; }
FUNCTION int head_of(int turn) { return FORM == BIDIAGONAL ? (turn + 1) >> 1 : turn + 1; }

// The matrix is normalised, so a line whose squares may have underflowed is as good as zero.
FUNCTION Reflector normalised_reflector_of(scalar head, real tail_squares) {
    const bool is_negligible = scale_for_squares(squared_modulus(head) + tail_squares) > 1;
    return reflector_of(is_negligible ? from_parts(real_part(head), 0) : head,
                        is_negligible ? 0 : tail_squares, 1);
}
