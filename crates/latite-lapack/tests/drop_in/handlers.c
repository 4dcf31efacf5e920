// Handlers of bad arguments that never return, like R's and Octave's. These unwind their thread.

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "blas.h"

void xerbla_(Text routine, Int place, size_t length) {
    const char* blank = memchr(routine, ' ', length);
    printf("%.*s:%d ", (int)(blank ? blank - routine : length), routine, *place);
    pthread_exit(NULL);
}

void cblas_xerbla(int place, Text routine, Text format, ...) {
    printf("%s:%d ", routine, place);
    pthread_exit(NULL);
}
