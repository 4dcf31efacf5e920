// The 16-bit matrix instructions. They multiply the two slabs of a stage in local memory into sums
// in f32, which lie as mma_layout.h says. Each target defines:
//
// multiply_stage  Adds the product to each thread's sums, or with WARPGROUPS starts to.
// AWAIT_PRODUCTS  Waits until at most `pending` of those products are unfinished.
// settle_sums     Waits for all of them.
// PUBLISH_COPIES  Comes between a thread's copies and the barrier that hands them over.
//
// Defines: WARPGROUPS, for the instruction that four warps share; TILE_ROWS, TILE_COLS, PART_ROWS
// and PART_COLS; A_ALONG_DEPTH and B_ALONG_DEPTH, for an operand that is contiguous in depth; PACK.

typedef scalar Sums[RESULT_ROWS][RESULT_COLS];

// A slab is swizzled: it has lines of 128 bytes that run the way memory does, whose packs are
// permuted by the line's number so that eight lines use all the banks. An operand that runs across
// the depth is cut into squares.
#define SWIZZLE_WIDTH 64 // which is also TILE_DEPTH
#define A_PITCH SWIZZLE_WIDTH
#define B_PITCH SWIZZLE_WIDTH
#define A_SLAB (TILE_ROWS * SWIZZLE_WIDTH)
#define STAGE ((TILE_ROWS + TILE_COLS) * SWIZZLE_WIDTH)

FUNCTION int in_slab(bool along_depth, int pitch, unsigned outer, unsigned depth) {
    const unsigned line = along_depth ? outer : outer / SWIZZLE_WIDTH * SWIZZLE_WIDTH + depth;
    return line * pitch + ((along_depth ? depth : outer % SWIZZLE_WIDTH) ^ line % 8 * PACK);
}
