// Reciprocals and conversions in OpenCL C 1.2. See ../arithmetic.h.

FUNCTION real reciprocal_of_moderate(real x) { return 1 / x; }
FUNCTION real reciprocal_of(real x) { return 1 / x; }
FUNCTION real inverse_root_of_moderate(real x) { return 1 / sqrt(x); }
#define BITS_OF_FLOAT as_int
#define HIGH_BITS_OF_DOUBLE(x) ((int)(as_long(x) >> 32))

#define COMPUTE_NOW(x)

FUNCTION float float_from_f16(unsigned short bits) { return vload_half(0, (const half*)&bits); }

FUNCTION unsigned short f16_from_float(float value) {
    unsigned short bits;
    vstore_half_rte(value, 0, (half*)&bits);
    return bits;
}
