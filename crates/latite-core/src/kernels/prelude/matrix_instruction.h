// The f64 matrix instruction: a warp adds (16 x MMA_DEPTH) * (MMA_DEPTH x 8) to 16 x 8 sums.
//
// Lane (g, t) = (lane / 4, lane % 4) holds the sums in rows g and g + 8, columns 2t and 2t + 1,
// and a fragment of each operand. A fragment's elements lie at the lane's origin plus constant
// steps. Without CUDA a fragment is all that the lane's own sums need, so no lanes have to
// communicate.

#define WARP_SIZE 32
#define LANE_G (THREAD % WARP_SIZE / 4)
#define LANE_T (THREAD % 4)

#ifdef __OPENCL_VERSION__

#define A_FRAGMENT (2 * MMA_DEPTH)
#define B_FRAGMENT (2 * MMA_DEPTH)
#define A_ORIGIN ((Cell){LANE_G, 0})
#define B_ORIGIN ((Cell){0, 2 * LANE_T})
#define A_STEP(n) ((Cell){(n) % 2 * 8, (n) / 2})
#define B_STEP(n) ((Cell){(n) / 2, (n) % 2})

FUNCTION double negate_if(bool condition, double x) { return condition ? -x : x; }

FUNCTION void multiply_fragments(double* upper, double* lower, const double* a, const double* b) {
    for (int k = 0; k < MMA_DEPTH; k++)
        for (int j = 0; j < 2; j++) {
            upper[j] += a[2 * k] * b[2 * k + j];
            lower[j] += a[2 * k + 1] * b[2 * k + j];
        }
}

#else

#define A_FRAGMENT (MMA_DEPTH / 2)
#define B_FRAGMENT (MMA_DEPTH / 4)
#define A_ORIGIN (Cell{LANE_G, LANE_T})
#define B_ORIGIN (Cell{LANE_T, LANE_G})
#define A_STEP(n) (Cell{(n) % 2 * 8, (n) / 2 * 4})
#define B_STEP(n) (Cell{(n)*4, 0})

// Flips the sign bit, because a floating-point negation would take a turn of the f64 units.
FUNCTION double negate_if(bool condition, double x) {
    return __hiloint2double(__double2hiint(x) ^ (condition ? 0x80000000 : 0), __double2loint(x));
}

// `upper` and `lower` are the lane's pairs of sums in rows g and g + 8.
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

#endif
