// A thread for each element, down the columns of a whole batch.

typedef struct {
    index_t matrix;
    int row;
    int col;
} Place;

// The matrix is past the end of the batch if the thread has no element.
FUNCTION Place place_of(Elements elements, index_t number) {
    const index_t batch_col = number / elements.rows, matrix = batch_col / elements.cols;
    const Place place = {matrix, (int)(number - batch_col * elements.rows),
                         (int)(batch_col - matrix * elements.cols)};
    return place;
}

FUNCTION index_t offset_at(Strides strides, Place place) {
    return matrix_start(strides, place.matrix) + at(strides, place.row, place.col);
}
