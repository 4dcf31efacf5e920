// Fails each matrix whose estimated error is about as large as its result, with a thread for each.
// Both sizes are a `Scale` of scale.h, whose first integer is an exponent plus a bias, or 0 for
// zero.

KERNEL compare_sizes(index_t first_group, Elements elements, Comparison comparison,
                     GLOBAL const int* of_errors, GLOBAL const int* of_results,
                     GLOBAL int* statuses, Strides status_strides) {
    const index_t matrix = OWN_TEAM;
    if (matrix >= elements.count) return;
    const int error = of_errors[2 * matrix], result = of_results[2 * matrix];
    if (result > 0 && error <= comparison.max_size && result - error < comparison.min_bits)
        statuses[matrix_start(status_strides, matrix)] = comparison.status;
}
