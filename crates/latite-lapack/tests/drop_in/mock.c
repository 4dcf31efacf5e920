// A BLAS that shows what it is given, and whose `ddot_` no real one could be taken for.

#include <stdio.h>

#include "blas.h"

double ddot_(Int n, const double* x, Int incx, const double* y, Int incy) { return -1; }

void dgemm_(Text transa, Text transb, Int m, Int n, Int k, const double* alpha, const double* a,
            Int lda, const double* b, Int ldb, const double* beta, double* c, Int ldc,
            size_t of_transa, size_t of_transb) {
    printf("%.*s,%.*s,%d,%g ", (int)of_transa, transa, (int)of_transb, transb, *ldc, *c);
}
