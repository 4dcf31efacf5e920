// The routines that the C programs call. Fortran's take the lengths of their strings last.

#include <complex.h>
#include <stddef.h>

typedef const int* Int;
typedef const char* Text;

enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102, NO_TRANS = 111, CONJ_NO_TRANS = 114 };

double ddot_(Int, const double*, Int, const double*, Int);
double dnrm2_(Int, const double*, Int);
void dgemm_(Text, Text, Int, Int, Int, const double*, const double*, Int, const double*, Int,
            const double*, double*, Int, size_t, size_t);
void cblas_sgemm(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                 float*, int);
void cblas_zgemm(int, int, int, int, int, int, const double complex*, const double complex*, int,
                 const double complex*, int, const double complex*, double complex*, int);

void dpotrf_(Text, Int, double*, Int, int*, size_t);
void dgetri_(Int, double*, Int, Int, double*, Int, int*);
void dgbsv_(Int, Int, Int, Int, double*, Int, int*, double*, Int, int*);
void dgeev_(Text, Text, Int, double*, Int, double*, double*, double*, Int, double*, Int, double*,
            Int, int*, size_t, size_t);
void dhseqr_(Text, Text, Int, Int, Int, double*, Int, double*, double*, double*, Int, double*, Int,
             int*, size_t, size_t);
void dsyev_(Text, Text, Int, double*, Int, double*, double*, Int, int*, size_t, size_t);
void dgesdd_(Text, Int, Int, double*, Int, double*, double*, Int, double*, Int, double*, Int, int*,
             int*, size_t);
void dsygvd_(Int, Text, Text, Int, double*, Int, double*, Int, double*, double*, Int, int*, Int,
             int*, size_t, size_t);

void xerbla_(Text, Int, size_t);
void cblas_xerbla(int, Text, Text, ...);
