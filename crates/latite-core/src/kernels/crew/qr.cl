// QR of a panel of at most CAPACITY columns, by Householder reflectors.
//
// A team of CAPACITY threads holds DEPTH rows, a column to each lane. Each member also holds a copy
// of the square at the top, shared out among its teams. A row of that goes to local memory at its
// step.
//
// A step sums the products of its column with all the columns, which takes one exchange. Its own
// product gives the reflector, the later ones give their updates, and the earlier ones give a row
// of the weights W, for which Q^H = I - V * W * V^H. A vector is scaled only as it is stored.
//
// Each column is first scaled by a power of two that takes it near 1, so no product overflows. If
// little is left of a column at its step, it is scaled again and the step is repeated.

#define TEAMS (GROUP_THREADS / CAPACITY)
#define TEAM (OWN_THREAD / CAPACITY)
#define LANE (OWN_THREAD % CAPACITY)
#define TEAM_BARRIER() BARRIER_AMONG(CAPACITY)
// The rows that are transposed at a time.
#define BAND 8
#define CHAINS 4
#define FOR_ROWS(i)                                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0; i < DEPTH; i++)
// A thread's cells of the top come after those.
#define TOP_DEPTH ((CAPACITY + TEAMS - 1) / TEAMS)
#define CELLS (DEPTH + TOP_DEPTH)
#define FOR_HELD(i)                                                                                \
    UNROLL_ON_GPU                                                                                  \
    for (int i = 0; i < CELLS; i++)
#define TOP_ROW(i) (((i)-DEPTH) * TEAMS + TEAM)

typedef struct {
    Message partial[TEAMS];
    Message total;
    Message updates; // the multiple of the step's column that each column loses
    scalar columns[TEAMS][(CELLS + 3) / 4 * 4];
    scalar top[CAPACITY][CAPACITY + 1];
    scalar weights[CAPACITY][CAPACITY];
    scalar overlaps[2][CAPACITY]; // of a vector with the earlier ones
    scalar taus[CAPACITY];
    scalar to_vector[CAPACITY];
    real to_original[CAPACITY];
    int must_repeat;
    scalar bands[TEAMS][CAPACITY][BAND + 1];
} Workspace;

typedef struct {
    Inbox inbox;
    Workspace members[EMULATED_GROUPS];
} Everything;

// In moving a band, each thread has the cells that coalesce. This is its n-th.
FUNCTION Cell moved_cell(int n, Strides strides) {
    Cell cell = nth_cell(n % BAND * CAPACITY + LANE, BAND, CAPACITY, strides);
    cell.row += n / BAND * BAND;
    return cell;
}

// Exchanges the cells that a thread moves for those of its column, or back.
FUNCTION void transpose(scalar* cells, bool to_columns, Strides strides, LOCAL Workspace* work) {
    UNROLL_ON_GPU
    for (int first = 0; first < DEPTH; first += BAND) {
        UNROLL_ON_GPU
        for (int n = 0; n < BAND; n++) {
            const Cell moved = moved_cell(n, strides);
            work->bands[TEAM][to_columns ? moved.col : LANE][to_columns ? moved.row : n] =
                cells[first + n];
        }
        TEAM_BARRIER();
        UNROLL_ON_GPU
        for (int n = 0; n < BAND; n++) {
            const Cell moved = moved_cell(n, strides);
            cells[first + n] =
                work->bands[TEAM][to_columns ? LANE : moved.col][to_columns ? n : moved.row];
        }
        TEAM_BARRIER();
    }
}

// The sum or the largest of the lane's numbers.
FUNCTION scalar combine(LOCAL const Message* messages, int count, bool takes_largest) {
    scalar chains[CHAINS] = {ZERO, ZERO, ZERO, ZERO};
    UNROLL_BY(2)
    for (int first = 0; first < count; first += CHAINS) {
        UNROLL
        for (int n = 0; n < CHAINS; n++) {
            const scalar next = first + n < count ? messages[first + n].of[LANE] : ZERO;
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

// Combines the lane's numbers over the crew. Only the first team gets the result.
FUNCTION scalar over_crew(scalar own, bool takes_largest, Communicator* crew,
                          LOCAL Workspace* work) {
    work->partial[TEAM].of[LANE] = own;
    LOCAL_BARRIER();
    if (TEAM == 0) own = combine(work->partial, TEAMS, takes_largest);
#if SCOPE != ONE_GROUP
    if (TEAM == 0) work->total.of[LANE] = own;
    LOCAL_BARRIER();
    LOCAL const Message* const all = all_gather(crew, &work->total);
    if (TEAM == 0) own = combine(all, crew->size, takes_largest);
#endif
    return own;
}

FUNCTION real larger_part(scalar z) { return fmax(fabs(real_part(z)), fabs(imaginary_part(z))); }

FUNCTION void normalise(scalar* cells, Communicator* crew, LOCAL Workspace* work) {
    real largest = 0;
    FOR_HELD (i) largest = fmax(largest, larger_part(cells[i]));
    largest = real_part(over_crew(from_parts(largest, 0), true, crew, work));
    const int limit = BY_PRECISION(100, 1000);
    if (TEAM == 0)
        work->to_original[LANE] = ldexp((real)1, max(-limit, min(ilogb(largest), limit)));
    LOCAL_BARRIER();
    const real factor = reciprocal_of_moderate(work->to_original[LANE]);
    FOR_HELD (i) cells[i] = times_real(cells[i], factor);
}

// The first team's part of a step. `scale` is what the column's tail has been scaled by again.
FUNCTION void find_updates(int step, scalar product, real squares, real scale,
                           LOCAL Workspace* work) {
    const scalar head = work->top[step][step], own_head = work->top[step][LANE];
    const bool must_repeat = scale == 1 && scale_for_squares(squares + squared_modulus(head)) > 1;
    if (LANE == 0) work->must_repeat = must_repeat;
    if (must_repeat) return;
    const Reflector reflector = reflector_of(head, squares, scale);
    const scalar to_vector = reflector.divisor.reciprocal;
    const scalar with_vector = multiply_add(conjugate_if(true, to_vector), product, own_head);
    const scalar loss = multiply(conjugate_if(true, reflector.tau), with_vector);
    work->updates.of[LANE] = LANE > step ? multiply(to_vector, loss) : ZERO;
    if (LANE > step) work->top[step][LANE] = add(own_head, negate(loss));
    if (LANE < step) work->overlaps[step % 2][LANE] = multiply(work->to_vector[LANE], with_vector);
    if (LANE == step) {
        // The head is still being read, so the spare column takes beta.
        work->top[step][CAPACITY] = reflector.beta;
        work->taus[step] = reflector.tau;
        work->to_vector[step] = to_vector;
    }
}

// Row i of W is conj(tau) * (e_i - the overlaps of vector i times the earlier rows).
FUNCTION void find_weights(int row, LOCAL Workspace* work) {
    scalar sum = from_parts(LANE == row, 0);
    UNROLL_BY(8)
    for (int k = 0; k < row; k++)
        sum = multiply_subtract(work->overlaps[row % 2][k], work->weights[k][LANE], sum);
    work->weights[row][LANE] = multiply(conjugate_if(true, work->taus[row]), sum);
}

FUNCTION scalar beta_of(int col, LOCAL const Workspace* work) {
    return times_real(work->top[col][CAPACITY], work->to_original[col]);
}

// The panel starts at row and column `origin` of the whole matrix. `vectors` gets V with its ones
// and zeros, and `weights` gets W. Both are dense.
KERNEL factor_qr_in_crew(index_t first_group, int height, int cols, int members, GLOBAL scalar* a,
                         Strides strides, int origin, GLOBAL scalar* taus, index_t tau_stride,
                         GLOBAL int* statuses, GLOBAL index_t* mailbox, GLOBAL scalar* vectors,
                         GLOBAL scalar* weights) {
    DYNAMIC_LOCAL_ARRAY(Everything, everything, 1);
    LOCAL Workspace* const work = everything->members + EMULATED_RANK;
    Communicator crew = join_groups(GROUP, members, &everything->inbox, mailbox);
    a += matrix_start(strides, crew.matrix);
    vectors += crew.matrix * height * cols;
    const int first_row = cols + (crew.rank * TEAMS + TEAM) * DEPTH;
    const bool has_top = crew.rank == 0, weighs = has_top && TEAM == TEAMS - 1;

    scalar cells[CELLS];
    FOR_ROWS (n) {
        const Cell cell = moved_cell(n, strides);
        const bool exists = cell.row < height - first_row && cell.col < cols;
        cells[n] = exists ? a[at(strides, first_row + cell.row, cell.col)] : ZERO;
    }
    UNROLL_ON_GPU
    for (int n = OWN_THREAD; n < CAPACITY * CAPACITY; n += GROUP_THREADS) {
        const Cell cell = nth_cell(n, CAPACITY, CAPACITY, strides);
        const bool exists = cell.row < cols && cell.col < cols;
        work->top[cell.row][cell.col] = exists ? a[at(strides, cell.row, cell.col)] : ZERO;
    }
    transpose(cells, true, strides, work);
    LOCAL_BARRIER();
    FOR_HELD (i) {
        if (i >= DEPTH) cells[i] = TOP_ROW(i) < CAPACITY ? work->top[TOP_ROW(i)][LANE] : ZERO;
    }
    await_groups();
    normalise(cells, &crew, work);

    real scale = 1;
    KEEP_ROLLED
    for (int step = 0; step < cols;) {
        FOR_HELD (i) {
            if (LANE == step)
                work->columns[TEAM][i] = i < DEPTH || TOP_ROW(i) > step ? cells[i] : ZERO;
        }
        FOR_HELD (i) {
            if (i >= DEPTH && TOP_ROW(i) == step && scale == 1) work->top[step][LANE] = cells[i];
        }
        TEAM_BARRIER();
        scalar column[CELLS], chains[CHAINS] = {ZERO, ZERO, ZERO, ZERO};
        FOR_HELD (i) {
            column[i] = work->columns[TEAM][i];
            if (i < DEPTH || has_top)
                chains[i % CHAINS] =
                    multiply_add(conjugate_if(true, column[i]), cells[i], chains[i % CHAINS]);
        }
        const scalar own = add(add(chains[0], chains[1]), add(chains[2], chains[3]));
        const scalar product = over_crew(own, false, &crew, work);
        if (TEAM == 0 && LANE == step) work->updates.of[step] = product;
        TEAM_BARRIER();
        const real squares = TEAM == 0 ? real_part(work->updates.of[step]) : 0;
        TEAM_BARRIER();
        if (TEAM == 0) find_updates(step, product, squares, scale, work);
        if (weighs && step > 0) find_weights(step - 1, work);
        LOCAL_BARRIER();

        if (work->must_repeat) {
            scale = scale_for_squares(0);
            FOR_HELD (i) cells[i] = times_real(cells[i], LANE == step ? scale : 1);
        } else {
            const scalar update = work->updates.of[LANE];
            FOR_HELD (i) cells[i] = multiply_subtract(column[i], update, cells[i]);
            scale = 1;
            step++;
        }
        TEAM_BARRIER();
    }

    if (weighs) {
        find_weights(cols - 1, work);
        for (int row = 0; row < cols && LANE < cols; row++)
            weights[(crew.matrix * cols + LANE) * cols + row] = work->weights[row][LANE];
    }
    const scalar to_vector = LANE < cols ? work->to_vector[LANE] : ZERO;
    FOR_ROWS (i) cells[i] = multiply(cells[i], to_vector);
    transpose(cells, false, strides, work);
    FOR_ROWS (n) {
        const Cell cell = moved_cell(n, strides);
        if (cell.row < height - first_row && cell.col < cols)
            vectors[(index_t)cell.col * height + first_row + cell.row] =
                a[at(strides, first_row + cell.row, cell.col)] = cells[n];
    }
    if (!has_top) return;
    for (int n = OWN_THREAD; n < CAPACITY * CAPACITY; n += GROUP_THREADS) {
        const Cell cell = nth_cell(n, CAPACITY, CAPACITY, strides);
        if (cell.row >= cols || cell.col >= cols) continue;
        const scalar held = work->top[cell.row][cell.col];
        const scalar of_v = multiply(held, work->to_vector[cell.col]);
        const scalar of_r = cell.row == cell.col ? beta_of(cell.col, work)
                                                 : times_real(held, work->to_original[cell.col]);
        a[at(strides, cell.row, cell.col)] = cell.row > cell.col ? of_v : of_r;
        vectors[(index_t)cell.col * height + cell.row] =
            cell.row > cell.col ? of_v : from_parts(cell.row == cell.col, 0);
    }
    if (OWN_THREAD < cols)
        taus[crew.matrix * tau_stride + origin + OWN_THREAD] = work->taus[OWN_THREAD];
    if (OWN_THREAD > 0) return;
    int failure = cols;
    UNROLL_BY(8)
    for (int col = cols - 1; col >= 0; col--)
        if (is_zero(beta_of(col, work)) || !is_finite(beta_of(col, work))) failure = col;
    if (failure < cols)
        report_failure(statuses + crew.matrix, origin + failure, is_finite(beta_of(failure, work)));
}
