// A view reaches a kernel as two parameters: its buffer and its `Strides`.

// The only way to a matrix. In a paged view, the position that the strides give is on a page of
// 2^32 bytes, and a table says where the middle of each page really is.
FUNCTION index_t matrix_start(Strides strides, index_t matrix) {
    const index_t start = strides.offset + matrix * strides.batch;
#if READS_PAGES
    if (strides.pages) {
        const index_t byte = start * (1 << strides.element_bits), within = (int)byte;
        // A thread past the end of a batch may ask for a matrix that it will not touch.
        const unsigned page = min((unsigned)((byte - within) >> 32), (unsigned)strides.last_page);
        const index_t origin = ((GLOBAL const index_t*)strides.pages)[page];
        // The shift would hide a misaligned pointer, at which the hardware faults.
        if (origin & ((1 << strides.element_bits) - 1)) FAULT();
        return (origin + within) >> strides.element_bits;
    }
#endif
    return start;
}

FUNCTION index_t at(Strides strides, index_t row, index_t col) {
    return row * strides.row + col * strides.col;
}

// How much of a block of `size` exists, when `remaining` rows or columns are left of the matrix.
FUNCTION int clipped(index_t remaining, int size) {
    return remaining >= size ? size : remaining > 0 ? (int)remaining : 0;
}

typedef struct {
    int row;
    int col;
} Position;

// Numbers the elements of a block in the order of memory, so that adjacent threads take adjacent
// elements.
FUNCTION Position nth_position(unsigned number, unsigned rows, unsigned cols, Strides strides) {
    const index_t down = strides.row < 0 ? -strides.row : strides.row;
    const index_t across = strides.col < 0 ? -strides.col : strides.col;
    Position position;
    position.row = across < down ? number / cols : number % rows;
    position.col = across < down ? number % cols : number / rows;
    return position;
}
