// The exchanges between lanes in CUDA. See ../lanes.h.

typedef int Lanes;
#define DECLARE_LANES(name) const Lanes name = 0
#define LANES_BARRIER() __syncwarp()

FUNCTION real real_of_lane(Lanes, int lane, real value) { return __shfl_sync(~0u, value, lane); }

FUNCTION void multiply_quads(Lanes, double* sums, double a, double b) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(sums[0]), "+d"(sums[1])
                 : "d"(a), "d"(b));
}
