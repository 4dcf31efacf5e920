// Reduces the first columns and rows of a matrix towards bidiagonal form: LAPACK's labrd, as
// resident.h lays it out. The matrix has more columns than the panel.
//
// Its current value is A - L * R^H, and a step appends (v, x) to L and (y, u) to R. A warp holds
// whole columns of A. A column's product with v gives its element of y and of u's tail, and so the
// same registers serve the product with that tail: a step reads A once, where LAPACK reads it
// twice. R is in global memory, and each of its rows belongs to the warp that has that column.
//
// Defines: those of resident.h; LANE_ROWS and AT_ONCE, the rows and the columns that a lane holds.

// The distance between the rows of R, which lie across the lanes.
#define SLOTS 32
#define FOR_SLOTS(n, slot)                                                                         \
    UNROLL_ON_GPU                                                                                  \
    for (int n = 0, slot = LANE; n < SLOTS / WARP; n++, slot += WARP)
#define FOR_LANE_ROWS(i, row)                                                                      \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0, row = LANE; i < LANE_ROWS; i++, row += WARP)

// The sums of a pass start with A * tail. After its last row come R^H * tail and then these.
enum { SQUARES = SLOTS, HEAD, EXTRAS };

// The parts of local memory. `Geometry::local_elements` must count each.
typedef struct {
    LOCAL scalar* vectors; // L, with zeros above and below each vector
    LOCAL scalar* dots;    // L^H * v, and later the sums of the pass that follow A * tail
    LOCAL scalar* at_head; // R's row at the head of u
    LOCAL scalar* betas;
    LOCAL scalar* parts; // a sum for each warp, and one more value
    LOCAL scalar* sums;  // each warp's part of the sums of a pass
} Workspace;

FUNCTION Workspace workspace_of(LOCAL scalar* memory, Panel panel) {
    Workspace work;
    work.vectors = memory;
    work.dots = work.vectors + 2 * panel.steps * panel.pitch;
    work.at_head = work.dots + EXTRAS;
    work.betas = work.at_head + SLOTS;
    work.parts = work.betas + panel.steps;
    work.sums = work.parts + WARPS + 1;
    return work;
}

// A warp's columns of one matrix are `first`, `first + gap` and so on.
typedef struct {
    GLOBAL scalar* a;
    index_t col_stride;
    GLOBAL scalar* r;
    int first;
    int gap;
} Columns;

// Scales the element of u in one column, stores it in R and in A, and returns it.
FUNCTION scalar finish_element(Columns own, int step, int col, scalar of_tail, scalar reciprocal) {
    const scalar element = multiply(of_tail, reciprocal);
    own.r[col * SLOTS + 2 * step + 1] = element;
    own.a[step + col * own.col_stride] = conjugate_if(true, element);
    return element;
}

// Passes over the warp's columns after `step`, and leaves its part of the sums in local memory. The
// previous step's tail is yet to be multiplied by `reciprocal`.
FUNCTION void pass_over(Columns own, int step, scalar tau, scalar reciprocal, Panel panel,
                        Workspace work) {
    LOCAL const scalar* const v = work.vectors + 2 * step * panel.pitch;
    scalar product[LANE_ROWS], dots[SLOTS / WARP], at_head = ZERO;
    real squares = 0;
    FOR_LANE_ROWS (i, row) product[i] = ZERO;
    FOR_SLOTS (n, slot) dots[n] = ZERO;

    KEEP_ROLLED
    for (int first = own.first; first < panel.cols; first += AT_ONCE * own.gap) {
        scalar columns[AT_ONCE][LANE_ROWS], r_rows[AT_ONCE][SLOTS / WARP];
        UNROLL_ON_GPU
        for (int j = 0, col = first; j < AT_ONCE; j++, col += own.gap) {
            const int rows = col > step && col < panel.cols ? panel.rows : 0;
            GLOBAL const scalar* const stored = own.a + col * own.col_stride + LANE;
            FOR_LANE_ROWS (i, row) columns[j][i] = row < rows ? stored[i * WARP] : ZERO;
            FOR_SLOTS (n, slot)
                r_rows[j][n] = rows && slot < 2 * step ? own.r[col * SLOTS + slot] : ZERO;
        }
        UNROLL_ON_GPU
        for (int j = 0, col = first; j < AT_ONCE; j++, col += own.gap) {
            const bool exists = col > step && col < panel.cols;
            // These become the current column's product with v, and its element in the step's row,
            // both conjugated.
            scalar with_v = ZERO, in_row = ZERO;
            FOR_LANE_ROWS (i, row) {
                const scalar entry = conjugate_if(true, columns[j][i]);
                with_v = multiply_add(entry, row < panel.pitch ? v[row] : ZERO, with_v);
                if (i * WARP < SLOTS / 2 && row == step) in_row = entry;
            }
            FOR_SLOTS (n, slot) {
                if (slot >= 2 * step || !exists) continue;
                if (slot == 2 * step - 1)
                    r_rows[j][n] = finish_element(own, step - 1, col, r_rows[j][n], reciprocal);
                with_v = multiply_subtract(r_rows[j][n], work.dots[slot], with_v);
                in_row = multiply_subtract(
                    r_rows[j][n], conjugate_if(true, work.vectors[slot * panel.pitch + step]),
                    in_row);
            }
            const scalar y = multiply(tau, sum_in_warp(with_v));
            const scalar entry = add(sum_in_warp(in_row), negate(y));
            const bool is_head = col == step + 1;
            const scalar of_tail = is_head ? ZERO : entry;
            if (is_head) at_head = entry;
            squares += squared_modulus(of_tail);
            FOR_LANE_ROWS (i, row) product[i] = multiply_add(columns[j][i], of_tail, product[i]);
            FOR_SLOTS (n, slot) {
                dots[n] = multiply_add(conjugate_if(true, slot == 2 * step ? y : r_rows[j][n]),
                                       of_tail, dots[n]);
                if (exists && slot / 2 == step)
                    own.r[col * SLOTS + slot] = slot % 2 == 0 ? y : is_head ? ONE : entry;
            }
        }
    }

    LOCAL scalar* const sums = work.sums + OWN_WARP * (panel.pitch + EXTRAS);
    FOR_LANE_ROWS (i, row) {
        if (row < panel.rows) sums[row] = product[i];
    }
    FOR_SLOTS (n, slot) sums[panel.rows + slot] = dots[n];
    if (LANE == 0)
        sums[panel.rows + SQUARES] = from_parts(squares, 0), sums[panel.rows + HEAD] = at_head;
}

// Stores the vectors v in A, and L. The work-groups take them in turn.
FUNCTION void store_panel(Columns own, GLOBAL scalar* l, int rank, Panel panel, Workspace work) {
    KEEP_ROLLED
    for (int n = rank; n < 2 * panel.steps; n += panel.groups) {
        FOR_ROWS (i, row) {
            if (row >= panel.rows) continue;
            const scalar entry = l[n * panel.pitch + row] = work.vectors[n * panel.pitch + row];
            if (n % 2 == 0 && row >= n / 2)
                own.a[row + n / 2 * own.col_stride] = row > n / 2 ? entry : work.betas[n / 2];
        }
    }
}

// For each matrix, `factors` has L by columns and then R by rows.
KERNEL reduce_resident_bidiagonal(index_t first_group, Panel panel, GLOBAL scalar* a,
                                  Strides strides, GLOBAL scalar* taus, Strides tau_strides,
                                  GLOBAL scalar* factors, GLOBAL scalar* exchanged,
                                  GLOBAL int* arrivals) {
    DYNAMIC_LOCAL_ARRAY(scalar, declared, LOCAL_ELEMENTS);
    const Workspace work = workspace_of((LOCAL scalar*)pinned_local(declared), panel);
    const index_t matrix = GROUP / panel.groups;
    const int rank = (int)(GROUP - matrix * panel.groups), rows = panel.rows, pitch = panel.pitch;
    a += matrix_start(strides, matrix);
    taus += matrix_start(tau_strides, matrix);
    factors += matrix * (2 * panel.steps * pitch + panel.cols * SLOTS);
    exchanged += matrix * 2 * panel.groups * (pitch + EXTRAS);
    const Columns own = {a, strides.col, factors + 2 * panel.steps * pitch, rank * WARPS + OWN_WARP,
                         panel.groups * WARPS};

    scalar column[THREAD_ROWS], reciprocal = ZERO;
    FOR_ROWS (i, row) column[i] = row < rows ? a[row] : ZERO;
    KEEP_ROLLED
    for (int step = 0, head = 1; step < panel.steps; step++, head++) {
        LOCAL scalar *const v = work.vectors + 2 * step * pitch, *const x = v + pitch;
        const Reflector left = make_reflector(column, step, v, pitch, work.parts);
        if (THREAD == 0) work.betas[step] = left.beta;
        FOR_ROWS (i, row)
            column[i] = row >= head && row < rows ? a[row + head * strides.col] : ZERO;
        LOCAL_BARRIER();
        find_dots(work.vectors, pitch, 2 * step, work.dots);
        LOCAL_BARRIER();
        pass_over(own, step, left.tau, reciprocal, panel, work);
        FULL_BARRIER();

        scalar product[THREAD_ROWS];
        FOR_ROWS (i, row) {
            product[i] = ZERO;
            UNROLL_ON_GPU
            for (int warp = 0; warp < WARPS; warp++)
                product[i] =
                    add(product[i],
                        row < rows + EXTRAS ? work.sums[warp * (pitch + EXTRAS) + row] : ZERO);
        }
        const Exchange exchange = {exchanged, arrivals + matrix, pitch + EXTRAS, panel.groups, rank,
                                   step};
        send_parts(product, rows + EXTRAS, exchange);
        add_parts(product, rows + EXTRAS, exchange);
        FOR_ROWS (i, row) {
            if (row <= 2 * step) work.at_head[row] = conjugate_if(true, own.r[head * SLOTS + row]);
            if (row >= rows && row < rows + EXTRAS) work.dots[row - rows] = product[i];
        }
        LOCAL_BARRIER();

        const Reflector right =
            normalised_reflector_of(work.dots[HEAD], real_part(work.dots[SQUARES]));
        reciprocal = right.divisor.reciprocal;
        if (THREAD == 0 && rank == 0) {
            taus[at(tau_strides, step, ROWS)] = left.tau;
            taus[at(tau_strides, step, COLS)] = conjugate_if(true, right.tau);
            a[step + head * strides.col] = right.beta;
        }
        UNROLL_ON_GPU_BY(4)
        for (int n = 0; n <= 2 * step; n++) {
            FOR_ROWS (i, row) {
                const scalar entry = row < rows ? work.vectors[n * pitch + row] : ZERO;
                product[i] = multiply_subtract(entry, work.dots[n], product[i]);
                column[i] = multiply_subtract(entry, work.at_head[n], column[i]);
            }
        }
        // x = tau * A * u, where u is the head's unit vector plus a multiple of the tail.
        FOR_ROWS (i, row) {
            const bool is_live = row >= head && row < rows;
            const scalar entry =
                is_live ? multiply(right.tau, multiply_add(reciprocal, product[i], column[i]))
                        : ZERO;
            if (row < pitch) x[row] = entry;
            column[i] = add(column[i], negate(entry));
        }
    }
    FULL_BARRIER();
    store_panel(own, factors, rank, panel, work);
    const int last = panel.steps - 1;
    KEEP_ROLLED
    for (int col = own.first + LANE * own.gap; col < panel.cols; col += WARP * own.gap) {
        if (col > panel.steps)
            finish_element(own, last, col, own.r[col * SLOTS + 2 * last + 1], reciprocal);
    }
}
