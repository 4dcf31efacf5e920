// Reduces a column of each matrix, which is a diagonal or the singular values, to a status, a rank
// or a determinant. LAPACK has no counterpart.
//
// WAYS neighbouring threads share a column. Each takes every WAYS-th element, and they merge in a
// tree.
//
// Defines: WAYS.

// A failure's number is its row, plus UNUSABLE if its value is finite. The least one is reported.
enum { UNUSABLE = 1 << 30, NO_FAILURE = 2147483647 };

// A determinant is digits * 2^number, which cannot overflow. The other operations use the number.
typedef struct {
    scalar digits;
    int number;
} Partial;

FUNCTION scalar shifted(scalar z, int power) {
    return from_parts(ldexp(real_part(z), power), ldexp(imaginary_part(z), power));
}

FUNCTION Partial normalised(scalar value, int power) {
    const real size = fmax(fabs(real_part(value)), fabs(imaginary_part(value)));
    const int own = is_finite(value) && size > 0 ? ilogb(size) : 0;
    Partial partial;
    partial.digits = shifted(value, -own);
    partial.number = power + own;
    return partial;
}

FUNCTION Partial merged(Operation operation, Partial first, Partial second) {
    if (operation >= Operation_Determinant)
        return normalised(multiply(first.digits, second.digits), first.number + second.number);
    first.number = operation == Operation_Rank ? first.number + second.number
                                               : min(first.number, second.number);
    return first;
}

// The statuses and the rank go to `integers`. A determinant or its sign goes to `values`.
KERNEL summary(index_t first_group, Operation operation, index_t rows, index_t count,
               GLOBAL const scalar* column, ConjStrides strides, GLOBAL const int* pivots,
               index_t pivot_stride, real tolerance, GLOBAL int* integers, GLOBAL scalar* values,
               ConjStrides result_strides, GLOBAL real* logarithms, Strides logarithm_strides) {
    LOCAL_ARRAY(scalar, digits, THREADS);
    LOCAL_ARRAY(int, numbers, THREADS);
    const index_t matrix = (GROUP * THREADS + THREAD) / WAYS;
    const index_t length = matrix < count ? rows : 0;
    const int way = THREAD % WAYS;

    Partial own = normalised(from_parts(1, 0), operation < Operation_Rank ? NO_FAILURE : 0);
    for (index_t row = way; row < length; row += WAYS) {
        const scalar value = value_at(column, strides, matrix, row, 0);
        Partial next = own;
        if (operation >= Operation_Determinant) {
            const bool is_swapped = pivots[matrix * pivot_stride + row] != row;
            next = normalised(is_swapped ? negate(value) : value, 0);
        } else if (operation == Operation_Rank) {
            const real largest = real_part(value_at(column, strides, matrix, 0, 0));
            next.number = real_part(value) > tolerance * largest;
        } else {
            const bool is_usable =
                operation == Operation_FiniteStatus ||
                (operation == Operation_RootStatus ? real_part(value) > 0 : !is_zero(value));
            next.number = !is_finite(value) ? row : is_usable ? NO_FAILURE : UNUSABLE + row;
        }
        own = merged(operation, own, next);
    }

    KEEP_ROLLED
    for (int distance = 1; distance < WAYS; distance *= 2) {
        digits[THREAD] = own.digits;
        numbers[THREAD] = own.number;
        LOCAL_BARRIER();
        Partial other;
        other.digits = digits[THREAD ^ distance];
        other.number = numbers[THREAD ^ distance];
        own = merged(operation, own, other);
        LOCAL_BARRIER();
    }

    if (way > 0 || matrix >= count) return;
    const index_t place = offset_of(result_strides, matrix, 0, 0);
    const scalar result = conjugate_if(result_strides.conjugates, own.digits);
    if (operation == Operation_Determinant) {
        values[place] = shifted(result, own.number);
    } else if (operation == Operation_LogDeterminant) {
        const real size = modulus(result), ln_2 = BY_PRECISION(0x1.62e43p-1f, 0x1.62e42fefa39efp-1);
        // Some devices miss even x / |x| by a place or two.
        const scalar unit = divide_by_real(result, size);
        values[place] = size == 0 ? ZERO : IS_COMPLEX ? unit : from_parts(rint(real_part(unit)), 0);
        logarithms[matrix_start(logarithm_strides, matrix)] = log(size) + own.number * ln_2;
    } else if (operation == Operation_Rank) {
        integers[place] = own.number;
    } else {
        const int info = own.number % UNUSABLE + 1;
        integers[place] = own.number == NO_FAILURE ? 0 : own.number >= UNUSABLE ? info : -info;
    }
}
