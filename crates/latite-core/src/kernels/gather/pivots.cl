// Copies the pivots of listed matrices to those of their padded batch, or the pivots and statuses
// back. A thread takes one pivot, and that of the first step takes the status too.

typedef struct {
    index_t matrix;
    index_t first_step;
    int rows;
    int steps;
} Seat;

KERNEL gather_pivots(index_t first_group, index_t first_seat, index_t count, int capacity,
                     int is_outwards, GLOBAL const Seat* seats, GLOBAL int* pivots,
                     GLOBAL int* statuses, GLOBAL int* dense_pivots, GLOBAL int* dense_statuses) {
    const index_t number = GROUP * THREADS + THREAD, matrix = number / max(capacity, 1);
    if (matrix >= count) return;
    const int step = number - matrix * max(capacity, 1);
    const Seat seat = seats[first_seat + matrix];
    const bool has_pivot = step < min(capacity, seat.steps);
    if (!is_outwards) {
        if (step < capacity)
            dense_pivots[number] = has_pivot ? pivots[seat.first_step + step] : step;
        return;
    }
    // A NaN may have spread to the padding, and made a row of that the pivot.
    if (has_pivot) pivots[seat.first_step + step] = min(dense_pivots[number], seat.rows - 1);
    if (step == 0) {
        const int status = dense_statuses[matrix];
        statuses[seat.matrix] = max(status, -status) <= seat.steps ? status : 0;
    }
}
