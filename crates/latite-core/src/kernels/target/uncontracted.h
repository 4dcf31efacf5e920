// Arithmetic that gives the same bits on every device. Each target defines:
//
// wide_word     An unsigned integer of 64 bits.
// TIMES         A product of floats or doubles that is never contracted with a sum.
// HIGH_PRODUCT  The upper half of a product of unsigned integers.
// TO_DOUBLE     A float or a double as a double.
