// Prints the least time of some calls that are too small for a GPU, in nanoseconds.
// `scripts/bench-drop-in` runs it with and without the drop-in library.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../tests/drop_in/blas.h"

enum { N = 100, CELLS = N * N, LWORK = 64 * N };
static const int n = N, one = 1, lwork = LWORK;
static double input[CELLS], a[CELLS], vectors[CELLS], x[N], y[N], work[LWORK];
static int pivots[N], info;

static void dot(void) { ddot_(&(int){8}, input, &one, input + 8, &one); }

static void solve_band(int width) {
    const int rows = 3 * width + 1;
    memcpy(a, input, rows * N * sizeof *a);
    memcpy(x, input, sizeof x);
    dgbsv_(&n, &width, &width, &one, a, &rows, pivots, x, &n, &info);
}

static void narrow_band(void) { solve_band(2); }
static void wide_band(void) { solve_band(10); }

static void general(void) {
    memcpy(a, input, sizeof a);
    dgeev_("N", "V", &n, a, &n, x, y, NULL, &one, vectors, &n, work, &lwork, &info, 1, 1);
}

static void symmetric(void) {
    memcpy(a, input, sizeof a);
    dsyev_("V", "L", &n, a, &n, x, work, &lwork, &info, 1, 1);
}

static void multiply(void) {
    const int order = 32;
    dgemm_("N", "N", &order, &order, &order, &(double){1}, input, &n, input, &n, &(double){0}, a,
           &n, 1, 1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * time.tv_sec + time.tv_nsec;
}

// Takes the least of as many batches as fit in a fifth of a second.
static void measure(const char* name, void (*call)(void), int batch) {
    double least = INFINITY;
    for (double end = now() + 2e8, start; (start = now()) < end;) {
        for (int count = 0; count < batch; count++) call();
        least = fmin(least, (now() - start) / batch);
    }
    if (info) exit(EXIT_FAILURE);
    printf("%s\t%.1f\n", name, least);
}

int main(void) {
    for (int cell = 0; cell < CELLS; cell++) input[cell] = drand48() - 0.5;
    measure("`ddot`, n = 8", dot, 10000);
    measure("`dgemm`, n = 32", multiply, 50);
    measure("`dgbsv`, n = 100, kl = ku = 2", narrow_band, 10);
    measure("`dgbsv`, n = 100, kl = ku = 10", wide_band, 10);
    measure("`dgeev`, n = 100, with vectors", general, 1);
    measure("`dsyev`, n = 100, with vectors", symmetric, 1);
}
