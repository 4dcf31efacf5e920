// The routines that work element by element on up to three matrices of one shape: BLAS's copy,
// scal, axpy, swap and rot, and the Hadamard product.
//
// The threads take the packs of the whole batch cyclically, PACKS each, down the columns. The last
// pack of a column may be short.
//
// Defines: PACKS; PACK, the elements of a pack.

// Loads the first `length` elements of a pack.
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

FUNCTION scalar decode(element stored, ConjStrides strides) {
    return conjugate_if(strides.conjugates, widen(stored));
}

FUNCTION element encode(scalar value, ConjStrides strides) {
    return narrow(conjugate_if(strides.conjugates, value));
}

KERNEL map(index_t first_group, Problem problem, scalar z_from_x, scalar z_from_z, scalar x_from_x,
           scalar x_from_z, GLOBAL element* x, ConjStrides x_strides, GLOBAL const element* y,
           ConjStrides y_strides, GLOBAL element* z, ConjStrides z_strides) {
    const index_t down = (problem.rows + PACK - 1) / PACK;
    Pack xs[PACKS], ys[PACKS], zs[PACKS];
    index_t x_places[PACKS], z_places[PACKS];
    int lengths[PACKS];
    UNROLL_ON_GPU
    for (int n = 0; n < PACKS; n++) {
        index_t row = (GROUP * PACKS + n) * THREADS + THREAD, col = 0, matrix = 0;
        if (row >= down) {
            const index_t batch_col = row / down;
            row -= batch_col * down;
            matrix = batch_col / problem.cols;
            col = batch_col - matrix * problem.cols;
        }
        row *= PACK;
        const int length = matrix < problem.count ? clipped(problem.rows - row, PACK) : 0;
        lengths[n] = length;
        x_places[n] = offset_of(x_strides, matrix, row, col);
        z_places[n] = offset_of(z_strides, matrix, row, col);
        xs[n] = fetch(x + x_places[n], problem.reads_x ? length : 0);
        ys[n] = fetch(y + offset_of(y_strides, matrix, row, col), problem.reads_y ? length : 0);
        zs[n] = fetch(z + z_places[n], problem.reads_z ? length : 0);
    }
    // All loads come before all stores, since the compiler would not move one past the other.

    // Copies and swaps keep the bits. They stay clear of the choices below, which a compiler may
    // n into multiplications by one.
    const bool is_plain = real_part(z_from_x) == 1 && imaginary_part(z_from_x) == 0;
    if (is_plain && x_strides.conjugates == z_strides.conjugates && !problem.reads_y &&
        (!problem.reads_z || problem.fate_of_x == Fate_TakeZ)) {
        UNROLL_ON_GPU
        for (int n = 0; n < PACKS; n++) {
            put(z + z_places[n], xs[n], lengths[n]);
            if (problem.fate_of_x == Fate_TakeZ) put(x + x_places[n], zs[n], lengths[n]);
        }
        return;
    }
    UNROLL_ON_GPU
    for (int n = 0; n < PACKS; n++) {
        UNROLL_ON_GPU
        for (int i = 0; i < PACK; i++) {
            const scalar old_x = decode(xs[n].values[i], x_strides);
            const scalar old_z = decode(zs[n].values[i], z_strides);
            scalar new_z = old_x;
            if (problem.reads_y) new_z = multiply(new_z, decode(ys[n].values[i], y_strides));
            if (!is_plain) new_z = scale(z_from_x, new_z);
            if (problem.reads_z && problem.fate_of_x != Fate_TakeZ)
                new_z = add(new_z, scale(z_from_z, old_z));
            zs[n].values[i] = encode(new_z, z_strides);
            if (problem.fate_of_x == Fate_TakeZ) xs[n].values[i] = encode(old_z, x_strides);
            if (problem.fate_of_x == Fate_Combine)
                xs[n].values[i] =
                    encode(add(scale(x_from_x, old_x), scale(x_from_z, old_z)), x_strides);
        }
        put(z + z_places[n], zs[n], lengths[n]);
        if (problem.fate_of_x != Fate_Keep) put(x + x_places[n], xs[n], lengths[n]);
    }
}
