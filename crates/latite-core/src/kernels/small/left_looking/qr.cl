// A = Q * R for a matrix that is not wide: LAPACK's geqrf, left-looking, with a work-group for each
// matrix.
//
// A panel is loaded, takes all earlier reflectors, is factored, and is stored. Reflectors go SIDE
// at a time, and their vectors V lie beside the panel P. One product gives V^H * [P V], from which
// a substitution finds the multiple of each vector that a column loses. So no T is formed or kept.
// While columns are factored, a thread holds its rows of them in registers.
//
// Defines: those of panel.h, and THREAD_ROWS, the rows of a thread.

// The first column of V.
#define VECTORS WIDTH
#define PARTS (THREADS / WARP)
#define OWN_PART (THREAD / WARP)

// The sums of one column's step, each in a part for each warp.
typedef struct ALIGNED_TO(16) {
    scalar products[PARTS][SIDE];
    scalar weights[SIDE];
    scalar head;
    real squares[2][PARTS] ALIGNED_TO(16);
} Reduction;

typedef struct ALIGNED_TO(16) {
    union {
        scalar products[SIDE * PITCH];
        Reduction reduction;
    } sums;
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
    LOCAL scalar* const products = work->sums.products;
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
    for (int k = 0; k < SIDE; k++) IN(products, k, col) = weights[k];
}

// Multiplies a region of the panel by the adjoints of the reflectors beside it.
FUNCTION void reflect(LOCAL scalar* panel, Region region, LOCAL Workspace* work) {
    if (region.left < region.right) project(panel, region, work->sums.products);
    LOCAL_BARRIER();
    if (THREAD >= region.left && THREAD < region.right) weigh(THREAD, work);
    LOCAL_BARRIER();
    const Multipliers vectors = {panel + VECTORS, spaced(0, 1), false};
    update_from_local(panel, spaced(0, 1), region, vectors, SIDE, work->sums.products, 1);
    LOCAL_BARRIER();
}

// Adds up SIDE values over a warp. At each exchange a lane gives away half of those that it has.
FUNCTION void sum_in_warp(scalar* values, LOCAL scalar* sums) {
    int length = SIDE;
    UNROLL
    for (int gap = 1; gap < WARP; gap *= 2) {
        const int given_away = length / 2;
        const bool keeps_second = THREAD & gap;
        length -= given_away;
        if (keeps_second) sums += given_away;
        UNROLL
        for (int i = 0; i < SIDE / 2; i++) {
            if (i >= length) continue;
            const scalar first = values[i], second = values[i + given_away];
            const scalar sent = keeps_second ? first : second;
            const scalar received =
                from_parts(SHUFFLE_XOR(real_part(sent), gap),
                           IS_COMPLEX ? SHUFFLE_XOR(imaginary_part(sent), gap) : 0);
            values[i] = add(keeps_second ? second : first, received);
        }
    }
    for (int i = 0; i < length && THREAD % WARP < SIDE; i++) sums[i] = values[i];
}

// A thread's rows of the columns in hand. They move left at each step, so that the loop stays
// rolled.
typedef scalar Rows[THREAD_ROWS][SIDE];

FUNCTION int row_of(int top, int i) { return top + i * THREADS + THREAD; }

FUNCTION real sum_of_parts(LOCAL const real* parts) {
    real sums[2] = {0, 0};
    UNROLL_ON_GPU
    for (int part = 0; part < PARTS; part++) sums[part % 2] += parts[part];
    return sums[0] + sums[1];
}

// The squares of the first column under the row `diagonal`, and the factor that they were given.
typedef struct {
    real sum;
    real scale;
} Tail;

FUNCTION Tail measure_tail(Rows own, int top, int diagonal, bool is_busy,
                           LOCAL Reduction* reduction) {
    if (row_of(top, 0) == diagonal) reduction->head = own[0][0];
    Tail tail = {0, 1};
    // A column whose squares are out of range is summed again, scaled.
    KEEP_ROLLED
    for (int attempt = 0, attempts = 1; attempt < attempts; attempt++) {
        real squares = 0;
        UNROLL_ON_GPU
        for (int i = 0; i < THREAD_ROWS; i++) {
            if (row_of(top, i) > diagonal)
                squares += squared_modulus(times_real(own[i][0], tail.scale));
        }
        if (is_busy) squares = sum_among(WARP, squares);
        if (THREAD % WARP == 0) reduction->squares[attempt][OWN_PART] = squares;
        LOCAL_BARRIER();
        tail.sum = sum_of_parts(reduction->squares[attempt]);
        if (attempt == 0)
            tail.scale = scale_for_squares(tail.sum + squared_modulus(reduction->head));
        attempts = tail.scale == 1 ? 1 : 2;
    }
    return tail;
}

// Stores the first column's vector, and leaves the warp's part of its products with the others.
FUNCTION void project_rows(Rows own, scalar* v, LOCAL scalar* column, int beside, int top, int rows,
                           int diagonal, Reflector reflector, LOCAL Reduction* reduction) {
    scalar products[SIDE];
    UNROLL_ON_GPU
    for (int j = 0; j < SIDE; j++) products[j] = ZERO;
    UNROLL_ON_GPU
    for (int i = 0; i < THREAD_ROWS; i++) {
        const int row = row_of(top, i);
        const bool is_below = row > diagonal && row < rows;
        v[i] = is_below ? divided(own[i][0], reflector.divisor) : from_parts(row == diagonal, 0);
        const scalar entry = row == diagonal ? reflector.beta : own[i][0];
        if (row < rows)
            IN(column, row, 0) = is_below ? v[i] : entry, IN(column, row, beside) = v[i];
        UNROLL_ON_GPU
        for (int j = 1; j < SIDE; j++)
            products[j] = multiply_add(conjugate_if(true, v[i]), own[i][j], products[j]);
    }
    sum_in_warp(products, reduction->products[OWN_PART]);
}

// Factors `steps` columns of the panel from `left`, whose diagonal starts in the row `top`, and
// leaves their vectors beside the panel.
FUNCTION void factor_columns(LOCAL scalar* panel, int top, int rows, int left, int steps,
                             LOCAL Workspace* work) {
    LOCAL Reduction* const reduction = &work->sums.reduction;
    Rows own;
    UNROLL_ON_GPU
    for (int n = 0; n < THREAD_ROWS * SIDE; n++) {
        const int row = row_of(top, n / SIDE);
        own[n / SIDE][n % SIDE] = row < rows ? IN(panel, row, left + n % SIDE) : ZERO;
    }
    const bool is_busy = top + OWN_PART * WARP < rows;
    for (int j = THREAD % WARP; j < SIDE && !is_busy; j += WARP)
        reduction->products[OWN_PART][j] = ZERO;
    KEEP_ROLLED
    for (int step = 0; step < steps; step++) {
        const Tail tail = measure_tail(own, top, top + step, is_busy, reduction);
        scalar v[THREAD_ROWS];
        if (is_busy) {
            const Reflector reflector = reflector_of(reduction->head, tail.sum, tail.scale);
            project_rows(own, v, panel + left + step, VECTORS - left, top, rows, top + step,
                         reflector, reduction);
            if (THREAD == 0) work->taus[step] = reflector.tau;
        }
        LOCAL_BARRIER();
        if (THREAD < SIDE) {
            scalar totals[2] = {ZERO, ZERO};
            UNROLL_ON_GPU
            for (int part = 0; part < PARTS; part++)
                totals[part % 2] = add(totals[part % 2], reduction->products[part][THREAD]);
            reduction->weights[THREAD] =
                multiply(conjugate_if(true, work->taus[step]), add(totals[0], totals[1]));
        }
        LOCAL_BARRIER();
        if (!is_busy) continue;
        UNROLL_ON_GPU
        for (int n = 0; n < THREAD_ROWS * (SIDE - 1); n++) {
            const int i = n % THREAD_ROWS, j = n / THREAD_ROWS + 1;
            own[i][j - 1] = multiply_subtract(v[i], reduction->weights[j], own[i][j]);
        }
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
            prefetch_block(a, top + SIDE, top + SIDE, SIDE, first);
            if (THREAD < SIDE) work->taus[THREAD] = taus[top + THREAD];
            for (int n = THREAD; n < SIDE * SIDE; n += THREADS) {
                const int row = n / SIDE, col = n % SIDE;
                if (row <= col) IN(panel, top + row, VECTORS + col) = from_parts(row == col, 0);
            }
            await_loads();
            const Region all = {top, rows, 0, width};
            reflect(panel, all, work);
        }
        prefetch_block(source, 0, first + WIDTH, WIDTH, problem.cols);
        await_loads();
        KEEP_ROLLED
        for (int left = 0; left < width; left += SIDE) {
            const int top = first + left, steps = min(SIDE, width - left);
            factor_columns(panel, top, rows, left, steps, work);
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
