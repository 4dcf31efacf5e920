// Slabs of 16-bit elements, as the matrix instructions want them: lines of 128 bytes that run the
// way memory does, whose packs are permuted by the line's number so that eight lines use all the
// banks. An operand that runs across the depth is cut into squares.

#define LINE 64 // which is also TILE_DEPTH
#define A_PITCH LINE
#define B_PITCH LINE
#define A_SLAB (TILE_ROWS * LINE)
#define STAGE ((TILE_ROWS + TILE_COLS) * LINE)

FUNCTION int in_slab(bool along_depth, int pitch, unsigned outer, unsigned depth) {
    const unsigned line = along_depth ? outer : outer / LINE * LINE + depth;
    return line * pitch + ((along_depth ? depth : outer % LINE) ^ line % 8 * PACK);
}

// The permutation goes by the bits of an address, so the slabs start where it does.
#ifdef __OPENCL_VERSION__
#define SWIZZLED_ARRAY(name, length) LOCAL_ARRAY(element, name, length)
#else
#define SWIZZLED_ARRAY(name, length) extern __shared__ __align__(1024) element name[]
#endif
