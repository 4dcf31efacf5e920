// Each warp owns PART_ROWS x PART_COLS sums, as blocks of 16 x 8 that the matrix instruction
// spreads over its lanes.

#define RESULT_ROWS (PART_ROWS / 8)
#define RESULT_COLS (PART_COLS / 4)
#define WARPS_DOWN (TILE_ROWS / PART_ROWS)
#define WARP_ROW (THREAD / WARP_SIZE % WARPS_DOWN * PART_ROWS)
#define WARP_COL (THREAD / WARP_SIZE / WARPS_DOWN * PART_COLS)

FUNCTION int result_row(int i) { return WARP_ROW + 8 * i + LANE_G; }
FUNCTION int result_col(int j) { return WARP_COL + j / 2 * 8 + 2 * LANE_T + j % 2; }
