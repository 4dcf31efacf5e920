// A number for each column.

typedef struct ALIGNED_TO(16) {
    scalar of[CAPACITY];
} Message;
