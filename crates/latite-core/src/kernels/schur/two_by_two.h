// A diagonal block of order 2: its eigenvalues, and its standard form as in LAPACK's lanv2.

typedef struct {
    scalar a, b, c, d; // by rows
} TwoByTwo;

FUNCTION TwoByTwo two_by_two(Form form, int first) {
    const TwoByTwo block = {H(first, first), H(first, first + 1), H(first + 1, first),
                            H(first + 1, first + 1)};
    return block;
}

// The eigenvalue nearer to a and the one nearer to d, or a real block's conjugate pair. Unless it
// is a pair, the first one has the vector (*head, c).
FUNCTION Shifts eigenvalues_of(TwoByTwo m, scalar* head) {
    Shifts values = {m.a, m.d, ZERO};
    *head = subtract(m.a, m.d);
    if (is_zero(m.b) || is_zero(m.c)) return values;
    const scalar half_gap = times_real(*head, (real)0.5);
    const real size = fmax(magnitude(half_gap), sqrt(magnitude(m.b)) * sqrt(magnitude(m.c)));
    const scalar p = divide_by_real(half_gap, size);
    const scalar square =
        multiply_add(p, p, multiply(divide_by_real(m.b, size), divide_by_real(m.c, size)));
    const bool is_pair = !IS_COMPLEX && real_part(square) < 0;
    const scalar root = times_real(principal_root(is_pair ? negate(square) : square), size);
    if (is_pair) {
        const Shifts pair = {add(m.d, half_gap), add(m.d, half_gap), root};
        return pair;
    }
    // With this sign nothing cancels, so a small eigenvalue beside a large one keeps its digits.
    *head = add(half_gap, real_part(multiply(conjugate(p), root)) < 0 ? negate(root) : root);
    const scalar shift = is_zero(*head) ? ZERO : multiply(divide(m.b, *head), m.c);
    values.first = add(m.a, shift);
    values.second = subtract(m.d, shift);
    return values;
}

// The unitary matrix [cosine, -sine^H; sine, cosine^H].
typedef struct {
    scalar cosine;
    scalar sine;
} Rotation;

// The rotation whose first column is along (x, y).
FUNCTION Rotation rotation_towards(scalar x, scalar y) {
    const real size = fmax(largest_part(x), largest_part(y));
    x = size == 0 ? ONE : divide_by_real(x, size);
    y = size == 0 ? ZERO : divide_by_real(y, size);
    const real inverse = inverse_root_of_moderate(squared_modulus(x) + squared_modulus(y));
    const Rotation turn = {times_real(x, inverse), times_real(y, inverse)};
    return turn;
}

// (x, y) = (x, y) * G, for two elements in any address space.
#define ROTATE_ROW(turn, x, y)                                                                     \
    {                                                                                              \
        const scalar left = x, right = y;                                                          \
        x = multiply_add(left, turn.cosine, multiply(right, turn.sine));                           \
        y = multiply_subtract(left, conjugate(turn.sine),                                          \
                              multiply(right, conjugate(turn.cosine)));                            \
    }

// Rotating a row by this is rotating a column by G^H.
FUNCTION Rotation mirrored(Rotation turn) {
    const Rotation conjugated = {conjugate(turn.cosine), conjugate(turn.sine)};
    return conjugated;
}

// G^H * M * G
FUNCTION TwoByTwo rotated(TwoByTwo m, Rotation turn) {
    const Rotation on_columns = mirrored(turn);
    ROTATE_ROW(on_columns, m.a, m.c);
    ROTATE_ROW(on_columns, m.b, m.d);
    ROTATE_ROW(turn, m.a, m.b);
    ROTATE_ROW(turn, m.c, m.d);
    return m;
}

// Makes the block triangular or, if it is real and its eigenvalues are not, gives it equal diagonal
// elements.
FUNCTION void standardise(Form form, int first) {
    TwoByTwo m = two_by_two(form, first);
    Rotation whole = {ONE, ZERO};
    // Rounding in the first pass may make a nearly real pair real.
    KEEP_ROLLED
    for (int pass = 0; pass < 2 && !is_zero(m.c); pass++) {
        scalar head;
        const Shifts values = eigenvalues_of(m, &head);
        const bool is_pair = !is_zero(values.spread);
        if (is_pair && pass > 0) break;
        const real sum = real_part(add(m.b, m.c)), gap = real_part(subtract(m.a, m.d));
        if (is_pair) head = from_parts(sum + copysign(hypot(sum, gap), sum), 0);
        const Rotation turn = rotation_towards(head, is_pair ? from_parts(-gap, 0) : m.c);
        m = rotated(m, turn);
        m.a = values.first;
        m.d = values.second;
        if (!is_pair) m.c = ZERO;
        // Only real rotations follow one another, and those commute.
        const scalar cosine = multiply(whole.cosine, turn.cosine);
        const scalar sine = multiply(whole.cosine, turn.sine);
        whole.cosine = multiply_subtract(whole.sine, turn.sine, cosine);
        whole.sine = multiply_add(whole.sine, turn.cosine, sine);
    }
    const int second = first + 1;
    const Rotation on_columns = mirrored(whole);
    TEAM_BARRIER();
    if (MEMBER == 0)
        H(first, first) = m.a, H(first, second) = m.b, H(second, first) = m.c,
                 H(second, second) = m.d;
    FOR_MEMBERS (j, first + 2, end_of_kept(form, 0))
        ROTATE_ROW(on_columns, H(first, j), H(second, j));
    FOR_MEMBERS (i, first_kept(form, first), first) ROTATE_ROW(whole, H(i, first), H(i, second));
    FOR_MEMBERS (i, 0, rows_of_z(form)) ROTATE_ROW(whole, Z(i, first), Z(i, second));
    TEAM_BARRIER();
}
