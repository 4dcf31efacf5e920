// The f64 matrix instruction in CUDA. See ../f64_mma.h.

#define A_FRAGMENT (MMA_DEPTH / 2)
#define B_FRAGMENT (MMA_DEPTH / 4)
#define A_ORIGIN (Position{LANE_G, LANE_T})
#define B_ORIGIN (Position{LANE_T, LANE_G})
#define A_STEP(n) (Position{(n) % 2 * 8, (n) / 2 * 4})
#define B_STEP(n) (Position{(n)*4, 0})

// Flips the sign bit, because a floating-point negation would occupy the f64 units.
FUNCTION double negate_if(bool condition, double x) {
    return __hiloint2double(__double2hiint(x) ^ (condition ? 0x80000000 : 0), __double2loint(x));
}

FUNCTION void multiply_fragments(double* upper, double* lower, const double* a, const double* b) {
#if MMA_ROWS == 8 // all that sm_80 has; on sm_90 it runs at half the rate
    for (int half = 0; half < 2; half++) {
        double* sums = half ? lower : upper;
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sums[0]), "+d"(sums[1])
            : "d"(a[half]), "d"(b[0]));
    }
#elif MMA_DEPTH == 4
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a[0]), "d"(a[1]), "d"(b[0]));
#elif MMA_DEPTH == 8
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
    asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]), "d"(a[7]),
          "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
#endif
}
