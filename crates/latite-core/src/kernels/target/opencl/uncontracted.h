// Arithmetic without contraction in OpenCL C 1.2. See ../uncontracted.h.

#pragma OPENCL FP_CONTRACT OFF
typedef ulong wide_word;
#define TIMES(a, b) ((a) * (b))
#define HIGH_PRODUCT mul_hi
#define TO_DOUBLE(value) ((double)(value))
