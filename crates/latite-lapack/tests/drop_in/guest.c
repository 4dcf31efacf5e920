// Multiplies from each place where a library can trip, and prints the places where it was right.

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
            const double*, const int*, const double*, const int*, const double*, double*,
            const int*);
void cblas_dtrsv(int, int, int, int, int, const double*, int, double*, int);

void cblas_daxpy(int, double, const double*, int, double*, int);
void cblas_dswap(int, double*, int, double*, int);
double cblas_dsdot(int, const float*, int, const float*, int);
size_t cblas_idamax(int, const double*, int);
float complex cdotc_(const int*, const float complex*, const int*, const float complex*,
                     const int*);
int lsame_(const char*, const char*);

void dgetrs_(const char*, const int*, const int*, const double*, const int*, const int*, double*,
             const int*, int*);
void dgesv_(const int*, const int*, double*, const int*, int*, double*, const int*, int*);
void sgeqrf_(const int*, const int*, float*, const int*, float*, float*, const int*, int*);
void dgels_(const char*, const int*, const int*, const int*, double*, const int*, double*,
            const int*, double*, const int*, int*);

// Large enough for the library to use its threads.
enum { ORDER = 200, CELLS = ORDER * ORDER };

// C += A * B, so a call that wrote C and then ran again would show.
static int multiplies(double value) {
    double *a = malloc(3 * CELLS * sizeof *a), *b = a + CELLS, *c = b + CELLS;
    for (int n = 0; n < CELLS; n++) a[n] = value, b[n] = n / ORDER, c[n] = n;
    const int order = ORDER;
    const double one = 1;
    dgemm_("n", "No transpose", &order, &order, &order, &one, a, &order, b, &order, &one, c,
           &order);
    int is_right = 1;
    for (int n = 0; n < CELLS; n++) is_right &= c[n] == n + ORDER * value * (n / ORDER);
    free(a);
    return is_right;
}

// What Netlib's testers of level 1 leave out: long vectors, and increments of zero in an output.
static int handles_vectors(void) {
    enum { LENGTH = 70000 };
    static float narrow[LENGTH];
    static double wide[LENGTH];
    for (int n = 0; n < LENGTH; n++) narrow[n] = 4097, wide[n] = n == 66666 ? -9 : n % 7;
    double total = 1, three[] = {1, 2, 3};
    cblas_daxpy(3, 10, three, 1, &total, 0);
    cblas_dswap(3, three, -1, &total, 0);
    const float complex z = 1 + 2 * I, w = 3 * I;
    const int one = 1;
    return total == 1 && three[0] == 2 && three[1] == 3 && three[2] == 61 &&
           cblas_dsdot(LENGTH, narrow, 1, narrow, -1) == 4097.0 * 4097 * LENGTH &&
           cblas_idamax(LENGTH / 2, wide, 2) == 33333 &&
           cdotc_(&one, &z, &one, &w, &one) == 6 + 3 * I && lsame_("a", "A") && !lsame_("a", "B");
}

// What LAPACK's testers leave out: any pivots, a singular system's B, queries, and the largest
// numbers.
static int solves(void) {
    const int one = 1, two = 2, three = 3, query = -1, wide = (1 << 24) + 1,
              backwards[] = {3, 1, 2};
    int infos[5], pivots[2];
    double identity[9] = {1, [4] = 1, [8] = 1}, x[] = {1, 2, 3};
    dgetrs_("N", &three, &one, identity, &three, backwards, x, &three, infos);
    double singular[] = {1, 2, 2, 4}, b[] = {5, 6};
    dgesv_(&two, &one, singular, &two, pivots, b, &two, infos + 1);
    float size;
    sgeqrf_(&one, &wide, NULL, &one, NULL, &size, &query, infos + 2);
    double huge[] = {0x3p1022, 0x3p1022}, fit[] = {0x3p1021, 0x3p1021}, work[2];
    dgels_("N", &two, &one, &one, huge, &two, fit, &two, work, &query, infos + 3);
    dgels_("N", &two, &one, &one, huge, &two, fit, &two, work, &(int){work[0]}, infos + 4);
    return x[0] == 2 && x[1] == 1 && x[2] == 3 && infos[1] == 2 && b[0] == 5 && b[1] == 6 &&
           (double)size >= wide && fit[0] > 0.5 - 1e-15 && fit[0] < 0.5 + 1e-15 &&
           !(infos[0] | infos[2] | infos[3] | infos[4]);
}

static void report(const char* place, int is_right) {
    printf("%s ", is_right ? place : "WRONG");
    fflush(stdout);
}

static void at_exit(void) { report("exit", multiplies(3)); }

int main(void) {
    alarm(120);
    atexit(at_exit);

    int wrong = 0;
#pragma omp parallel for num_threads(4) reduction(+ : wrong)
    for (int n = 0; n < 12; n++) wrong += !multiplies(n);
    report("threads", !wrong);
    report("main", multiplies(1));
    atexit(at_exit);

    if (fork() == 0) {
        alarm(120);
        _exit(multiplies(2));
    }
    int status;
    wait(&status);
    report("fork", WIFEXITED(status) && WEXITSTATUS(status) == 1);

    // With no work for A and B, they may be null.
    const int one = 1, negative = -1;
    const double zero = 0, two = 2;
    double x = 5;
    dgemm_("N", "N", &one, &one, &one, &zero, NULL, &one, NULL, &one, &two, &x, &one);
    dgemm_("N", "N", &one, &negative, &one, &two, &two, &one, &two, &one, &two, &x, &one);
    cblas_dtrsv(101, 121, 111, 131, 1, &two, 1, &x, 0);
    report("arguments", x == 10);
    report("vectors", handles_vectors());
    report("systems", solves());
}
