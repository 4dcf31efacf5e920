// Adds up the values of `ways` threads that lie `gap` apart, as a tree. The first of them gets the
// sum. Both numbers are powers of two. Every thread of the work-group must call it, and `shared`
// has an element for each.
FUNCTION scalar sum_over_threads(scalar own, int ways, int gap, LOCAL scalar* shared) {
    const int way = THREAD / gap & (ways - 1);
    KEEP_ROLLED
    for (int left = ways / 2; left > 0; left /= 2) {
        if (way >= left && way < 2 * left) shared[THREAD] = own;
        LOCAL_BARRIER();
        if (way < left) own = add(own, shared[THREAD + left * gap]);
    }
    return own;
}
