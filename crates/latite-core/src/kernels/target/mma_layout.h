// Where the matrix instructions keep their sums.
//
// The MMA_LANES lanes of a warp share a block of 16 x 8 sums. Lane (g, t) = (lane / 4, lane % 4)
// holds those in rows g and g + 8 of columns 2t and 2t + 1.

#define MMA_LANES 32 // the host's `Features::simd_width`
#define LANE_G (THREAD % MMA_LANES / 4)
#define LANE_T (THREAD % 4)

// In a tile of TILE_ROWS rows, each warp owns PART_ROWS x PART_COLS sums, made of such blocks. A
// thread's sum (i, j) lies at (FIRST_ROW + row_step(i), FIRST_COL + col_step(j)).
#define RESULT_ROWS (PART_ROWS / 8)
#define RESULT_COLS (PART_COLS / 4)
#define WARPS_DOWN (TILE_ROWS / PART_ROWS)
#define WARP_ROW (THREAD / MMA_LANES % WARPS_DOWN * PART_ROWS)
#define WARP_COL (THREAD / MMA_LANES / WARPS_DOWN * PART_COLS)
#define FIRST_ROW (WARP_ROW + LANE_G)
#define FIRST_COL (WARP_COL + 2 * LANE_T)

FUNCTION int row_step(int i) { return 8 * i; }
FUNCTION int col_step(int j) { return j / 2 * 8 + j % 2; }
