// Reduces the first columns of a Hermitian matrix towards tridiagonal form: LAPACK's latrd, as
// resident.h lays it out.
//
// The stored matrix is only read, and its current value is A - V * W^H - W * V^H.
//
// For the product with A, the triangle under the diagonal is cut into bands of rows, and those into
// blocks of BLOCK_COLS columns. Each warp takes a run of blocks, and its lanes lie down them.
//
// Defines: those of resident.h; LANE_ROWS, the rows that a lane has of a block.

#define BLOCK_COLS 8
#define BAND (WARP * LANE_ROWS)

// The parts of local memory. `Geometry::local_elements` must count each.
typedef struct {
    LOCAL scalar* vectors;  // v and then w for each step, with zeros above and below them
    LOCAL scalar* row_sums; // a band's, from the warp w, start at (w + band) * BAND
    LOCAL scalar* col_sums; // for each of the work-group's blocks
    LOCAL scalar* dots;     // of each of `vectors` with the step's v
    LOCAL scalar* finished; // the diagonal element and beta of each step
    LOCAL scalar* parts;    // twice over, a sum for each warp and one more value
} Workspace;

FUNCTION Workspace workspace_of(LOCAL scalar* memory, Panel panel) {
    Workspace work;
    work.vectors = memory;
    work.row_sums = work.vectors + 2 * panel.steps * panel.pitch;
    work.dots = work.row_sums + WARPS * BAND + panel.pitch;
    work.finished = work.dots + 2 * panel.steps;
    work.parts = work.finished + 2 * panel.steps;
    work.col_sums = work.parts + 2 * (WARPS + 1);
    return work;
}

// Blocks are numbered along each band, and from the top band down.
FUNCTION int first_block_of(int band) { return band * (band + 1) / 2 * (BAND / BLOCK_COLS); }

// The blocks of a work-group or a warp.
typedef struct {
    int first;
    int end;
} Run;

// A lane's share of a block.
typedef struct {
    scalar elements[BLOCK_COLS][LANE_ROWS];
} Block;

// The first row and column of the block after this one.
FUNCTION Position after(Position corner) {
    const bool ends_band = corner.col + BLOCK_COLS == corner.row + BAND;
    const Position next = {corner.row + (ends_band ? BAND : 0),
                           ends_band ? 0 : corner.col + BLOCK_COLS};
    return next;
}

FUNCTION void fetch(Block* block, GLOBAL const scalar* a, index_t col_stride, int order,
                    Position corner) {
    const int top = corner.row + LANE;
    const bool is_whole = corner.col < corner.row && corner.row + BAND <= order;
    a += top + corner.col * col_stride;
    if (is_whole) {
        UNROLL_ON_GPU
        for (int j = 0; j < BLOCK_COLS; j++, a += col_stride) {
            UNROLL_ON_GPU
            for (int i = 0; i < LANE_ROWS; i++) block->elements[j][i] = a[i * WARP];
        }
        return;
    }
    UNROLL_ON_GPU
    for (int j = 0; j < BLOCK_COLS; j++, a += col_stride) {
        UNROLL_ON_GPU
        for (int i = 0; i < LANE_ROWS; i++) {
            const int row = top + i * WARP;
            block->elements[j][i] = row > corner.col + j && row < order ? a[i * WARP] : ZERO;
        }
    }
}

// Sums each of a block's columns over the warp. Each exchange halves the columns that a lane has.
FUNCTION void store_col_sums(scalar* sums, LOCAL scalar* to) {
#if WARP == 1
    for (int j = 0; j < BLOCK_COLS; j++) to[j] = sums[j];
#else
    UNROLL
    for (int gap = WARP / 2, kept = BLOCK_COLS / 2; gap > 0; gap /= 2, kept /= 2) {
        const bool is_upper = kept > 0 && (LANE & gap);
        UNROLL
        for (int j = 0; j < BLOCK_COLS / 2; j++) {
            if (j > 0 && j >= kept) continue;
            const scalar sent = is_upper ? sums[j] : sums[j + kept];
            const scalar received =
                from_parts(SHUFFLE_XOR(real_part(sent), gap),
                           IS_COMPLEX ? SHUFFLE_XOR(imaginary_part(sent), gap) : 0);
            sums[j] = add(is_upper ? sums[j + kept] : sums[j], received);
        }
    }
    if (LANE % (WARP / BLOCK_COLS) == 0) to[LANE / (WARP / BLOCK_COLS)] = sums[0];
#endif
}

// Multiplies v by the warp's blocks and by their adjoints. The first block has been fetched.
FUNCTION void multiply_run(Block* block, GLOBAL const scalar* a, index_t col_stride, int order,
                           Position corner, int blocks, LOCAL const scalar* v,
                           LOCAL scalar* row_sums, LOCAL scalar* col_sums) {
    scalar sums[LANE_ROWS];
    UNROLL_ON_GPU
    for (int i = 0; i < LANE_ROWS; i++) sums[i] = ZERO;
    KEEP_ROLLED
    for (; blocks > 0; blocks--, col_sums += BLOCK_COLS) {
        scalar mirrored[BLOCK_COLS];
        UNROLL_ON_GPU
        for (int j = 0; j < BLOCK_COLS; j++) {
            mirrored[j] = ZERO;
            UNROLL_ON_GPU
            for (int i = 0; i < LANE_ROWS; i++) {
                const scalar entry = block->elements[j][i];
                sums[i] = multiply_add(entry, v[corner.col + j], sums[i]);
                mirrored[j] = multiply_add(conjugate_if(true, entry),
                                           v[corner.row + i * WARP + LANE], mirrored[j]);
            }
        }
        const Position next = after(corner);
        if (blocks > 1) fetch(block, a, col_stride, order, next);
        store_col_sums(mirrored, col_sums);
        UNROLL_ON_GPU
        for (int i = 0; i < LANE_ROWS; i++) {
            if (blocks > 1 && next.col > 0) continue;
            row_sums[corner.row + i * WARP + LANE] = sums[i];
            sums[i] = ZERO;
        }
        corner = next;
    }
}

// The work-group's part of one row of the product.
FUNCTION scalar gather_row(int row, Run own, Panel panel, Workspace work) {
    const int band = row / BAND;
    const int first = max(first_block_of(band), own.first) - own.first;
    const int end = min(first_block_of(band + 1), own.end) - own.first;
    scalar sum = ZERO;
    KEEP_ROLLED
    for (int warp = first / panel.warp_blocks; warp * panel.warp_blocks < end && first < end;
         warp++)
        sum = add(sum, work.row_sums[warp * BAND + row]);
    KEEP_ROLLED
    for (int below = band;
         first_block_of(below) + row / BLOCK_COLS < own.end && below * BAND < panel.rows; below++) {
        const int place = (first_block_of(below) - own.first) * BLOCK_COLS + row;
        if (place >= 0) sum = add(sum, work.col_sums[place]);
    }
    return sum;
}

// Stores the reflectors in A, and [V W V] in `factors`. The work-groups take the vectors in turn.
FUNCTION void store_panel(GLOBAL scalar* a, index_t col_stride, GLOBAL scalar* factors, int rank,
                          Panel panel, Workspace work) {
    KEEP_ROLLED
    for (int step = rank; step < panel.steps; step += panel.groups) {
        FOR_ROWS (i, row) {
            if (row >= panel.rows) continue;
            const scalar v = work.vectors[2 * step * panel.pitch + row];
            if (row >= step)
                a[row + step * col_stride] = row > step + 1 ? v : work.finished[step + row];
            factors[step * panel.pitch + row] =
                factors[(2 * panel.steps + step) * panel.pitch + row] = v;
            factors[(panel.steps + step) * panel.pitch + row] =
                work.vectors[(2 * step + 1) * panel.pitch + row];
        }
    }
}

// For each matrix, `exchanged` has two rounds of a part of the product from each work-group.
KERNEL reduce_resident_hermitian(index_t first_group, Panel panel, GLOBAL scalar* a,
                                 Strides strides, GLOBAL scalar* taus, Strides tau_strides,
                                 GLOBAL scalar* factors, GLOBAL scalar* exchanged,
                                 GLOBAL int* arrivals) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, LOCAL_ELEMENTS);
    const Workspace work = workspace_of((LOCAL scalar*)pinned_local(declared), panel);
    const index_t matrix = GROUP / panel.groups;
    const int rank = (int)(GROUP - matrix * panel.groups), order = panel.rows, pitch = panel.pitch;
    a += matrix_start(strides, matrix);
    taus += matrix_start(tau_strides, matrix);
    exchanged += matrix * 2 * panel.groups * pitch;

    const int group_blocks = WARPS * panel.warp_blocks,
              start = rank * group_blocks + OWN_WARP * panel.warp_blocks;
    const Run own = {rank * group_blocks, min((rank + 1) * group_blocks, panel.blocks)};
    const int blocks = clipped(own.end - start, panel.warp_blocks);
    const int band = row_in_triangle(start / (BAND / BLOCK_COLS));
    const Position corner = {band * BAND, (start - first_block_of(band)) * BLOCK_COLS};

    // The thread's rows of the step's column, and of the stored diagonal.
    scalar column[THREAD_ROWS];
    real diagonal[THREAD_ROWS];
    FOR_ROWS (i, row) {
        column[i] = row < order ? a[row] : ZERO;
        diagonal[i] = row < order ? real_part(a[row + row * strides.col]) : 0;
    }

    KEEP_ROLLED
    for (int step = 0, head = 1; step < panel.steps; step++, head++) {
        LOCAL scalar *const v = work.vectors + 2 * step * pitch, *const w = v + pitch;
        Block block;
        if (blocks > 0) fetch(&block, a, strides.col, order, corner);
        FOR_ROWS (i, row) {
            if (row == step) work.finished[2 * step] = from_parts(real_part(column[i]), 0);
        }
        const Reflector reflector = make_reflector(column, head, v, pitch, work.parts);
        if (THREAD == 0) work.finished[2 * step + 1] = reflector.beta;
        if (THREAD == 0 && rank == 0) taus[at(tau_strides, step, 0)] = reflector.tau;
        FOR_ROWS (i, row)
            column[i] = row >= head && row < order ? a[row + head * strides.col] : ZERO;
        LOCAL_BARRIER();

        multiply_run(&block, a, strides.col, order, corner, blocks, v,
                     work.row_sums + OWN_WARP * BAND,
                     work.col_sums + (start - own.first) * BLOCK_COLS);
        find_dots(work.vectors, pitch, 2 * step, work.dots);
        LOCAL_BARRIER();

        scalar product[THREAD_ROWS];
        FOR_ROWS (i, row) product[i] = row < order ? gather_row(row, own, panel, work) : ZERO;
        const Exchange exchange = {exchanged, arrivals + matrix, pitch, panel.groups, rank, step};
        send_parts(product, order, exchange);
        // The earlier steps' terms need nothing from the others, and so fill the wait.
        UNROLL_ON_GPU_BY(4)
        for (int n = 0; n < 2 * step; n++) {
            const scalar dot = work.dots[n ^ 1],
                         at_head = conjugate_if(true, work.vectors[(n ^ 1) * pitch + head]);
            FOR_ROWS (i, row) {
                const scalar entry = row < order ? work.vectors[n * pitch + row] : ZERO;
                product[i] = multiply_subtract(entry, dot, product[i]);
                column[i] = multiply_subtract(entry, at_head, column[i]);
            }
        }
        add_parts(product, order, exchange);

        // w = tau * A * v - (|tau|^2 * v^H * A * v / 2) * v
        LOCAL scalar* const parts = work.parts + WARPS + 1;
        real quadratic = 0;
        FOR_ROWS (i, row) {
            if (row < head || row >= order) continue;
            product[i] = add(product[i], times_real(v[row], diagonal[i]));
            quadratic += real_part(multiply(conjugate_if(true, v[row]), product[i]));
            if (row == head) parts[WARPS] = product[i];
        }
        const real correction =
            -squared_modulus(reflector.tau) * sum_in_group(quadratic, parts) / 2;
        const scalar at_head = multiply_add(reflector.tau, parts[WARPS], from_parts(correction, 0));
        FOR_ROWS (i, row) {
            if (row >= pitch) continue;
            const scalar entry = row < head ? ZERO
                                            : multiply_add(reflector.tau, product[i],
                                                           times_real(v[row], correction));
            w[row] = entry;
            column[i] = multiply_subtract(v[row], conjugate_if(true, at_head),
                                          add(column[i], negate(entry)));
        }
    }
    FULL_BARRIER();
    store_panel(a, strides.col, factors + matrix * 3 * panel.steps * pitch, rank, panel, work);
}
