// The second phase of a turn: the reflector, its cells of L and R, and the next line.
//
// With v = e + reciprocal * tail, where e picks the head, a product with v is a line of the matrix
// plus a multiple of a product with the tail. So the first phase had no need of the reflector.

// A lane's two cells of a row of L or R. The first belongs to a reflector from the left.
typedef struct {
    scalar first;
    scalar second;
} Pair;

FUNCTION scalar dot_of_pairs(Pair x, Pair y) {
    return multiply_add(x.first, y.first, multiply(x.second, y.second));
}

FUNCTION Pair conjugate_pair(Pair pair) {
    const Pair conjugate = {conjugate_if(true, pair.first), conjugate_if(true, pair.second)};
    return conjugate;
}

FUNCTION Pair swapped(Pair pair) {
    const Pair other = {pair.second, pair.first};
    return other;
}

FUNCTION GLOBAL scalar* place_of_pair(const Panel* panel, const Crew* crew, int side, index_t row) {
    const index_t factor = side == ROWS ? panel->factors[ROWS] : panel->factors[COLS];
    return crew->work + factor + (row * LANES + LANE) * 2;
}

// Zero where the turns before this one have not made it.
FUNCTION Pair load_pair(GLOBAL const scalar* cells, int turn, bool exists) {
    Pair pair;
    pair.first = exists && LANE < (FORM == BIDIAGONAL ? (turn + 1) / 2 : turn) ? cells[0] : ZERO;
    pair.second = exists && LANE < (FORM == BIDIAGONAL ? turn / 2 : turn) ? cells[1] : ZERO;
    return pair;
}

// What a side's products need of the other side's factor: its row at the head, and its dots.
typedef struct {
    Pair head;
    Pair dots;
} Opposite;

FUNCTION Opposite opposite_of(const Panel* panel, const Crew* crew, int turn, int side,
                              bool is_due) {
    Opposite opposite;
    opposite.head = conjugate_pair(
        load_pair(place_of_pair(panel, crew, 1 - side, head_of(turn)), turn, is_due));
    opposite.dots =
        load_pair(crew->work + panel->dots + ((1 - side) * LANES + LANE) * 2, turn, is_due);
    return opposite;
}

// What a lane loads of one row of M, which is the current matrix for the ROWS and its adjoint for
// the COLS. A phase is as long as its chains of loads, so each fetches all that it can at once.
typedef struct {
    Pair pair;
    scalar at_head; // of the stored matrix
    Summands product;
} Row;

FUNCTION Row fetch_row(const Panel* panel, const Crew* crew, int turn, int side, index_t index,
                       bool exists) {
    const index_t head = head_of(turn);
    const index_t slots = side == ROWS ? panel->slots[ROWS] : panel->slots[COLS];
    const index_t sums = (side == ROWS ? panel->sums[ROWS] : panel->sums[COLS]) + index * slots;
    const index_t cell =
        side == ROWS ? index + head * crew->col_stride : head + index * crew->col_stride;
    Row row;
    row.pair = load_pair(place_of_pair(panel, crew, side, index), turn, exists);
    row.at_head = exists && LANE == 0 ? conjugate_if(side == COLS, crew->a[cell]) : ZERO;
    row.product = fetch_summands(crew->work + sums, exists && turn >= 0 ? slots : 0, 1);
    return row;
}

// This lane's shares of the row's cells of M * e and of M * tail.
FUNCTION void share_products(const Row* row, Opposite opposite, scalar* shares) {
    shares[0] = add(row->at_head, negate(dot_of_pairs(row->pair, opposite.head)));
    shares[1] = add(share_of_sum(&row->product, 1), negate(dot_of_pairs(row->pair, opposite.dots)));
}

// What a turn's rows have in common.
typedef struct {
    int side; // that of the next line
    Opposite opposites[2];
    Reflector reflector;
    scalar correction; // -|tau|^2 * v^H * A * v / 2, which both sides of a similarity take
    scalar y_at_head;
} Turn;

FUNCTION scalar with_v(const Turn* common, const scalar* products) {
    return multiply_add(common->reflector.divisor.reciprocal, products[1], products[0]);
}

FUNCTION Turn start_turn(const Panel* panel, const Crew* crew, int turn, bool is_due) {
    Turn common;
    common.side = side_of(turn + 1);
    is_due = is_due && turn >= 0;
    const int head = head_of(turn);
    const scalar head_cell = is_due ? line_of(panel, crew, turn)[head] : ZERO;
    const real squares = is_due ? real_part(crew->work[panel->dots + SQUARES]) : 0;
    common.opposites[0] = opposite_of(panel, crew, turn, common.side, is_due);
    common.opposites[1] = opposite_of(panel, crew, turn, COLS, is_due && FORM == HESSENBERG);
#if FORM == BIDIAGONAL
    common.reflector = normalised_reflector_of(head_cell, squares);
    common.correction = common.y_at_head = ZERO;
#else
    // The head's products on both sides, and tail^H * A * tail between them.
    const Row row = fetch_row(panel, crew, turn, ROWS, head, is_due);
    const Row col = fetch_row(panel, crew, turn, COLS, head, is_due && FORM == HESSENBERG);
    const Summands quadratic = fetch_summands(crew->work + panel->quadratic_parts,
                                              is_due ? panel->members : 0, MAX_EARLY);
    scalar sums[MAX_SUMMED];
    share_products(&row, common.opposites[0], sums);
    share_products(&col, common.opposites[1], sums + 3);
    const Pair r_dots = common.opposites[0].dots;
    const Pair l_dots = FORM == HESSENBERG ? common.opposites[1].dots : swapped(r_dots);
    sums[2] = add(share_of_sum(&quadratic, MAX_EARLY),
                  negate(dot_of_pairs(conjugate_pair(l_dots), r_dots)));
    common.reflector = normalised_reflector_of(head_cell, squares);
    sum_in_teams(sums, FORM == HESSENBERG ? 5 : 3, crew->shared);

    const scalar* const adjoint = FORM == HESSENBERG ? sums + 3 : sums;
    const scalar tau = common.reflector.tau, reciprocal = common.reflector.divisor.reciprocal;
    const scalar of_tail = add(conjugate_if(true, multiply(reciprocal, adjoint[1])),
                               times_real(sums[2], squared_modulus(reciprocal)));
    common.correction = times_real(add(with_v(&common, sums), of_tail), -squared_modulus(tau) / 2);
    common.y_at_head =
        multiply_add(tau, with_v(&common, adjoint), conjugate_if(true, common.correction));
#endif
    return common;
}

// Gives the cell of v, and stores what the line becomes in the matrix.
FUNCTION scalar finish_line(const Crew* crew, int turn, const Turn* common, index_t index,
                            scalar cell, bool exists) {
    const int head = head_of(turn), side = side_of(turn), step = step_of(turn);
    const scalar tail = multiply(cell, common->reflector.divisor.reciprocal);
    const int first = FORM == HESSENBERG ? 0 : FORM == TRIDIAGONAL ? step : head;
    if (exists && LANE == 0 && index >= first)
        crew->a[side == ROWS ? index + step * crew->col_stride : step + index * crew->col_stride] =
            conjugate_if(side == COLS, index > head    ? tail
                                       : index == head ? common->reflector.beta
                                                       : cell);
    return index > head ? tail : from_parts(index == head && turn >= 0, 0);
}

FUNCTION void add_dots(Pair* dots, Pair own, scalar cell) {
    dots->first = multiply_add(conjugate_if(true, own.first), cell, dots->first);
    dots->second = multiply_add(conjugate_if(true, own.second), cell, dots->second);
}

// What a team needs of one index.
typedef struct {
    index_t index;
    bool is_in_line;
    bool is_live; // whether it has a cell of the next line
    scalar cell;  // of the line
    Row rows[2];  // the second is of the COLS, for the Hessenberg form
} Fetched;

FUNCTION Fetched fetch_index(const Panel* panel, const Crew* crew, int turn, index_t index,
                             bool is_due) {
    const int side = side_of(turn + 1);
    const int first = FORM == HESSENBERG ? 0 : head_of(turn + (FORM == BIDIAGONAL));
    const index_t length = side_of(turn) == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
    const index_t next_length = side == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
    Fetched own;
    own.index = index;
    own.is_in_line = is_due && turn >= 0 && index < length;
    own.is_live = is_due && index >= first && index < next_length;
    own.cell = own.is_in_line ? line_of(panel, crew, turn)[index] : ZERO;
    own.rows[0] = fetch_row(panel, crew, turn, side, index, own.is_live);
    own.rows[1] = fetch_row(panel, crew, turn, COLS, index,
                            FORM == HESSENBERG && own.is_live && index >= head_of(turn));
    return own;
}

// A team's work on it. It adds the next line's cell to `dots` and `squares`.
FUNCTION void update_index(const Panel* panel, const Crew* crew, int turn, const Turn* common,
                           const Fetched* fetched, Pair* dots, real* squares) {
    const index_t index = fetched->index;
    const bool is_in_line = fetched->is_in_line, is_live = fetched->is_live;
    Pair own = fetched->rows[0].pair, other = fetched->rows[1].pair;
    scalar sums[4];
    share_products(fetched->rows, common->opposites[0], sums);
    share_products(fetched->rows + 1, common->opposites[1], sums + 2);
    sum_in_teams(sums, FORM == HESSENBERG ? 4 : 2, crew->shared);

    const scalar v = finish_line(crew, turn, common, index, fetched->cell, is_in_line);
    const scalar tau = common->reflector.tau;
    const scalar x = multiply_add(tau, with_v(common, sums), multiply(common->correction, v));
    scalar next = add(sums[0], negate(x));
    const bool owns_step = turn >= 0 && LANE == step_of(turn);
#if FORM == BIDIAGONAL
    const int side = common->side;
    if (owns_step && is_in_line) place_of_pair(panel, crew, 1 - side, index)[1 - side] = v;
    if (owns_step && is_live) place_of_pair(panel, crew, side, index)[1 - side] = x;
    if (owns_step && side == COLS) own.first = x;
    if (owns_step && side == ROWS) own.second = x;
#else
    next = multiply_subtract(v, conjugate_if(true, common->y_at_head), next);
    const scalar y = FORM == TRIDIAGONAL
                         ? x
                         : multiply_add(tau, with_v(common, sums + 2),
                                        multiply(conjugate_if(true, common->correction), v));
    if (owns_step && is_live) {
        own.first = other.second = v;
        own.second = x;
        other.first = y;
        *(GLOBAL Pair*)place_of_pair(panel, crew, ROWS, index) = own;
        *(GLOBAL Pair*)place_of_pair(panel, crew, COLS, index) = other;
    }
#endif
    if (is_live && LANE == 0) line_of(panel, crew, turn + 1)[index] = next;
    if (is_live && index > head_of(turn + 1)) {
        add_dots(dots, FORM == TRIDIAGONAL ? swapped(own) : own, next);
        if (FORM == HESSENBERG) add_dots(dots + 1, other, next);
        *squares += squared_modulus(next);
    }
}

FUNCTION void store_dots(const Panel* panel, const Crew* crew, int side, const Pair* dots,
                         real squares, bool is_due) {
    LOCAL scalar* const own = crew->shared + TEAM * DOTS;
    // The tridiagonal form's are those of R.
    const int factor = FORM == TRIDIAGONAL ? COLS : side;
    UNROLL
    for (int n = 0; n < 2; n++) {
        own[((factor ^ n) * LANES + LANE) * 2] = dots[n].first;
        own[((factor ^ n) * LANES + LANE) * 2 + 1] = dots[n].second;
    }
    if (LANE == 0) own[SQUARES] = from_parts(squares, 0);
    LOCAL_BARRIER();
    const int first = FORM == TRIDIAGONAL ? 2 * LANES : 0, end = is_due ? DOTS : 0;
    for (int dot = first + THREAD; dot < end; dot += THREADS)
        crew->work[panel->dot_parts + dot * panel->members + crew->member] =
            sum_of_local(crew->shared + dot, TEAMS, DOTS);
}

// Turn -1 has no reflector, and only takes the first line.
FUNCTION void update_factors(const Panel* panel, const Crew* crew, int turn, bool is_due,
                             GLOBAL scalar* taus, Strides tau_strides) {
    const index_t start = crew->member * TEAMS, stride = panel->members * TEAMS;
    Fetched fetched = fetch_index(panel, crew, turn, start + TEAM, is_due);
    const Turn common = start_turn(panel, crew, turn, is_due);
    if (is_due && turn >= 0 && crew->member == 0 && THREAD == 0)
        taus[at(tau_strides, step_of(turn), side_of(turn))] =
            conjugate_if(side_of(turn) == COLS, common.reflector.tau);

    Pair dots[2] = {{ZERO, ZERO}, {ZERO, ZERO}};
    real squares = 0;
    const index_t end = is_due ? panel->lengths[ROWS] : 0;
    KEEP_ROLLED
    for (index_t first = start; first < end; first += stride) {
        if (first > start) fetched = fetch_index(panel, crew, turn, first + TEAM, true);
        update_index(panel, crew, turn, &common, &fetched, dots, &squares);
    }
    store_dots(panel, crew, common.side, dots, squares, is_due);
}
