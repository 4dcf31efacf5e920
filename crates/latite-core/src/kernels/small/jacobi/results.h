// Stores the results of kernels that have a thread for each matrix.
//
// Vectors pass through local memory, so that neighbouring threads write neighbouring elements. That
// also sorts them, which registers cannot do by an index.
//
// Defines: PITCH, the elements of local memory for each thread.

// The threads that store their matrices together. On a processor each stores its own, since with
// any barrier PoCL 5 ends the sweeps early, or loses a thread's arrays.
#if IS_UNROLLED
#define SHARERS THREADS
#define SHARERS_BARRIER FULL_BARRIER
#else
#define SHARERS 1
#define SHARERS_BARRIER()
#endif

FUNCTION index_t own_number(index_t group) { return group * THREADS + THREAD; }

// Stores the matrices that a work-group's threads have put, by columns, into local memory.
FUNCTION void store_staged(LOCAL const scalar* staged, int rows, int cols, index_t group,
                           index_t count, GLOBAL scalar* buffer, ConjStrides strides) {
    const int leader = SHARERS > 1 ? 0 : THREAD;
    const index_t first = group * THREADS + leader;
    const int elements = rows * cols, total = elements * clipped(count - first, SHARERS);
    staged += leader * PITCH;
    // The barrier orders global memory too, since the vectors may overwrite A.
    SHARERS_BARRIER();
    for (int number = THREAD - leader; number < total; number += SHARERS) {
        const int matrix = number / elements;
        const Position own = nth_position(number % elements, rows, cols, strides.strides);
        buffer[offset_of(strides, first + matrix, own.row, own.col)] =
            conjugate_if(strides.conjugates, staged[matrix * PITCH + own.col * rows + own.row]);
    }
    SHARERS_BARRIER();
}

// Sorts a matrix's values, undoes their scaling and stores them. Gives the greatest in size.
FUNCTION real store_values(const real* found, int power, Survey survey, bool is_ascending,
                           GLOBAL real* values, Strides strides) {
    real largest = 0;
    UNROLL_ON_GPU
    for (int j = 0; j < COLS; j++) {
        const real value = ldexp(found[j], -power);
        values[at(strides, place_of(found, j, is_ascending), 0)] = value + nan_if_spoilt(survey);
        largest = fmax(largest, fabs(value));
    }
    return largest;
}
