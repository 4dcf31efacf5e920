// The order in which a reduction to Hessenberg, tridiagonal or bidiagonal form makes its
// reflectors.
//
// An iteration makes one reflector. Its vector is a column of the matrix or, in every other
// iteration of the bidiagonal form, a row. The reflector keeps one element of that vector, the
// head, and annihilates the elements after it, the tail.
//
// Defines: IS_HESSENBERG, IS_TRIDIAGONAL and IS_BIDIAGONAL, of which one is 1.

enum { ROWS, COLS };

// Whether the elements of the iteration's vector are numbered by the ROWS or by the COLS.
FUNCTION int side_of(int iteration) { return IS_BIDIAGONAL ? iteration & 1 : ROWS; }
// Which column or row the vector is.
FUNCTION int step_of(int iteration) { return IS_BIDIAGONAL ? iteration >> 1 : iteration; }
FUNCTION int head_of(int iteration) { return IS_BIDIAGONAL ? (iteration + 1) >> 1 : iteration + 1; }

// The matrix is normalised, so a vector whose squares may have underflowed is as good as zero.
FUNCTION Reflector normalised_reflector_of(scalar head, real tail_squares) {
    const bool is_negligible = scale_for_squares(squared_modulus(head) + tail_squares) > 1;
    return reflector_of(is_negligible ? from_parts(real_part(head), 0) : head,
                        is_negligible ? 0 : tail_squares, 1);
}

// The row of a lower triangle's element, when those are numbered along the rows.
FUNCTION int row_in_triangle(int number) {
    const int row = (int)((sqrt(8.0f * number + 1) - 1) / 2);
    return row + ((row + 1) * (row + 2) / 2 <= number) - (row * (row + 1) / 2 > number);
}
