// The exchanges between lanes, emulated through local memory in OpenCL C 1.2. See ../lanes.h.

typedef LOCAL double* Lanes;
#define DECLARE_LANES(name) LOCAL_ARRAY(double, name, 2 * THREADS)
#define LANES_BARRIER() LOCAL_BARRIER()

FUNCTION void give_to_lanes(Lanes lanes, double first, double second) {
    LOCAL_BARRIER();
    lanes[THREAD] = first;
    lanes[THREADS + THREAD] = second;
    LOCAL_BARRIER();
}

FUNCTION real real_of_lane(Lanes lanes, int lane, real value) {
    give_to_lanes(lanes, value, 0);
    return lanes[THREAD / MMA_LANES * MMA_LANES + lane];
}

FUNCTION void multiply_quads(Lanes lanes, double* sums, double a, double b) {
    give_to_lanes(lanes, a, b);
    LOCAL const double* const all = lanes + THREAD / MMA_LANES * MMA_LANES;
    for (int n = 0; n < 8; n++)
        sums[n / 4] += all[4 * LANE_G + n % 4] * all[THREADS + 8 * LANE_T + n];
}
