// What programs do with a BLAS. Each function prints its results, and `runner.c` calls them by
// name.

#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "blas.h"

static const int zero = 0, one = 1, two = 2, query = -1;

static double* filled(int count, double value) {
    double* values = malloc(count * sizeof *values);
    for (int n = 0; n < count; n++) values[n] = value;
    return values;
}

static double* drawn(int count) {
    double* values = filled(count, 0);
    for (int n = 0; n < count; n++) values[n] = drand48();
    return values;
}

static double* diagonal(int order, double value) {
    double* matrix = filled(order * order, 0);
    for (int n = 0; n < order; n++) matrix[n * order + n] = value;
    return matrix;
}

void dot(void) { printf("%g ", ddot_(&two, filled(2, 3), &one, filled(2, 5), &one)); }

// Prints every bit, so that another library's rounding would show.
void small_problems(void) {
    const int n = 100, band = 7, lwork = 64 * n;
    int pivots[n], info;
    double *x = drawn(n), *y = drawn(n), *work = drawn(lwork);
    printf("%a ", ddot_(&n, x, &one, y, &one));
    dgbsv_(&n, &two, &two, &one, drawn(band * n), &band, pivots, x, &n, &info);
    printf("%d %a ", info, x[0]);
    dgeev_("N", "N", &n, drawn(n * n), &n, x, y, NULL, &one, NULL, &one, work, &lwork, &info, 1, 1);
    printf("%d %a ", info, x[n / 2]);
    dsyev_("V", "L", &n, drawn(n * n), &n, x, work, &lwork, &info, 1, 1);
    printf("%d %a ", info, x[n / 2]);
}

// The active block is negligible beside the isolated eigenvalue.
void active_block(void) {
    const int n = 3;
    int info;
    double h[] = {1e300, 0, 0, 1, 2e-20, 1e-20, 1, 1e-20, 2e-20}, x[3], y[3], work[3];
    dhseqr_("S", "N", &n, &two, &n, h, &n, x, y, NULL, &one, work, &n, &info, 1, 1);
    printf("%d %g %g %g ", info, x[0], x[1] + x[2], x[1] * x[2]);
}

// C += A * B, so a call that wrote C and then ran again would show.
void product(void) {
    enum { N = 200 };
    static float a[N * N], c[N * N];
    for (int n = 0; n < N * N; n++) a[n] = 2, c[n] = 1;
    cblas_sgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, N, N, N, 1, a, N, a, N, 1, c, N);
    printf("%g %g ", c[0], c[N * N - 1]);
}

void forked_product(void) {
    fflush(stdout);
    if (fork() == 0) {
        product();
        fflush(stdout);
        _exit(0);
    }
    wait(NULL);
}

// OpenBLAS accepts both, and the reference neither.
void extensions(void) {
    const double complex unit = 1, a = 1 + 2 * I, b = 3;
    double complex c = 1;
    cblas_zgemm(COLUMN_MAJOR, CONJ_NO_TRANS, NO_TRANS, 1, 1, 1, &unit, &a, 1, &b, 1, &unit, &c, 1);
    double x = 5;
    dgemm_("N", "N", &one, &one, &zero, &(double){1}, &x, &one, &x, &zero, &(double){2}, &x, &one,
           1, 1);
    printf("%g%+gi %g ", creal(c), cimag(c), x);
}

// Latite needs less workspace than LAPACK, so the library that may get the call must answer.
void workspace(void) {
    const int n = 200;
    int info;
    double size;
    dgesdd_("S", &n, &n, NULL, &n, NULL, NULL, &n, NULL, &n, &size, &query, NULL, &info, 1);
    printf("%d %g ", info, size);
}

static void multiply_with_long_options(int order) {
    double* a = filled(order * order, 1);
    dgemm_("No", "Transpose", &order, &order, &order, a, a, &order, a, &order, a,
           filled(order * order, 1), &order, 2, 9);
}

// The first call of each size finds its way, and the second takes the shortcut.
void long_options(void) {
    const int orders[] = {1, 1, 200, 200};
    for (int n = 0; n < 4; n++) multiply_with_long_options(orders[n]);
}

static void* bad_product(void* unused) {
    double x = 1;
    dgemm_("N", "N", &one, &query, &one, &x, &x, &one, &x, &one, &x, &x, &one, 1, 1);
    printf("returned ");
    return NULL;
}

static void* bad_factorization(void* unused) {
    int info;
    dpotrf_("L", &query, NULL, &one, &info, 1);
    printf("returned ");
    return NULL;
}

static void* bad_layout(void* unused) {
    cblas_sgemm(0, NO_TRANS, NO_TRANS, 1, 1, 1, 1, NULL, 1, NULL, 1, 1, NULL, 1);
    printf("returned ");
    return NULL;
}

// The handlers of `handlers.c` end their thread.
static void on_a_thread(void* (*call)(void*)) {
    pthread_t thread;
    pthread_create(&thread, NULL, call, NULL);
    pthread_join(thread, NULL);
}

void bad_fortran(void) {
    on_a_thread(bad_product);
    on_a_thread(bad_factorization);
}

void bad_cblas(void) { on_a_thread(bad_layout); }

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

// As `gfortran -ffpe-trap=invalid,zero,overflow` starts a program.
void enable_traps(void) { feenableexcept(TRAPS); }

void edge_values(void) {
    // The larger order has several panels.
    for (int order = 2, info; order < 300; order *= 100) {
        double* indefinite = diagonal(order, 4);
        indefinite[order * order - 1] = -1;
        dpotrf_("L", &order, indefinite, &order, &info, 1);
        printf("%d ", info);
    }
    // The longer vector is shared among threads.
    for (int length = 1; length <= 1000000; length *= 1000)
        printf("%g ", dnrm2_(&length, filled(length, 1e200), &one));
    printf("%s ", fegetexcept() == TRAPS && !fetestexcept(TRAPS) ? "restored" : "CHANGED");
}

// Leaves this many bytes of address space.
static void limit_memory(size_t room) {
    size_t pages;
    FILE* sizes = fopen("/proc/self/statm", "r");
    if (fscanf(sizes, "%zu", &pages) != 1) abort();
    fclose(sizes);
    setrlimit(RLIMIT_AS, &(struct rlimit){pages * getpagesize() + room, RLIM_INFINITY});
}

void invert_without_memory(void) {
    const int n = 1000;
    int pivots[n], info;
    for (int row = 0; row < n; row++) pivots[row] = row + 1;
    double *a = diagonal(n, 4), *work = drawn(n);
    limit_memory(0.5 * n * n * sizeof *a);
    dgetri_(&n, a, &n, pivots, work, &n, &info);
    printf("%d %g ", info, a[0]);
}

// OpenBLAS maps its buffer on first use, and never returns if it cannot. Only it takes this call.
void start_openblas(void) {
    const int n = 200;
    const double complex unit = 1, *a = calloc(n * n, sizeof *a);
    cblas_zgemm(COLUMN_MAJOR, CONJ_NO_TRANS, NO_TRANS, n, n, n, &unit, a, n, a, n, &unit,
                calloc(n * n, sizeof *a), n);
}

// There is room to save A and B, and to overwrite B with its factor, but not to finish.
void run_out_of_memory_midway(void) {
    const int n = 1400, lwork = 1 + 6 * n + 2 * n * n, liwork = 3 + 5 * n;
    int iwork[liwork], info;
    double *a = diagonal(n, 8), *b = diagonal(n, 4), *values = drawn(n), *work = drawn(lwork);
    limit_memory(3.7 * n * n * sizeof *a);
    dsygvd_(&one, "V", "L", &n, a, &n, b, &n, values, work, &lwork, iwork, &liwork, &info, 1, 1);
    printf("%d %g ", info, values[0]);
}
