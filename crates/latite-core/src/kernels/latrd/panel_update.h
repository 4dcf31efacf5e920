// The second phase of an iteration: the reflector, its elements of L and R, and the next vector.
//
// With v = e + reciprocal * tail, where e picks the head, a product with v is a column or row of
// the matrix plus a multiple of a product with the tail. So the first phase had no need of the
// reflector.

// A lane's two elements of a row of L or R. The first belongs to a reflector from the left.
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

FUNCTION GLOBAL scalar* place_of_pair(const Panel* panel, const Context* context, int side,
                                      index_t row) {
    const index_t factor = side == ROWS ? panel->factors[ROWS] : panel->factors[COLS];
    return context->work + factor + (row * WIDTH + LANE) * 2;
}

// An element that no earlier iteration has written loads as zero.
FUNCTION Pair load_pair(GLOBAL const scalar* elements, int iteration, bool exists) {
    Pair pair;
    pair.first =
        exists && LANE < (IS_BIDIAGONAL ? (iteration + 1) / 2 : iteration) ? elements[0] : ZERO;
    pair.second = exists && LANE < (IS_BIDIAGONAL ? iteration / 2 : iteration) ? elements[1] : ZERO;
    return pair;
}

// What a side's products need of the other side's factor: its row at the head, and its dot products
// with the tail.
typedef struct {
    Pair head;
    Pair dots;
} Opposite;

FUNCTION Opposite opposite_of(const Panel* panel, const Context* context, int iteration, int side,
                              bool is_active) {
    Opposite opposite;
    opposite.head = conjugate_pair(load_pair(
        place_of_pair(panel, context, 1 - side, head_of(iteration)), iteration, is_active));
    opposite.dots = load_pair(context->work + panel->dots + ((1 - side) * WIDTH + LANE) * 2,
                              iteration, is_active);
    return opposite;
}

// What a lane loads of one row of M, which is the current matrix for the ROWS and its adjoint for
// the COLS. Loads that wait for one another set a phase's time, so all are issued at once.
typedef struct {
    Pair pair;
    scalar at_head; // the stored matrix's element in the head's column
    Summands product;
} Row;

FUNCTION Row fetch_row(const Panel* panel, const Context* context, int iteration, int side,
                       index_t index, bool exists) {
    const index_t head = head_of(iteration);
    const index_t slots = side == ROWS ? panel->slots[ROWS] : panel->slots[COLS];
    const index_t sums = (side == ROWS ? panel->sums[ROWS] : panel->sums[COLS]) + index * slots;
    const index_t entry =
        side == ROWS ? index + head * context->col_stride : head + index * context->col_stride;
    Row row;
    row.pair = load_pair(place_of_pair(panel, context, side, index), iteration, exists);
    row.at_head = exists && LANE == 0 ? conjugate_if(side == COLS, context->a[entry]) : ZERO;
    row.product = fetch_summands(context->work + sums, exists && iteration >= 0 ? slots : 0, 1);
    return row;
}

// This lane's shares of the row's elements of M * e and of M * tail.
FUNCTION void share_products(const Row* row, Opposite opposite, scalar* shares) {
    shares[0] = add(row->at_head, negate(dot_of_pairs(row->pair, opposite.head)));
    shares[1] = add(share_of_sum(&row->product, 1), negate(dot_of_pairs(row->pair, opposite.dots)));
}

// What an iteration's rows have in common.
typedef struct {
    int side; // the side of the next vector
    Opposite opposites[2];
    Reflector reflector;
    scalar correction; // -|tau|^2 * v^H * A * v / 2, which both sides of a similarity take
    scalar y_at_head;
} Common;

// Makes the products with e and with the tail into the product with v.
FUNCTION scalar with_v(const Common* common, const scalar* products) {
    return multiply_add(common->reflector.divisor.reciprocal, products[1], products[0]);
}

FUNCTION Common start_iteration(const Panel* panel, const Context* context, int iteration,
                                bool is_active) {
    Common common;
    common.side = side_of(iteration + 1);
    is_active = is_active && iteration >= 0;
    const int head = head_of(iteration);
    const scalar head_element = is_active ? vector_of(panel, context, iteration)[head] : ZERO;
    const real squares = is_active ? real_part(context->work[panel->dots + SQUARES]) : 0;
    common.opposites[0] = opposite_of(panel, context, iteration, common.side, is_active);
    common.opposites[1] = opposite_of(panel, context, iteration, COLS, is_active && IS_HESSENBERG);
#if IS_BIDIAGONAL
    common.reflector = normalised_reflector_of(head_element, squares);
    common.correction = common.y_at_head = ZERO;
#else
    // The head's products on both sides, and tail^H * A * tail between them.
    const Row row = fetch_row(panel, context, iteration, ROWS, head, is_active);
    const Row col = fetch_row(panel, context, iteration, COLS, head, is_active && IS_HESSENBERG);
    const Summands quadratic = fetch_summands(context->work + panel->quadratic_parts,
                                              is_active ? panel->groups : 0, MAX_PRELOADED);
    scalar sums[MAX_SUMMED];
    share_products(&row, common.opposites[0], sums);
    share_products(&col, common.opposites[1], sums + 3);
    const Pair r_dots = common.opposites[0].dots;
    const Pair l_dots = IS_HESSENBERG ? common.opposites[1].dots : swapped(r_dots);
    sums[2] = add(share_of_sum(&quadratic, MAX_PRELOADED),
                  negate(dot_of_pairs(conjugate_pair(l_dots), r_dots)));
    common.reflector = normalised_reflector_of(head_element, squares);
    sum_in_segments(sums, IS_HESSENBERG ? 5 : 3, context->shared);

    const scalar* const adjoint = IS_HESSENBERG ? sums + 3 : sums;
    const scalar tau = common.reflector.tau, reciprocal = common.reflector.divisor.reciprocal;
    const scalar of_tail = add(conjugate_if(true, multiply(reciprocal, adjoint[1])),
                               times_real(sums[2], squared_modulus(reciprocal)));
    common.correction = times_real(add(with_v(&common, sums), of_tail), -squared_modulus(tau) / 2);
    common.y_at_head =
        multiply_add(tau, with_v(&common, adjoint), conjugate_if(true, common.correction));
#endif
    return common;
}

// Gives an element of v, and stores it in the matrix. The head gets beta instead.
FUNCTION scalar finish_vector(const Context* context, int iteration, const Common* common,
                              index_t index, scalar entry, bool exists) {
    const int head = head_of(iteration), side = side_of(iteration), step = step_of(iteration);
    const scalar tail = multiply(entry, common->reflector.divisor.reciprocal);
    const int first = IS_HESSENBERG ? 0 : IS_TRIDIAGONAL ? step : head;
    if (exists && LANE == 0 && index >= first)
        context->a[side == ROWS ? index + step * context->col_stride
                                : step + index * context->col_stride] =
            conjugate_if(side == COLS, index > head    ? tail
                                       : index == head ? common->reflector.beta
                                                       : entry);
    return index > head ? tail : from_parts(index == head && iteration >= 0, 0);
}

FUNCTION void add_dots(Pair* dots, Pair own, scalar entry) {
    dots->first = multiply_add(conjugate_if(true, own.first), entry, dots->first);
    dots->second = multiply_add(conjugate_if(true, own.second), entry, dots->second);
}

// What a segment loads for one row of L and R.
typedef struct {
    index_t index;
    bool is_in_vector;
    bool is_live; // whether it has an element of the next vector
    scalar entry; // of the vector
    Row rows[2];  // the second is of the COLS, for the Hessenberg form
} Fetched;

FUNCTION Fetched fetch_index(const Panel* panel, const Context* context, int iteration,
                             index_t index, bool is_active) {
    const int side = side_of(iteration + 1);
    const int first = IS_HESSENBERG ? 0 : head_of(iteration + IS_BIDIAGONAL);
    const index_t length = side_of(iteration) == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
    const index_t next_length = side == ROWS ? panel->lengths[ROWS] : panel->lengths[COLS];
    Fetched own;
    own.index = index;
    own.is_in_vector = is_active && iteration >= 0 && index < length;
    own.is_live = is_active && index >= first && index < next_length;
    own.entry = own.is_in_vector ? vector_of(panel, context, iteration)[index] : ZERO;
    own.rows[0] = fetch_row(panel, context, iteration, side, index, own.is_live);
    own.rows[1] = fetch_row(panel, context, iteration, COLS, index,
                            IS_HESSENBERG && own.is_live && index >= head_of(iteration));
    return own;
}

// Updates one row of L and R, and finds that element of the next vector. It adds the element's
// terms to `dots` and `squares`.
FUNCTION void update_index(const Panel* panel, const Context* context, int iteration,
                           const Common* common, const Fetched* fetched, Pair* dots,
                           real* squares) {
    const index_t index = fetched->index;
    const bool is_in_vector = fetched->is_in_vector, is_live = fetched->is_live;
    Pair own = fetched->rows[0].pair, other = fetched->rows[1].pair;
    scalar sums[4];
    share_products(fetched->rows, common->opposites[0], sums);
    share_products(fetched->rows + 1, common->opposites[1], sums + 2);
    sum_in_segments(sums, IS_HESSENBERG ? 4 : 2, context->shared);

    const scalar v = finish_vector(context, iteration, common, index, fetched->entry, is_in_vector);
    const scalar tau = common->reflector.tau;
    const scalar x = multiply_add(tau, with_v(common, sums), multiply(common->correction, v));
    scalar next = add(sums[0], negate(x));
    const bool owns_step = iteration >= 0 && LANE == step_of(iteration);
#if IS_BIDIAGONAL
    const int side = common->side;
    if (owns_step && is_in_vector) place_of_pair(panel, context, 1 - side, index)[1 - side] = v;
    if (owns_step && is_live) place_of_pair(panel, context, side, index)[1 - side] = x;
    if (owns_step && side == COLS) own.first = x;
    if (owns_step && side == ROWS) own.second = x;
#else
    next = multiply_subtract(v, conjugate_if(true, common->y_at_head), next);
    const scalar y = IS_TRIDIAGONAL
                         ? x
                         : multiply_add(tau, with_v(common, sums + 2),
                                        multiply(conjugate_if(true, common->correction), v));
    if (owns_step && is_live) {
        own.first = other.second = v;
        own.second = x;
        other.first = y;
        *(GLOBAL Pair*)place_of_pair(panel, context, ROWS, index) = own;
        *(GLOBAL Pair*)place_of_pair(panel, context, COLS, index) = other;
    }
#endif
    if (is_live && LANE == 0) vector_of(panel, context, iteration + 1)[index] = next;
    if (is_live && index > head_of(iteration + 1)) {
        add_dots(dots, IS_TRIDIAGONAL ? swapped(own) : own, next);
        if (IS_HESSENBERG) add_dots(dots + 1, other, next);
        *squares += squared_modulus(next);
    }
}

// Stores the work-group's parts of the dot products.
FUNCTION void store_dots(const Panel* panel, const Context* context, int side, const Pair* dots,
                         real squares, bool is_active) {
    LOCAL scalar* const own = context->shared + SEGMENT * DOTS;
    // The tridiagonal form has only the dot products with R.
    const int factor = IS_TRIDIAGONAL ? COLS : side;
    UNROLL
    for (int n = 0; n < 2; n++) {
        own[((factor ^ n) * WIDTH + LANE) * 2] = dots[n].first;
        own[((factor ^ n) * WIDTH + LANE) * 2 + 1] = dots[n].second;
    }
    if (LANE == 0) own[SQUARES] = from_parts(squares, 0);
    LOCAL_BARRIER();
    const int first = IS_TRIDIAGONAL ? 2 * WIDTH : 0, end = is_active ? DOTS : 0;
    for (int dot = first + THREAD; dot < end; dot += THREADS)
        context->work[panel->dot_parts + dot * panel->groups + context->group] =
            sum_of_local(context->shared + dot, SEGMENTS, DOTS);
}

// Iteration -1 has no reflector, and only loads the first vector.
FUNCTION void update_factors(const Panel* panel, const Context* context, int iteration,
                             bool is_active, GLOBAL scalar* taus, Strides tau_strides) {
    const index_t start = context->group * SEGMENTS, stride = panel->groups * SEGMENTS;
    Fetched fetched = fetch_index(panel, context, iteration, start + SEGMENT, is_active);
    const Common common = start_iteration(panel, context, iteration, is_active);
    if (is_active && iteration >= 0 && context->group == 0 && THREAD == 0)
        taus[at(tau_strides, step_of(iteration), side_of(iteration))] =
            conjugate_if(side_of(iteration) == COLS, common.reflector.tau);

    Pair dots[2] = {{ZERO, ZERO}, {ZERO, ZERO}};
    real squares = 0;
    const index_t end = is_active ? panel->lengths[ROWS] : 0;
    KEEP_ROLLED
    for (index_t first = start; first < end; first += stride) {
        if (first > start) fetched = fetch_index(panel, context, iteration, first + SEGMENT, true);
        update_index(panel, context, iteration, &common, &fetched, dots, &squares);
    }
    store_dots(panel, context, common.side, dots, squares, is_active);
}
