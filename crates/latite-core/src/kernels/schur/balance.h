// Loads and balances a matrix, as LAPACK's gebal does: H = D^-1 * P^T * A * P * D, and Z = P.
//
// P moves each eigenvalue that can be read off the diagonal to one end, which leaves a core. The
// powers of two in D then give each of the core's rows about the norm of its column. The core ends
// with its largest part near 1. The blocks around it keep their own scale, which transformations of
// the core do not notice.

// No element grows past this power of two, so that no norm overflows.
#define MAX_EXPONENT BY_PRECISION(108, 1000)
// A row and its column are scaled only if the sum of their norms falls to this fraction or less.
#define MAX_NORM_RATIO ((real)0.95f)

// What is kept of each row and column, under its index in A.
typedef struct {
    GLOBAL int* exponents; // of D
    GLOBAL real* norms;    // the 1-norms of A's columns over its largest part, if D is not I
    GLOBAL real* row_sums; // of the magnitudes in the core
    GLOBAL real* col_sums;
} Ledger;

FUNCTION Ledger ledger_of(int order, index_t matrix, GLOBAL int* exponents, GLOBAL real* sums) {
    sums += matrix * 3 * order;
    const Ledger ledger = {exponents + matrix * order, sums, sums + order, sums + 2 * order};
    return ledger;
}

// Finds A's size and its first column that is not finite. Counts the elements off the diagonal of
// each row and column that are not zero.
FUNCTION Record survey(Form form, Matrix a, H_SPACE int* in_row, H_SPACE int* in_col) {
    real largest = 0;
    int failure = form.order;
    FOR_MEMBERS (i, 0, form.order) {
        int across = 0, down = 0;
        UNROLL_ON_GPU_BY(4)
        for (int j = 0; j < form.order; j++) {
            const scalar element = get(a, i, j);
            failure = is_finite(element) ? failure : min(failure, j);
            largest = fmax(largest, largest_part(element));
            across += (j != i) & !is_zero(element);
            down += (j != i) & !is_zero(get(a, j, i));
        }
        in_row[i] = across;
        in_col[i] = down;
    }
    failure = -team_max_int(form.team, -failure);
    Record record = {failure < form.order ? -failure - 1 : 0, Doubt_None, 0, form.order};
    largest = team_max(form.team, largest);
    record.given_exponent = record.info ? 0 : exponent_of(largest);
    // A large matrix shrinks only as far as it must, since its small elements may yet grow.
    record.exponent = record.given_exponent - min(max(record.given_exponent, 0), MAX_EXPONENT);
    return record;
}

// Gives the isolated indices their places, and takes them out of the counts.
FUNCTION void isolate(Form form, Matrix a, Record* record, H_SPACE int* in_row, H_SPACE int* in_col,
                      H_SPACE int* sources) {
    const int order = form.order;
    while (record->first < record->end) {
        // The last empty row ranks highest, and then the first empty column.
        int rank = -1;
        FOR_MEMBERS (i, 0, order)
            rank = max(rank, in_row[i] == 0 ? order + i : in_col[i] == 0 ? order - 1 - i : -1);
        rank = team_max_int(form.team, rank);
        if (rank < 0) return;
        const int index = rank >= order ? rank - order : order - 1 - rank;
        const int place = rank >= order ? --record->end : record->first++;
        FOR_MEMBERS (i, 0, order) {
            if (i == index) sources[place] = i;
            in_row[i] = i == index ? -1 : in_row[i] - !is_zero(get(a, i, index));
            in_col[i] = i == index ? -1 : in_col[i] - !is_zero(get(a, index, i));
        }
    }
}

FUNCTION real core_norm(Form form, Record record, H_SPACE const scalar* line, index_t stride) {
    const real plain = squares_along(form, line, stride, record.first, record.end, 1);
    const real scale = scale_for_squares(plain);
    if (scale == 1) return sqrt(plain);
    return sqrt(squares_along(form, line, stride, record.first, record.end, scale)) / scale;
}

// The powers of two by which a whole row or column may grow.
FUNCTION int room_in(Form form, H_SPACE const scalar* line, index_t stride) {
    real largest = 0;
    FOR_MEMBERS (i, 0, form.order) largest = fmax(largest, largest_part(line[i * stride]));
    return max(MAX_EXPONENT - exponent_of(team_max(form.team, largest)), 0);
}

// The power of two by which a column should grow and its row shrink.
//
// Both norms include the diagonal, as James, Langou and Lowery advise. Scaling that leaves the
// diagonal dominant gains nothing, and costs the eigenvectors digits.
FUNCTION int better_exponent(Form form, Record record, int index) {
    const real col = core_norm(form, record, &H(0, index), 1);
    const real row = core_norm(form, record, &H(index, 0), H_PITCH);
    if (fmax(col, row) <= 2 * fmin(col, row) || fmin(col, row) == 0) return 0;
    const int gap = ilogb(row) - ilogb(col), halfway = (gap + (ldexp(col, gap) <= row)) >> 1;
    const int power = halfway > 0 ? min(halfway, room_in(form, &H(0, index), 1))
                                  : max(halfway, -room_in(form, &H(index, 0), H_PITCH));
    return ldexp(col, power) + ldexp(row, -power) < MAX_NORM_RATIO * (col + row) ? power : 0;
}

FUNCTION void note_norms(Form form, Record record, H_SPACE const int* sources, Ledger ledger) {
    FOR_MEMBERS (j, 0, form.order) {
        real sum = 0;
        KEEP_ROLLED
        for (int i = 0; i < form.order; i++) sum += magnitude(H(i, j));
        ledger.norms[sources[j]] = ldexp(sum, record.exponent - record.given_exponent);
    }
    TEAM_BARRIER();
}

// Stopping early leaves the similarity exact.
FUNCTION void scale_core(Form form, Record* record, int max_passes, H_SPACE const int* sources,
                         Ledger ledger) {
    bool has_changed = true;
    for (int pass = 0; pass < max_passes && has_changed; pass++) {
        has_changed = false;
        for (int index = record->first; index < record->end; index++) {
            const int power = better_exponent(form, *record, index);
            if (power == 0) continue;
            if (!record->is_scaled) note_norms(form, *record, sources, ledger);
            record->is_scaled = true;
            has_changed = true;
            FOR_MEMBERS (i, 0, form.order) {
                if (i == index) {
                    ledger.exponents[sources[i]] += power;
                    continue;
                }
                H(i, index) = shifted(H(i, index), power);
                H(index, i) = shifted(H(index, i), -power);
            }
            TEAM_BARRIER();
        }
    }
}

FUNCTION void normalise_core(Form form, Record* record, H_SPACE const int* sources, Ledger ledger) {
    const int first = record->first, end = record->end;
    record->core_exponent = exponent_of(largest_in(form, first, end));
    const bool is_whole = end - first == form.order;
    record->form_exponent =
        is_whole ? record->core_exponent : exponent_of(largest_in(form, 0, form.order));
    FOR_MEMBERS (i, first, end) {
        real sum = 0;
        UNROLL_ON_GPU_BY(4)
        for (int j = first; j < end; j++)
            sum += magnitude(H(i, j) = shifted(H(i, j), -record->core_exponent));
        ledger.row_sums[sources[i]] = sum;
    }
    TEAM_BARRIER();
    FOR_MEMBERS (j, first, form.has_z ? end : 0) {
        real sum = 0;
        UNROLL_ON_GPU_BY(4)
        for (int i = first; i < end; i++) sum += magnitude(H(i, j));
        ledger.col_sums[sources[j]] = sum;
    }
    TEAM_BARRIER();
}

// `lists` has room for three integers for each row.
FUNCTION Record balance(Form form, Matrix a, Problem problem, H_SPACE int* lists, Ledger ledger) {
    const int order = form.order;
    H_SPACE int *const in_row = lists, *const in_col = lists + order;
    H_SPACE int* const sources = lists + 2 * order;
    Record record = survey(form, a, in_row, in_col);
    if (record.info) return record;
    if (problem.balancing != Balancing_None) isolate(form, a, &record, in_row, in_col, sources);
    TEAM_BARRIER();
    // The core keeps its order, and so any grading.
    KEEP_ROLLED
    for (int i = 0, place = record.first; MEMBER == 0 && i < order; i++) {
        if (in_row[i] >= 0) sources[place++] = i;
    }
    TEAM_BARRIER();
    FOR_MEMBERS (i, 0, order) {
        ledger.exponents[i] = 0;
        ledger.row_sums[i] = ledger.col_sums[i] = 0;
        UNROLL_ON_GPU_BY(4)
        for (int j = 0; j < order; j++) {
            H(i, j) = shifted(get(a, sources[i], sources[j]), -record.exponent);
            if (form.has_z) Z(i, j) = from_parts(sources[j] == i, 0);
        }
    }
    TEAM_BARRIER();
    if (problem.balancing == Balancing_PermuteAndScale)
        scale_core(form, &record, problem.max_passes, sources, ledger);
    normalise_core(form, &record, sources, ledger);
    return record;
}
