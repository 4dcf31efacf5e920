// Arithmetic for which a target has instructions of its own. Each target defines:
//
// reciprocal_of             1 / x for any `real`, zero and infinity included.
// reciprocal_of_moderate    1 / x for a normal number whose reciprocal is normal. It has no branch.
// inverse_root_of_moderate  1 / sqrt(x) for a positive normal number, likewise.
// BITS_OF_FLOAT             The bits of a float as an `int`. HIGH_BITS_OF_DOUBLE gives a double's.
// float_from_f16            Widens 16 bits, and f16_from_float rounds to the nearest.
// COMPUTE_NOW               Has a `real` variable computed here. The compiler would rather keep its
//                           inputs in registers until it is used.
