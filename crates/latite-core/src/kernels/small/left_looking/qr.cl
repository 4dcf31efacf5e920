// A = Q * R for a matrix that is not wide: LAPACK's geqrf, left-looking, with a work-group for each
// matrix.
//
// A panel is loaded, takes all earlier reflectors, is factored, and is stored. Reflectors go SIDE
// at a time, and their vectors V lie beside the panel P. One product gives V^H * [P V], from which
// a substitution finds the multiple of each vector that a column loses. So no T is formed or kept.
// While SIDE columns are factored, a warp holds its share of them whole in registers. So its sums
// need only shuffles, and a step has one barrier.
//
// Defines: those of panel.h, and THREAD_ROWS, the rows that a lane has of a column.

// The first column of V.
#define VECTORS WIDTH
// The warps that hold columns, and the most that each has. Warp w has the columns w, w + OWNERS...
#define OWNERS SMALLER(THREADS / WARP, SIDE)
#define OWNED ((SIDE + OWNERS - 1) / OWNERS)

typedef struct ALIGNED_TO(16) {
    union {
        scalar products[SIDE * PITCH];
        // One step's vector is still read while the next one's is written.
        scalar vectors[2][THREAD_ROWS * WARP];
    } scratch;
    scalar taus[SIDE];
    int failure;
} Workspace;

// Finds V^H * [P V] over the rows of a region. A warp takes 8 columns at a time.
FUNCTION void project(LOCAL const scalar* panel, Region region, LOCAL scalar* products) {
    KEEP_ROLLED
    for (int left = 8 * OWN_WARP; left < VECTORS + SIDE; left += 8 * WARPS) {
        if (left < VECTORS && (left < region.left || left >= region.right)) continue;
        // Two sums halve the wait for the instruction.
        Sums sums[2] = {{{{{0}}}}, {{{{0}}}}};
        KEEP_ROLLED
        for (int strip = region.top; strip < region.bottom; strip += SIDE) {
            UNROLL_ON_GPU
            for (int k = 0; k < SIDE / MMA_DEPTH; k++) {
                const int row = strip + k * MMA_DEPTH;
                scalar vectors[A_FRAGMENT], right[B_FRAGMENT];
                UNROLL_ON_GPU
                for (int i = 0; i < A_FRAGMENT; i++)
                    vectors[i] = IN(panel, row + A_ORIGIN.col + A_STEP(i).col,
                                    VECTORS + A_ORIGIN.row + A_STEP(i).row);
                load_right_fragment(right, &IN(panel, row, left));
                accumulate(&sums[k % 2], false, vectors, true, right, false);
            }
        }
        UNROLL_ON_GPU
        for (int n = 0; n < 4; n++)
            IN(products, LANE_G + n / 2 * 8, left + 2 * LANE_T + n % 2) =
                add(sum_at(&sums[0], n / 2, n % 2), sum_at(&sums[1], n / 2, n % 2));
    }
}

// Turns a column's products with the vectors into the multiples of them that it loses.
FUNCTION void weigh(int col, LOCAL Workspace* work) {
    LOCAL scalar* const products = work->scratch.products;
    scalar weights[SIDE];
    UNROLL_ON_GPU
    for (int k = 0; k < SIDE; k++) weights[k] = IN(products, k, col);
    UNROLL_ON_GPU
    for (int k = 0; k < SIDE; k++) {
        weights[k] = multiply(conjugate_if(true, work->taus[k]), weights[k]);
        UNROLL_ON_GPU
        for (int later = k + 1; later < SIDE; later++) {
            const scalar overlap = conjugate_if(true, IN(products, k, VECTORS + later));
            weights[later] = multiply_subtract(overlap, weights[k], weights[later]);
        }
    }
    UNROLL_ON_GPU
    for (int k = 0; k < SIDE; k++) IN(products, k, col) = negate(weights[k]);
}

// Multiplies a region of the panel by the adjoints of the reflectors beside it.
FUNCTION void reflect(LOCAL scalar* panel, Region region, LOCAL Workspace* work) {
    if (region.left < region.right) project(panel, region, work->scratch.products);
    LOCAL_BARRIER();
    if (THREAD >= region.left && THREAD < region.right) weigh(THREAD, work);
    LOCAL_BARRIER();
    update_from_local(panel, spaced(0, 1), region, VECTORS, SIDE, work->scratch.products);
    LOCAL_BARRIER();
}

// Which of the rows from the block's first a lane has.
FUNCTION int row_of(int i) { return i * WARP + THREAD % WARP; }

// Whether that row can be among the block's first SIDE, which have its diagonal.
FUNCTION bool may_be_in_head(int i) { return i * WARP < SIDE; }

FUNCTION real squares_under(const scalar* column, int step, real scale) {
    real sums[2] = {0, 0};
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        if (!may_be_in_head(i) || row_of(i) > step)
            sums[i % 2] += squared_modulus(times_real(column[i], scale));
    }
    return sum_among(WARP, sums[0] + sums[1]);
}

// Replaces a column by R's part and its reflector's tail, and publishes the whole vector.
FUNCTION void make_reflector(scalar* column, int step, LOCAL Workspace* work) {
    const scalar head = from_lane_among(WARP, step % WARP, column[WARP < SIDE ? step / WARP : 0]);
    real squares = squares_under(column, step, 1);
    const real scale = scale_for_squares(squares + squared_modulus(head));
    if (scale != 1) squares = squares_under(column, step, scale);
    const Reflector reflector = reflector_of(head, squares, scale);
    if (THREAD % WARP == 0) work->taus[step] = reflector.tau;
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const bool is_tail = !may_be_in_head(i) || row_of(i) > step, is_head = row_of(i) == step;
        const scalar entry =
            is_tail ? divided(column[i], reflector.divisor) : from_parts(is_head, 0);
        work->scratch.vectors[step % 2][row_of(i)] = entry;
        column[i] = is_tail ? entry : is_head ? reflector.beta : column[i];
    }
}

// Multiplies the warp's columns from `first` by the adjoint of a step's reflector. With
// `spares_first`, the first of them is finished.
FUNCTION void apply_reflector(scalar (*columns)[THREAD_ROWS], int first, bool spares_first,
                              int step, LOCAL const Workspace* work) {
    const scalar tau = conjugate_if(true, work->taus[step]);
    scalar v[THREAD_ROWS];
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) v[i] = work->scratch.vectors[step % 2][row_of(i)];
    UNROLL_ON_GPU
    for (int j = first; j < OWNED; j++) {
        scalar sums[2] = {ZERO, ZERO};
        UNROLL_ON_GPU
        for (int i = 0; i < THREAD_ROWS; i++)
            sums[i % 2] = multiply_add(conjugate_if(true, v[i]), columns[j][i], sums[i % 2]);
        const scalar sum = add(sums[0], sums[1]);
        const scalar weight =
            multiply(tau, from_parts(sum_among(WARP, real_part(sum)),
                                     IS_COMPLEX ? sum_among(WARP, imaginary_part(sum)) : 0));
        UNROLL_ON_GPU
        for (int i = 0; i < THREAD_ROWS; i++) {
            if (j > first || !spares_first)
                columns[j][i] = multiply_subtract(v[i], weight, columns[j][i]);
        }
    }
}

// Factors `steps` columns of a block whose diagonal starts in its corner, and leaves their vectors
// `beside` columns further on.
FUNCTION void factor_columns(LOCAL scalar* corner, int rows, int steps, int beside,
                             LOCAL Workspace* work) {
    const int owner = THREAD / WARP;
    scalar columns[OWNED][THREAD_ROWS];
    UNROLL_ON_GPU
    for (int n = 0; n < OWNED * THREAD_ROWS; n++) {
        const int j = n / THREAD_ROWS, i = n % THREAD_ROWS, col = j * OWNERS + owner;
        columns[j][i] = row_of(i) < rows && col < steps ? IN(corner, row_of(i), col) : ZERO;
    }
    UNROLL_ON_GPU
    for (int j = 0; j < OWNED; j++) {
        KEEP_ROLLED
        for (int step = j * OWNERS; step < min(steps, (j + 1) * OWNERS); step++) {
            const int turn = step - j * OWNERS;
            if (owner == turn) make_reflector(columns[j], step, work);
            LOCAL_BARRIER();
            if (owner < OWNERS && (owner > turn || j + 1 < OWNED))
                apply_reflector(columns, j, owner <= turn, step, work);
        }
    }
    UNROLL_ON_GPU
    for (int n = 0; n < OWNED * THREAD_ROWS; n++) {
        const int j = n / THREAD_ROWS, i = n % THREAD_ROWS, col = j * OWNERS + owner,
                  row = row_of(i);
        if (row >= rows || col >= steps) continue;
        IN(corner, row, col) = columns[j][i];
        IN(corner, row, beside + col) = row > col ? columns[j][i] : from_parts(row == col, 0);
    }
    LOCAL_BARRIER();
}

KERNEL factor_qr_left_looking(index_t first_group, Problem problem, GLOBAL scalar* from,
                              Strides from_strides, GLOBAL scalar* to, Strides to_strides,
                              GLOBAL scalar* taus, GLOBAL int* statuses) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, PANEL_ELEMENTS);
    LOCAL_ARRAY(Workspace, work, 1);
    const int rows = problem.rows;
    LOCAL scalar* const panel = (LOCAL scalar*)pinned_local(declared);
    const Matrix source = matrix_of(from, from_strides, GROUP, rows);
    const Matrix a = matrix_of(to, to_strides, GROUP, rows);
    taus += GROUP * problem.ipiv_or_tau_stride + problem.origin;
    if (THREAD == 0) work->failure = NO_FAILURE;
    for (int n = rows * PITCH + THREAD; n < in_whole_strips(rows) * PITCH; n += THREADS)
        panel[n] = ZERO;

    KEEP_ROLLED
    for (int first = 0; first < problem.cols; first += WIDTH) {
        const int width = min(WIDTH, problem.cols - first);
        const Part part = part_from(0, width, WHOLE_ROWS);
        load_block(panel, WIDTH, spaced(0, 1), corner_of(source, 0, first, rows), part);
        KEEP_ROLLED
        for (int top = 0; top < first; top += SIDE) {
            load_block(panel + VECTORS, SIDE, spaced(0, 1), corner_of(a, 0, top, rows),
                       part_from(top, SIDE, top + 1));
            if (THREAD < SIDE) work->taus[THREAD] = taus[top + THREAD];
            for (int n = THREAD; n < SIDE * SIDE; n += THREADS) {
                const int row = n / SIDE, col = n % SIDE;
                if (row <= col) IN(panel, top + row, VECTORS + col) = from_parts(row == col, 0);
            }
            await_loads();
            const Region all = {top, rows, 0, width};
            reflect(panel, all, work);
        }
        await_loads();
        KEEP_ROLLED
        for (int left = 0; left < width; left += SIDE) {
            const int top = first + left, steps = min(SIDE, width - left);
            factor_columns(&IN(panel, top, left), rows - top, steps, VECTORS - left, work);
            if (THREAD < steps) {
                taus[top + THREAD] = work->taus[THREAD];
                judge_pivot(&work->failure, top + THREAD, IN(panel, top + THREAD, left + THREAD));
            }
            const Region rest = {top, rows, left + SIDE, width};
            reflect(panel, rest, work);
        }
        store_panel(panel, spaced(0, 1), corner_of(a, 0, first, rows), part);
        FULL_BARRIER();
    }
    if (THREAD == 0) report_status(statuses + GROUP, problem.origin, work->failure);
}
