// What the variants of C = alpha * A * B + beta * C share: which tile of C a work-group computes,
// and how its threads share out the reading of A and B.
//
// B arrives transposed, so both operands are `outer` x `depth`, and one piece of code reads either.
// A slab is an operand's part of a tile: its outer extent by TILE_DEPTH. A line of a slab is a row
// or a column, whichever is contiguous in memory. Lines are read in packs of PACK elements.
//
// The depth may be cut into slices (split-K). Each then has a matrix of C to itself, which is not
// rounded to 16 bits.
//
// Defines: TILE_ROWS, TILE_COLS, TILE_DEPTH and BAND, which are parameters of the family;
// A_ALONG_DEPTH and B_ALONG_DEPTH, for an operand that is contiguous in depth; ALIGNED and PACK.

typedef struct {
    index_t matrix; // of A and B
    index_t output; // the matrix of C
    index_t first_depth;
    index_t depth;
    index_t row; // the first row and column in C
    index_t col;
    int rows; // fewer than TILE_ROWS and TILE_COLS at the edge
    int cols;
    int min_below; // the range of row - col, within the tile, that is written
    int max_below;
} Tile;

// Groups go down bands of BAND tiles, so that those running together share slabs in the L2 cache.
FUNCTION Tile locate_tile(Problem problem, index_t group) {
    const index_t down = (problem.rows + TILE_ROWS - 1) / TILE_ROWS;
    const index_t across = (problem.cols + TILE_COLS - 1) / TILE_COLS;
    const index_t in_matrix = group % (down * across);
    const index_t band_top = in_matrix / (BAND * across) * BAND;
    const index_t in_band = in_matrix - band_top * across;
    const int band_height = clipped(down - band_top, BAND);

    Tile tile;
    tile.output = tile.matrix = group / (down * across);
    if (problem.slices > 1) tile.matrix /= problem.slices;
    tile.first_depth = (tile.output - tile.matrix * problem.slices) * problem.slice_depth;
    tile.depth = SMALLER(problem.slice_depth, problem.depth - tile.first_depth);
    tile.row = (band_top + in_band % band_height) * TILE_ROWS;
    tile.col = in_band / band_height * TILE_COLS;
    tile.rows = clipped(problem.rows - tile.row, TILE_ROWS);
    tile.cols = clipped(problem.cols - tile.col, TILE_COLS);
    const int diagonal =
        clipped(tile.col - tile.row + TILE_COLS, TILE_ROWS + TILE_COLS) - TILE_COLS;
    tile.min_below = problem.writes_above ? -TILE_COLS : diagonal;
    tile.max_below = problem.writes_below ? TILE_ROWS : diagonal;
    return tile;
}

FUNCTION bool is_masked_out(Tile tile) {
    return tile.min_below >= tile.rows || tile.max_below <= -tile.cols;
}

typedef struct {
    int outer;
    int depth;
} Place;

FUNCTION Place place(bool along_depth, int line, int pack) {
    Place result;
    result.outer = along_depth ? line : pack * PACK;
    result.depth = along_depth ? pack * PACK : line;
    return result;
}

// One thread's share of an operand. All but `next` and `extent` is known when compiling.
typedef struct {
    GLOBAL const element* next; // the thread's first pack of the next slab
    index_t outer_stride;
    index_t depth_stride;
    int extent;      // the slab's outer extent within the matrix
    int full_extent; // and within the tile
    bool along_depth;
    int line_threads;    // the threads that read one line together
    int line_iterations; // the packs of one line that each of them reads
    int lines;
    int lines_at_once; // any threads that are left over read nothing
    Place first;
} Reader;

FUNCTION int packs_per_thread(Reader reader) {
    return (reader.lines + reader.lines_at_once - 1) / reader.lines_at_once *
           reader.line_iterations;
}

FUNCTION Reader open_reader(GLOBAL const element* buffer, Strides strides, Tile tile, index_t outer,
                            int extent, int full_extent, bool along_depth) {
    const int line_packs = (along_depth ? TILE_DEPTH : full_extent) / PACK;
    Reader reader;
    reader.outer_stride = ALIGNED && !along_depth ? 1 : strides.row;
    reader.depth_stride = ALIGNED && along_depth ? 1 : strides.col;
    reader.extent = extent;
    reader.full_extent = full_extent;
    reader.along_depth = along_depth;
    reader.line_threads = SMALLER(line_packs, THREADS);
    reader.line_iterations = line_packs / reader.line_threads;
    reader.lines = along_depth ? full_extent : TILE_DEPTH;
    reader.lines_at_once = THREADS / reader.line_threads;
    reader.first = place(along_depth, THREAD / reader.line_threads, THREAD % reader.line_threads);
    reader.next = buffer + matrix_start(strides, tile.matrix) +
                  (outer + reader.first.outer) * reader.outer_stride +
                  (tile.first_depth + reader.first.depth) * reader.depth_stride;
    PIN(reader.next);
    return reader;
}

typedef struct {
    GLOBAL const element* from;
    Place to;
    Place step;  // from the thread's first pack
    bool exists; // the threads may outnumber the packs that are left
    int count;   // its elements that lie in the matrix; the others are taken as zero
} PackSource;

// Locates the thread's pack of this number in the next slab, of which `depth` lies in the matrix.
FUNCTION PackSource locate_pack(Reader reader, int iteration, int depth) {
    const int line = iteration / reader.line_iterations * reader.lines_at_once;
    const Place step =
        place(reader.along_depth, line, iteration % reader.line_iterations * reader.line_threads);
    PackSource pack;
    pack.step = step;
    pack.from = reader.next + step.outer * reader.outer_stride + step.depth * reader.depth_stride;
    pack.to.outer = reader.first.outer + step.outer;
    pack.to.depth = reader.first.depth + step.depth;
    const int readers = min(reader.lines_at_once, reader.lines - line) * reader.line_threads;
    pack.exists = readers == THREADS || THREAD < readers;

    const int outer_left = reader.extent - pack.to.outer, depth_left = depth - pack.to.depth;
    const int along = reader.along_depth ? depth_left : outer_left;
    const int across = reader.along_depth ? outer_left : depth_left;
    pack.count = across > 0 ? max(0, min(along, PACK)) : 0;
    return pack;
}

FUNCTION index_t elements_between(Reader reader, Place from, Place to) {
    return (to.outer - from.outer) * reader.outer_stride +
           (to.depth - from.depth) * reader.depth_stride;
}

FUNCTION void advance(Reader* reader) { reader->next += TILE_DEPTH * reader->depth_stride; }
