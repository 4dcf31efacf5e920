// The message of register_panel.cl: a partial sum, or a maximum, for each column.

typedef struct ALIGNED_TO(16) {
    scalar of[CAPACITY];
} Message;
