// Slabs that are laid out as they are in global memory, with lines padded to A_PITCH and B_PITCH so
// that no load of a fragment meets a bank conflict.

#define A_SLAB (A_PITCH * (A_ALONG_DEPTH ? TILE_ROWS : TILE_DEPTH))
#define B_SLAB (B_PITCH * (B_ALONG_DEPTH ? TILE_COLS : TILE_DEPTH))
#define STAGE (A_SLAB + B_SLAB)

FUNCTION int in_slab(bool along_depth, int pitch, int outer, int depth) {
    return along_depth ? outer * pitch + depth : depth * pitch + outer;
}
