// Computes C = alpha * A * B + beta * C, the BLAS's gemm or on one triangle gemmt, on the f64
// matrix instruction.
//
// A work-group computes one tile of C, and each of its warps PART_ROWS x PART_COLS of that.
//
// Defines: those of tensor_pipeline.h and epilogue.h.

KERNEL gemm_tensor(index_t first_group, Problem problem, scalar alpha, GLOBAL const element* a,
                   Strides a_strides, GLOBAL const element* b, Strides b_strides, scalar beta,
                   GLOBAL element* c, Strides c_strides) {
    DYNAMIC_LOCAL_ARRAY(scalar, stages, STAGES * STAGE);
    const Tile tile = locate_tile(problem, GROUP);
    if (is_masked_out(tile)) return;
    c = tile_corner(tile, c, c_strides);
    Reader a_reader =
        open_reader(a, a_strides, tile, tile.row, tile.rows, TILE_ROWS, A_ALONG_DEPTH);
    Reader b_reader =
        open_reader(b, b_strides, tile, tile.col, tile.cols, TILE_COLS, B_ALONG_DEPTH);

    double sums[1 + IS_COMPLEX][RESULT_ROWS][RESULT_COLS] = {{{0}}};
    add_product(sums, stages, a_reader, b_reader, tile.depth, problem.conjugates_b);

    scalar results[RESULT_ROWS][RESULT_COLS];
    UNROLL_ON_GPU
    for (int n = 0; n < RESULT_ROWS * RESULT_COLS; n++) {
        const int i = n % RESULT_ROWS, j = n / RESULT_ROWS;
        results[i][j] = from_parts((real)sums[REAL][i][j], (real)sums[IS_COMPLEX][i][j]);
    }
    write_results(problem, tile, alpha, results, beta, c, c_strides);
}
