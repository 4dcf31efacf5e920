// Multiplies from each place where a library can trip, and prints the places where it was right.

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
            const double*, const int*, const double*, const int*, const double*, double*,
            const int*);
void cblas_dtrsv(int, int, int, int, int, const double*, int, double*, int);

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
}
