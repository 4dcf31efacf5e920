// The message of register_panel.cl: a candidate for the pivot, with its whole row.

typedef struct ALIGNED_TO(16) {
    scalar row[CAPACITY];
    magnitude_t magnitude;
    int position;
    scalar reciprocal; // of row[0], if that is moderate
} Message;
