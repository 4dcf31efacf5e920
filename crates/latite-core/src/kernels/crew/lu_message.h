// A row that is nominated as a pivot.

#if IS_DOUBLE
typedef index_t merit_t;
#else
typedef int merit_t;
#endif

typedef struct ALIGNED_TO(16) {
    scalar row[CAPACITY];
    merit_t merit;
    int place;
    scalar reciprocal; // of row[0], if that is moderate
} Message;
