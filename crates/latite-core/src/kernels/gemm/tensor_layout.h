// Each warp owns PART_ROWS x PART_COLS sums, as blocks of 16 x 8 that the matrix instruction
// spreads over its lanes.

#define WARP_SIZE 32
#define RESULT_ROWS (PART_ROWS / 8)
#define RESULT_COLS (PART_COLS / 4)
#define WARPS_DOWN (TILE_ROWS / PART_ROWS)
#define WARP_ROW (THREAD / WARP_SIZE % WARPS_DOWN * PART_ROWS)
#define WARP_COL (THREAD / WARP_SIZE / WARPS_DOWN * PART_COLS)
#define FIRST_ROW (WARP_ROW + THREAD % WARP_SIZE / 4)
#define FIRST_COL (WARP_COL + 2 * (THREAD % 4))

FUNCTION int row_step(int i) { return 8 * i; }
FUNCTION int col_step(int j) { return j / 2 * 8 + j % 2; }
