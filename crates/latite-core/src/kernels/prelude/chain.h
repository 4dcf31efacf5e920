// A batch of real tridiagonal or, if IS_BIDIAGONAL, bidiagonal matrices, cut into nodes. See
// chain.rs.

#define UNIT_ROUNDOFF BY_PRECISION(0x1p-24f, 0x1p-53)
// Stands for a null vector's value, so that it sorts after a singular value of zero.
#define NULL_VALUE (-1)

typedef struct {
    index_t matrix;
    index_t first; // its first column
    int size;
} Node;

FUNCTION Node nth_node(ChainArgument chain, index_t number) {
    Node node;
    node.matrix = chain.nodes == 1 ? number : number / chain.nodes;
    node.first = (number - node.matrix * chain.nodes) * chain.capacity;
    node.size = clipped(chain.order + chain.has_null_vectors - node.first, chain.capacity);
    return node;
}

// A cell of the diagonal or, `below` it, of the next. It is zero outside the matrix.
FUNCTION real entry_of(GLOBAL const real* buffer, ChainArgument chain, Node node, int index,
                       int below) {
    const index_t col = node.first + index;
    if (col < 0 || col + below >= chain.order) return 0;
    return buffer[matrix_start(chain.strides, node.matrix) + at(chain.strides, col + below, col)];
}

// The order of a node's results: eigenvalues rise and singular values fall. Equal ones keep theirs.
FUNCTION bool precedes(real value, int index, real other, int other_index) {
    return value == other ? index < other_index : IS_BIDIAGONAL ? value > other : value < other;
}
