// Factors a panel of at most CAPACITY columns by Householder reflectors, as LAPACK's geqr2 does. It
// also forms the W of Q^H = I - V * W * V^H, which is the adjoint of larft's T.
//
// The work-groups that share a matrix hold the panel in their registers. Below the square at the
// top, the panel is cut into row blocks of ROWS_PER_THREAD rows. A row block has CAPACITY threads,
// one for each column. Each work-group also holds its own copy of the top square, whose rows are
// dealt cyclically to its row blocks. Such a row goes to local memory at its step.
//
// A step sums the products of its column with all the columns, which takes one all-gather. The
// product with itself gives the reflector, those with later columns give their updates, and those
// with earlier columns give a row of W. A reflector's vector is scaled only as it is stored.
//
// Each column is first scaled by a power of two that takes it near 1, so no product overflows. If
// little is left of a column at its step, it is scaled again and the step is repeated.
//
// Defines: CAPACITY, ROWS_PER_THREAD, and those of target/all_gather.h.

#define ROW_BLOCKS (GROUP_THREADS / CAPACITY)
#define ROW_BLOCK (OWN_THREAD / CAPACITY)
#define OWN_COL (OWN_THREAD % CAPACITY)
#define ROW_BLOCK_BARRIER() BARRIER_AMONG(CAPACITY)
// The rows that are transposed at a time.
#define STAGED_ROWS 8
#define CHAINS 4
#define FOR_ROWS(i)                                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0; i < ROWS_PER_THREAD; i++)
// A thread's column has its rows of the row block, and after them its rows of the top square.
#define TOP_ROWS ((CAPACITY + ROW_BLOCKS - 1) / ROW_BLOCKS)
#define COLUMN_LENGTH (ROWS_PER_THREAD + TOP_ROWS)
#define FOR_COLUMN(i)                                                                              \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0; i < COLUMN_LENGTH; i++)
#define TOP_ROW(i) (((i)-ROWS_PER_THREAD) * ROW_BLOCKS + ROW_BLOCK)

// A work-group's local memory. `Qr::workspace_bytes` must count all of it.
typedef struct {
    Message partial[ROW_BLOCKS];
    Message total;
    Message updates; // the multiple of the step's column that each column loses
    scalar columns[ROW_BLOCKS][(COLUMN_LENGTH + 3) / 4 * 4];
    scalar top[CAPACITY][CAPACITY + 1];
    scalar weights[CAPACITY][CAPACITY];
    scalar overlaps[2][CAPACITY]; // of a vector with the earlier ones
    scalar taus[CAPACITY];
    scalar to_vector[CAPACITY];
    real to_original[CAPACITY];
    int must_repeat;
    scalar staging[ROW_BLOCKS][CAPACITY][STAGED_ROWS + 1];
} Workspace;

typedef struct {
    Inbox inbox;
    Workspace workspaces[EMULATED_GROUPS];
} LocalMemory;

// Where in its row block a thread's n-th element lies while the panel is loaded or stored. In this
// layout the accesses to global memory coalesce. Its differences are the same for all threads.
FUNCTION Position coalesced_position(int n, Strides strides) {
    const Position own = nth_position(OWN_COL, STAGED_ROWS, CAPACITY, strides);
    const Position step = nth_position(CAPACITY, STAGED_ROWS, CAPACITY, strides);
    const Position position = {own.row + n * step.row, own.col + n * step.col};
    return position;
}

// Loads or stores the thread's elements of a row block, of which `rows` x `cols` exist. They lie as
// `order` has them coalesce. Stepping pointers compiles much sooner than an address for each.
FUNCTION void move_rows(scalar* values, bool inwards, GLOBAL scalar* block, Strides strides,
                        Strides order, int rows, int cols) {
    UNROLL_ON_GPU
    for (int n = 0; n < STAGED_ROWS; n++) {
        const Position position = coalesced_position(n, order);
        const int rows_left = position.col < cols ? rows - position.row : 0;
        GLOBAL scalar* entry = block + at(strides, position.row, position.col);
        UNROLL_ON_GPU
        for (int row = 0; row < ROWS_PER_THREAD; row += STAGED_ROWS) {
            PIN(entry);
            if (inwards) values[row + n] = row < rows_left ? *entry : ZERO;
            if (!inwards && row < rows_left) *entry = values[row + n];
            entry += STAGED_ROWS * strides.row;
        }
    }
}

// Changes a thread's values from the layout that coalesces to a column of its own, or back.
FUNCTION void transpose(scalar* values, bool to_columns, Strides strides, LOCAL Workspace* work) {
    UNROLL_ON_GPU
    for (int first = 0; first < ROWS_PER_THREAD; first += STAGED_ROWS) {
        UNROLL_ON_GPU
        for (int n = 0; n < STAGED_ROWS; n++) {
            const Position moved = coalesced_position(n, strides);
            work->staging[ROW_BLOCK][to_columns ? moved.col : OWN_COL][to_columns ? moved.row : n] =
                values[first + n];
        }
        ROW_BLOCK_BARRIER();
        UNROLL_ON_GPU
        for (int n = 0; n < STAGED_ROWS; n++) {
            const Position moved = coalesced_position(n, strides);
            values[first + n] = work->staging[ROW_BLOCK][to_columns ? OWN_COL : moved.col]
                                             [to_columns ? n : moved.row];
        }
        ROW_BLOCK_BARRIER();
    }
}

// Returns the sum or the maximum of the messages' entries for this thread's column.
FUNCTION scalar combine(LOCAL const Message* messages, int count, bool takes_largest) {
    scalar chains[CHAINS] = {ZERO, ZERO, ZERO, ZERO};
    UNROLL_BY(2)
    for (int first = 0; first < count; first += CHAINS) {
        UNROLL
        for (int n = 0; n < CHAINS; n++) {
            const scalar next = first + n < count ? messages[first + n].of[OWN_COL] : ZERO;
            chains[n] = takes_largest ? from_parts(fmax(real_part(chains[n]), real_part(next)), 0)
                                      : add(chains[n], next);
        }
    }
    // A sum of largest numbers could overflow.
    const real largest = fmax(fmax(real_part(chains[0]), real_part(chains[1])),
                              fmax(real_part(chains[2]), real_part(chains[3])));
    return takes_largest ? from_parts(largest, 0)
                         : add(add(chains[0], chains[1]), add(chains[2], chains[3]));
}

// Sums, or takes the maximum, over all threads that have this column in any work-group. Only row
// block 0 of each work-group gets the result.
FUNCTION scalar reduce_column(scalar own, bool takes_largest, Communicator* comm,
                              LOCAL Workspace* work) {
    work->partial[ROW_BLOCK].of[OWN_COL] = own;
    LOCAL_BARRIER();
    if (ROW_BLOCK == 0) own = combine(work->partial, ROW_BLOCKS, takes_largest);
#if !IS_ALONE
    if (ROW_BLOCK == 0) work->total.of[OWN_COL] = own;
    LOCAL_BARRIER();
    LOCAL const Message* const all = all_gather(comm, &work->total);
    if (ROW_BLOCK == 0) own = combine(all, comm->size, takes_largest);
#endif
    return own;
}

FUNCTION real larger_part(scalar z) { return fmax(fabs(real_part(z)), fabs(imaginary_part(z))); }

// Scales each column by the power of two that takes its largest element near 1.
FUNCTION void normalise(scalar* values, Communicator* comm, LOCAL Workspace* work) {
    real largest = 0;
    FOR_COLUMN (i) largest = fmax(largest, larger_part(values[i]));
    largest = real_part(reduce_column(from_parts(largest, 0), true, comm, work));
    const int limit = BY_PRECISION(100, 1000);
    if (ROW_BLOCK == 0)
        work->to_original[OWN_COL] = ldexp((real)1, max(-limit, min(ilogb(largest), limit)));
    LOCAL_BARRIER();
    const real factor = reciprocal_of_moderate(work->to_original[OWN_COL]);
    FOR_COLUMN (i) values[i] = times_real(values[i], factor);
}

// Row block 0 runs this at each step, to find the reflector and each column's update. `product` is
// that of the step's column with the thread's. `scale` is the factor by which the step's column has
// been scaled for a repeat, or 1.
FUNCTION void find_updates(int step, scalar product, real squares, real scale,
                           LOCAL Workspace* work) {
    const scalar head = work->top[step][step], own_head = work->top[step][OWN_COL];
    const bool must_repeat = scale == 1 && scale_for_squares(squares + squared_modulus(head)) > 1;
    if (OWN_COL == 0) work->must_repeat = must_repeat;
    if (must_repeat) return;
    const Reflector reflector = reflector_of(head, squares, scale);
    const scalar to_vector = reflector.divisor.reciprocal;
    const scalar with_vector = multiply_add(conjugate_if(true, to_vector), product, own_head);
    const scalar loss = multiply(conjugate_if(true, reflector.tau), with_vector);
    work->updates.of[OWN_COL] = OWN_COL > step ? multiply(to_vector, loss) : ZERO;
    if (OWN_COL > step) work->top[step][OWN_COL] = add(own_head, negate(loss));
    if (OWN_COL < step)
        work->overlaps[step % 2][OWN_COL] = multiply(work->to_vector[OWN_COL], with_vector);
    if (OWN_COL == step) {
        // The head is still being read, so the spare column takes beta.
        work->top[step][CAPACITY] = reflector.beta;
        work->taus[step] = reflector.tau;
        work->to_vector[step] = to_vector;
    }
}

// Row i of W is conj(tau) * (e_i - the overlaps of vector i times the earlier rows).
FUNCTION void find_weights(int row, LOCAL Workspace* work) {
    scalar sum = from_parts(OWN_COL == row, 0);
    UNROLL_BY(8)
    for (int k = 0; k < row; k++)
        sum = multiply_subtract(work->overlaps[row % 2][k], work->weights[k][OWN_COL], sum);
    work->weights[row][OWN_COL] = multiply(conjugate_if(true, work->taus[row]), sum);
}

FUNCTION scalar beta_of(int col, LOCAL const Workspace* work) {
    return times_real(work->top[col][CAPACITY], work->to_original[col]);
}

// The panel starts at row and column `origin` of the whole matrix. `vectors` gets V with its ones
// and zeros, and `weights` gets W. Both are dense.
KERNEL factor_qr_in_registers(index_t first_group, int height, int cols, int groups,
                              GLOBAL scalar* a, Strides strides, int origin, GLOBAL scalar* taus,
                              index_t tau_stride, GLOBAL int* statuses, GLOBAL index_t* mailbox,
                              GLOBAL scalar* vectors, GLOBAL scalar* weights) {
    DYNAMIC_LOCAL_ARRAY(LocalMemory, memory, 1);
    LOCAL Workspace* const work = memory->workspaces + EMULATED_RANK;
    Communicator comm = join_groups(GROUP, groups, &memory->inbox, mailbox);
    a += matrix_start(strides, comm.matrix);
    vectors += comm.matrix * height * cols;
    const int first_row = cols + (comm.rank * ROW_BLOCKS + ROW_BLOCK) * ROWS_PER_THREAD;
    const bool has_top = comm.rank == 0, forms_weights = has_top && ROW_BLOCK == ROW_BLOCKS - 1;

    scalar values[COLUMN_LENGTH];
    GLOBAL scalar* const block = a + first_row * strides.row;
    move_rows(values, true, block, strides, strides, height - first_row, cols);
    UNROLL_ON_GPU
    for (int n = OWN_THREAD; n < CAPACITY * CAPACITY; n += GROUP_THREADS) {
        const Position position = nth_position(n, CAPACITY, CAPACITY, strides);
        const bool exists = position.row < cols && position.col < cols;
        work->top[position.row][position.col] =
            exists ? a[at(strides, position.row, position.col)] : ZERO;
    }
    transpose(values, true, strides, work);
    LOCAL_BARRIER();
    FOR_COLUMN (i) {
        if (i >= ROWS_PER_THREAD)
            values[i] = TOP_ROW(i) < CAPACITY ? work->top[TOP_ROW(i)][OWN_COL] : ZERO;
    }
    await_groups();
    normalise(values, &comm, work);

    real scale = 1;
    KEEP_ROLLED
    for (int step = 0; step < cols;) {
        FOR_COLUMN (i) {
            if (OWN_COL == step)
                work->columns[ROW_BLOCK][i] =
                    i < ROWS_PER_THREAD || TOP_ROW(i) > step ? values[i] : ZERO;
        }
        FOR_COLUMN (i) {
            if (i >= ROWS_PER_THREAD && TOP_ROW(i) == step && scale == 1)
                work->top[step][OWN_COL] = values[i];
        }
        ROW_BLOCK_BARRIER();
        scalar column[COLUMN_LENGTH], chains[CHAINS] = {ZERO, ZERO, ZERO, ZERO};
        FOR_COLUMN (i) {
            column[i] = work->columns[ROW_BLOCK][i];
            if (i < ROWS_PER_THREAD || has_top)
                chains[i % CHAINS] =
                    multiply_add(conjugate_if(true, column[i]), values[i], chains[i % CHAINS]);
        }
        const scalar own = add(add(chains[0], chains[1]), add(chains[2], chains[3]));
        const scalar product = reduce_column(own, false, &comm, work);
        if (ROW_BLOCK == 0 && OWN_COL == step) work->updates.of[step] = product;
        ROW_BLOCK_BARRIER();
        const real squares = ROW_BLOCK == 0 ? real_part(work->updates.of[step]) : 0;
        ROW_BLOCK_BARRIER();
        if (ROW_BLOCK == 0) find_updates(step, product, squares, scale, work);
        if (forms_weights && step > 0) find_weights(step - 1, work);
        LOCAL_BARRIER();

        if (work->must_repeat) {
            scale = scale_for_squares(0);
            FOR_COLUMN (i) values[i] = times_real(values[i], OWN_COL == step ? scale : 1);
        } else {
            const scalar update = work->updates.of[OWN_COL];
            FOR_COLUMN (i) values[i] = multiply_subtract(column[i], update, values[i]);
            scale = 1;
            step++;
        }
        ROW_BLOCK_BARRIER();
    }

    if (forms_weights) {
        find_weights(cols - 1, work);
        UNROLL_BY(2)
        for (int row = 0; row < cols && OWN_COL < cols; row++)
            weights[(comm.matrix * cols + OWN_COL) * cols + row] = work->weights[row][OWN_COL];
    }
    const scalar to_vector = OWN_COL < cols ? work->to_vector[OWN_COL] : ZERO;
    FOR_ROWS (i) values[i] = multiply(values[i], to_vector);
    transpose(values, false, strides, work);
    KEEP_ROLLED
    for (int is_copy = 0; is_copy < 2; is_copy++) {
        Strides own = strides;
        if (is_copy) own.row = 1, own.col = height;
        move_rows(values, false, is_copy ? vectors + first_row : block, own, strides,
                  height - first_row, cols);
    }
    if (!has_top) return;
    KEEP_ROLLED
    for (int n = OWN_THREAD; n < CAPACITY * CAPACITY; n += GROUP_THREADS) {
        const Position position = nth_position(n, CAPACITY, CAPACITY, strides);
        if (position.row >= cols || position.col >= cols) continue;
        const scalar unscaled = work->top[position.row][position.col];
        const scalar of_v = multiply(unscaled, work->to_vector[position.col]);
        const scalar of_r = position.row == position.col
                                ? beta_of(position.col, work)
                                : times_real(unscaled, work->to_original[position.col]);
        a[at(strides, position.row, position.col)] = position.row > position.col ? of_v : of_r;
        vectors[(index_t)position.col * height + position.row] =
            position.row > position.col ? of_v : from_parts(position.row == position.col, 0);
    }
    if (OWN_THREAD < cols)
        taus[comm.matrix * tau_stride + origin + OWN_THREAD] = work->taus[OWN_THREAD];
    if (OWN_THREAD > 0) return;
    int failure = cols;
    UNROLL_BY(2)
    for (int col = cols - 1; col >= 0; col--)
        if (is_zero(beta_of(col, work)) || !is_finite(beta_of(col, work))) failure = col;
    if (failure < cols)
        report_failure(statuses + comm.matrix, origin + failure, is_finite(beta_of(failure, work)));
}
