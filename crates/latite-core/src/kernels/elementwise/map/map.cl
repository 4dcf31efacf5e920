// The routines that work element by element on up to three matrices of one shape.
//
// The threads take the packs of the whole batch in turn, TURNS each, down the columns. The last
// pack of a column may be short.

// What becomes of X. In each case Z = z_from_x * X [* Y] [+ z_from_z * Z].
enum { KEEP, TAKE_Z, COMBINE };

typedef struct {
    index_t rows;
    index_t cols;
    index_t count;
    int fate_of_x;
    int reads_x;
    int reads_y;
    int reads_z;
} Problem;

// Of `length` elements.
FUNCTION Pack fetch(GLOBAL const element* from, int length) {
    Pack pack;
    if (length == PACK) return *(GLOBAL const Pack*)from;
    UNROLL_ON_GPU
    for (int i = 0; i < PACK; i++) pack.values[i] = i < length ? from[i] : narrow(ZERO);
    return pack;
}

FUNCTION void put(GLOBAL element* to, Pack pack, int length) {
    if (length == PACK) *(GLOBAL Pack*)to = pack;
    UNROLL_ON_GPU
    for (int i = 0; i < PACK - 1; i++)
        if (i < length && length < PACK) to[i] = pack.values[i];
}

FUNCTION scalar decode(element stored, ConjStrides steps) {
    return conjugate_if(steps.conjugates, widen(stored));
}

FUNCTION element encode(scalar value, ConjStrides steps) {
    return narrow(conjugate_if(steps.conjugates, value));
}

KERNEL map(index_t first_group, Problem problem, scalar z_from_x, scalar z_from_z, scalar x_from_x,
           scalar x_from_z, GLOBAL element* x, ConjStrides x_strides, GLOBAL const element* y,
           ConjStrides y_strides, GLOBAL element* z, ConjStrides z_strides) {
    const index_t down = (problem.rows + PACK - 1) / PACK;
    Pack xs[TURNS], ys[TURNS], zs[TURNS];
    index_t x_places[TURNS], z_places[TURNS];
    int lengths[TURNS];
    UNROLL_ON_GPU
    for (int turn = 0; turn < TURNS; turn++) {
        index_t row = (GROUP * TURNS + turn) * THREADS + THREAD, col = 0, matrix = 0;
        if (row >= down) {
            const index_t line = row / down;
            row -= line * down;
            matrix = line / problem.cols;
            col = line - matrix * problem.cols;
        }
        row *= PACK;
        const int length = matrix < problem.count ? clipped(problem.rows - row, PACK) : 0;
        lengths[turn] = length;
        x_places[turn] = place_of(x_strides, matrix, row, col);
        z_places[turn] = place_of(z_strides, matrix, row, col);
        xs[turn] = fetch(x + x_places[turn], problem.reads_x ? length : 0);
        ys[turn] = fetch(y + place_of(y_strides, matrix, row, col), problem.reads_y ? length : 0);
        zs[turn] = fetch(z + z_places[turn], problem.reads_z ? length : 0);
    }
    // All loads come before all stores, since the compiler would not move one past the other.

    // Copies and swaps keep the bits. They stay clear of the choices below, which a compiler may
    // turn into multiplications by one.
    const bool is_plain = real_part(z_from_x) == 1 && imaginary_part(z_from_x) == 0;
    if (is_plain && x_strides.conjugates == z_strides.conjugates && !problem.reads_y &&
        (!problem.reads_z || problem.fate_of_x == TAKE_Z)) {
        UNROLL_ON_GPU
        for (int turn = 0; turn < TURNS; turn++) {
            put(z + z_places[turn], xs[turn], lengths[turn]);
            if (problem.fate_of_x == TAKE_Z) put(x + x_places[turn], zs[turn], lengths[turn]);
        }
        return;
    }
    UNROLL_ON_GPU
    for (int turn = 0; turn < TURNS; turn++) {
        UNROLL_ON_GPU
        for (int i = 0; i < PACK; i++) {
            const scalar old_x = decode(xs[turn].values[i], x_strides);
            const scalar old_z = decode(zs[turn].values[i], z_strides);
            scalar new_z = old_x;
            if (problem.reads_y) new_z = multiply(new_z, decode(ys[turn].values[i], y_strides));
            if (!is_plain) new_z = scale(z_from_x, new_z);
            if (problem.reads_z && problem.fate_of_x != TAKE_Z)
                new_z = add(new_z, scale(z_from_z, old_z));
            zs[turn].values[i] = encode(new_z, z_strides);
            if (problem.fate_of_x == TAKE_Z) xs[turn].values[i] = encode(old_z, x_strides);
            if (problem.fate_of_x == COMBINE)
                xs[turn].values[i] =
                    encode(add(scale(x_from_x, old_x), scale(x_from_z, old_z)), x_strides);
        }
        put(z + z_places[turn], zs[turn], lengths[turn]);
        if (problem.fate_of_x != KEEP) put(x + x_places[turn], xs[turn], lengths[turn]);
    }
}
