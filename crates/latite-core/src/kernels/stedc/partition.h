// A batch of real tridiagonal or bidiagonal matrices, cut into nodes as partition.rs describes.
//
// Defines: IS_BIDIAGONAL.

#define UNIT_ROUNDOFF BY_PRECISION(0x1p-24f, 0x1p-53)
// The value that a null vector is given, so that it sorts after a singular value of zero.
#define NULL_VALUE (-1)

typedef struct {
    index_t matrix;
    index_t first; // its first column
    int size;
} Node;

FUNCTION Node nth_node(PartitionShape shape, index_t number) {
    Node node;
    node.matrix = shape.nodes == 1 ? number : number / shape.nodes;
    node.first = (number - node.matrix * shape.nodes) * shape.capacity;
    node.size = clipped(shape.order + shape.has_null_vectors - node.first, shape.capacity);
    return node;
}

// An element of the diagonal or, with `below` = 1, of the subdiagonal. It is zero outside the
// matrix.
FUNCTION real entry_of(GLOBAL const real* buffer, PartitionShape shape, Node node, int index,
                       int below) {
    const index_t col = node.first + index;
    if (col < 0 || col + below >= shape.order) return 0;
    return buffer[matrix_start(shape.strides, node.matrix) + at(shape.strides, col + below, col)];
}

// Orders a node's results: eigenvalues ascend, singular values descend, and ties go by index.
FUNCTION bool precedes(real value, int index, real other, int other_index) {
    return value == other ? index < other_index : IS_BIDIAGONAL ? value > other : value < other;
}
