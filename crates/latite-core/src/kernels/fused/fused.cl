// One pass over some vectors, which writes any of them and adds up any sums. It is the skeleton of
// a fused sequence of level 1 BLAS operations.
//
// A unit is UNIT adjacent elements. The vectors are cut into slabs of `steps` rows of ROW_UNITS
// units, and a thread takes one column of a slab, DEPTH units at a time. So only `steps` decides
// which terms a thread adds.
//
// Defines: UNIT, ROW_UNITS and DEPTH; WORDS, the expression's arguments; RESULTS, its sums;
// IS_LONG, whether an index needs 64 bits; those of sums.h and storage.h. `generate.rs` writes the
// macros that say what is computed: OPERANDS, FIND_UNIFORMS, KEEP_UNIFORMS, DECLARE_FETCHED, FETCH
// and WORK.

#define EACH FOR_CONSTANT (k, UNIT, 1)

typedef struct {
    index_t length;
    index_t steps;
    index_t groups;
    index_t words[WORDS];
} Arguments;

#if IS_LONG
typedef wide_word position_t;
#else
typedef word position_t;
#endif

// `reciprocal` is the largest position over the divisor, so the estimate is at most one short.
FUNCTION position_t quotient_of(position_t n, position_t divisor, position_t reciprocal) {
    const position_t estimate = HIGH_PRODUCT(n, reciprocal);
    return estimate + (n - estimate * divisor >= divisor);
}

// Finds index / stride % extent for each index of a unit.
FUNCTION void find_coordinates(index_t* coordinates, position_t first, position_t stride,
                               position_t over_stride, position_t extent, position_t over_extent) {
    const position_t quotient = quotient_of(first, stride, over_stride);
    position_t within = first - quotient * stride;
    position_t coordinate = quotient - quotient_of(quotient, extent, over_extent) * extent;
    EACH {
        coordinates[k] = coordinate;
        const bool carries = ++within == stride;
        within = carries ? 0 : within;
        coordinate += carries;
        coordinate = coordinate == extent ? 0 : coordinate;
    }
}

#define BUFFERS GLOBAL sum_t* partial_sums OPERANDS

KERNEL fused(index_t first_group, Arguments arguments, BUFFERS) {
    const index_t column = GROUP * THREADS + THREAD;
    FIND_UNIFORMS
#if RESULTS
    LOCAL_ARRAY(sum_t, shared, RESULTS * WARPS);
    sum_t sums[RESULTS];
    FOR_CONSTANT (n, RESULTS, 1) sums[n] = sum_of(0);
    if (column == 0) {
        KEEP_UNIFORMS
    }
#endif

    const index_t top = column / ROW_UNITS * ROW_UNITS * arguments.steps + column % ROW_UNITS;
    const index_t end =
        min(top + ROW_UNITS * arguments.steps, (arguments.length + UNIT - 1) / UNIT);
    KEEP_ROLLED
    for (index_t first = top; first < end; first += DEPTH * ROW_UNITS) {
        // All loads come before all stores, since the compiler would not move one past the other.
        DECLARE_FETCHED
        FOR_CONSTANT (row, DEPTH, 1) {
            const index_t unit = first + row * ROW_UNITS;
            const bool is_own = unit < end;
            FETCH
        }
        FOR_CONSTANT (row, DEPTH, 1) {
            const index_t unit = first + row * ROW_UNITS;
            const int valid = clipped(arguments.length - unit * UNIT, UNIT);
            if (unit < end) {
                WORK
            }
        }
    }

#if RESULTS
    store_sums_over_group(sums, RESULTS, shared, partial_sums + GROUP, arguments.groups);
#endif
}
