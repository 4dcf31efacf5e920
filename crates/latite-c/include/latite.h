// Latite: dense linear algebra on CUDA, OpenCL and the CPU. docs/c.md is the guide.
//
// This file is generated from the crate's sources: `LATITE_BLESS=1 cargo test --test header`.
//
// A routine checks its operands, enqueues its work and returns, unless it says that it waits. Its
// operands have one type unless it says otherwise, and no output overlaps another operand.

#ifndef LATITE_H
#define LATITE_H

#include <stdint.h>

// The size and the place of each matrix of a batch, which may all differ. Threads may share a list.
//
// The first call with some lists sorts their matrices by size, and waits. The lists remember that, so
// keep them for as long as the sizes hold.
typedef struct latite_list latite_list;

// An in-order queue on a device, with its scratch. Threads may share one.
typedef struct latite_queue latite_queue;

// A coefficient. It is rounded to the operands' type, and for a real type `im` must be 0.
typedef struct {
  // The real part.
  double re;
  // The imaginary part.
  double im;
} latite_number;

// The type of an element.
typedef int32_t latite_type;

// The flags of a `latite_matrix`, which combine by bitwise or.
typedef uint32_t latite_flags;

// A batch of matrices. Element (i, j) of matrix m lies `offset + i * row_stride + j * col_stride +
// m * batch_stride` elements after `data`. An input with one matrix serves a whole batch.
typedef struct {
  // A device pointer on CUDA, a `cl_mem` on OpenCL, and a host pointer on "cpu".
  void *data;
  // The type of the elements.
  latite_type type;
  // How the elements are found and read.
  latite_flags flags;
  // The distance from `data` to the first element.
  int64_t offset;
  // The rows of each matrix.
  int64_t rows;
  // The columns of each matrix.
  int64_t cols;
  // The number of matrices.
  int64_t count;
  // The distance from one row to the next.
  int64_t row_stride;
  // The distance from one column to the next.
  int64_t col_stride;
  // The distance from one matrix to the next.
  int64_t batch_stride;
} latite_matrix;

// What a call returns. A matrix that cannot be factored does not fail the call: it gets a status.
typedef int32_t latite_code;

// BLAS's `trans`, for the matrices that `latite_transpose` cannot transpose: those that are given by
// their factors, or in banded or packed storage.
typedef int32_t latite_trans;

// A norm of a matrix.
typedef int32_t latite_norm;

// Enqueues y = A * x on the solver's queue, and returns 0. x and y are dense vectors that the solver
// owns.
typedef int (*latite_operator)(void *context, latite_matrix x, latite_matrix y);

// Replaces each of the host's numbers by its sum over all processes, and returns 0.
typedef int (*latite_global_sum)(void *context, double *numbers, int64_t count);

// A system and how to solve it. Start from all zeros: only `apply` is needed.
typedef struct {
  // Multiplies by A. In mixed precision it is called in both types, and `x.type` says which.
  latite_operator apply;
  // Multiplies by an approximation of A's inverse, in the type of the iterations.
  latite_operator precondition;
  // Sums over several processes, each of which holds a part of every vector.
  latite_global_sum global_sum;
  // The first argument of each callback.
  void *context;
  // The largest |b - A * x| / |b| of a solution. 0 stands for the square root of the type's unit
  // roundoff.
  double tolerance;
  // The limit on the iterations. 0 stands for 10,000.
  int64_t max_iterations;
  // For mixed precision, the type of the iterations: `LATITE_F32` or `LATITE_C32`, `LATITE_F16` or
  // `LATITE_BF16`. In the last two, a complex element is two rows.
  latite_type inner_type;
  // Reserved, and must be zeros.
  int32_t reserved[7];
} latite_solver;

// How a Krylov solver fared with one solution.
typedef struct {
  // |b - A * x| / |b|, computed from x.
  double residual;
  // The number of iterations, reliable updates included.
  int64_t iterations;
} latite_progress;

// The work is enqueued, or done.
#define LATITE_OK 0

// A type, a shape, a flag or a name is wrong.
#define LATITE_BAD_ARGUMENT 1

// The device, its driver or its compiler is absent.
#define LATITE_UNAVAILABLE 2

// The device or the routine does not support the call.
#define LATITE_UNSUPPORTED 3

// There is no room for scratch.
#define LATITE_OUT_OF_MEMORY 4

// The device has stopped working.
#define LATITE_DEVICE_LOST 5

// The driver failed otherwise, or Latite has a bug.
#define LATITE_FAILED 6

// A routine that waits, and has no statuses, met a matrix that cannot be factored.
#define LATITE_NUMERICAL 7

// A divisor of a Krylov method vanished.
#define LATITE_BREAKDOWN 8

// The true residual of a Krylov method has stopped falling.
#define LATITE_STAGNATION 9

// A Krylov method met a NaN or an infinity.
#define LATITE_NON_FINITE 10

// A Krylov method reached `max_iterations`.
#define LATITE_ITERATION_LIMIT 11

// A callback of a Krylov method did not return 0.
#define LATITE_CALLBACK_FAILED 12

// Another process of a distributed Krylov method failed.
#define LATITE_OTHER_PROCESS 13

// The type of an operand that is left out.
#define LATITE_NONE 0

// `float`
#define LATITE_F32 1

// `double`
#define LATITE_F64 2

// Two `float`.
#define LATITE_C32 3

// Two `double`.
#define LATITE_C64 4

// IEEE half precision, for BLAS and the norms.
#define LATITE_F16 5

// bfloat16, for BLAS and the norms.
#define LATITE_BF16 6

// `int32_t`, for pivots, statuses and ranks.
#define LATITE_I32 7

// The elements are the conjugates of what is stored.
#define LATITE_CONJUGATED 1

// Only the lower triangle is read or written.
#define LATITE_LOWER 2

// Only the upper triangle is read or written.
#define LATITE_UPPER 4

// The diagonal is ones, and is neither read nor written.
#define LATITE_UNIT_DIAGONAL 8

// `data` is an array on the device with the address of each matrix. OpenCL has none.
#define LATITE_POINTERS 16

// A `latite_list` has the sizes and the offsets, and `batch_stride` is its address. `rows`, `cols` and
// the other strides are not used.
#define LATITE_LISTED 32

// Each matrix of a `LATITE_LISTED` batch is transposed.
#define LATITE_TRANSPOSED 64

// The matrix itself.
#define LATITE_NO_TRANS 0

// The transpose of the matrix.
#define LATITE_TRANS 1

// The conjugate transpose of the matrix.
#define LATITE_CONJ_TRANS 2

// The largest sum of moduli in a column.
#define LATITE_ONE_NORM 1

// The largest sum of moduli in a row.
#define LATITE_INFINITY_NORM 2

// The largest modulus.
#define LATITE_MAX_NORM 3

// The square root of the sum of squared moduli.
#define LATITE_FROBENIUS_NORM 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last failing call, in UTF-8. It is valid until another call fails.
const char *latite_error_message(void);

// A real coefficient.
latite_number latite_real(double re);

// Stands for an optional operand that is left out. So does a descriptor of all zero bytes.
latite_matrix latite_none(void);

// One matrix whose columns start `ld` elements apart.
latite_matrix latite_col_major(latite_type type,
                               const void *data,
                               int64_t rows,
                               int64_t cols,
                               int64_t ld);

// One matrix whose rows start `ld` elements apart.
latite_matrix latite_row_major(latite_type type,
                               const void *data,
                               int64_t rows,
                               int64_t cols,
                               int64_t ld);

// One vector, as a column. As in BLAS, a negative increment puts its last element first in memory.
latite_matrix latite_vector(latite_type type, const void *data, int64_t length, int64_t increment);

// One element for each of `count` matrices, as statuses and sums have.
latite_matrix latite_each(latite_type type, const void *data, int64_t count);

// `count` matrices like `first`, which start `stride` elements apart.
latite_matrix latite_strided(latite_matrix first, int64_t count, int64_t stride);

// `count` matrices like `each`, whose `data` is the device's array of their addresses.
latite_matrix latite_pointers(latite_matrix each, int64_t count);

// The batch whose matrices each start so many elements after those of `a`.
latite_matrix latite_offset(latite_matrix a, int64_t elements);

// The transpose of each matrix. A lower triangle becomes an upper one.
latite_matrix latite_transpose(latite_matrix a);

// The conjugate of each element.
latite_matrix latite_conjugate(latite_matrix a);

// The conjugate transpose of each matrix.
latite_matrix latite_adjoint(latite_matrix a);

// The lower triangle of each matrix.
latite_matrix latite_lower(latite_matrix a);

// The upper triangle of each matrix.
latite_matrix latite_upper(latite_matrix a);

// A triangle with ones on its diagonal.
latite_matrix latite_unit_diagonal(latite_matrix a);

// Makes a list of `count` column-major matrices in one buffer. It suits any buffer, type and queue.
//
// The four arrays are the host's, have an entry for each matrix, and are copied. If `cols` is NULL,
// each matrix is a vector. If `ld` is NULL, it is `rows`. The `offsets` count elements; if they are
// NULL, each matrix starts ld * cols elements after the one before.
latite_code latite_list_create(int64_t count,
                               const int64_t *rows,
                               const int64_t *cols,
                               const int64_t *ld,
                               const int64_t *offsets,
                               latite_list **list);

// Like `latite_list_create`, for matrices of this type that each have their own address on the device.
// The array of those is the host's. OpenCL has no addresses.
latite_code latite_list_of_pointers(int64_t count,
                                    const int64_t *rows,
                                    const int64_t *cols,
                                    const int64_t *ld,
                                    latite_type type,
                                    void *const *pointers,
                                    latite_list **list);

// Destroys a list, unless it is NULL. Work that is enqueued with it still completes. A stream or an
// OpenCL queue of yours must outlive the lists that were used on it.
void latite_list_destroy(latite_list *list);

// The batch that a list places in `data`, which is NULL for a list of pointers. Any operand may be
// such a batch.
latite_matrix latite_listed(latite_type type, const void *data, const latite_list *list);

// Opens a new queue on "cuda:N", "opencl:N" or "cpu", or with NULL on the best device.
latite_code latite_queue_open(const char *name, latite_queue **queue);

// Opens a queue that works on a `cudaStream_t` of this card's primary context, which the CUDA runtime
// uses. The stream may be captured into a graph.
latite_code latite_queue_on_cuda(uint32_t card,
                                 void *stream,
                                 latite_queue **queue);

// Opens a queue that works on an in-order `cl_command_queue`, which must outlive it.
latite_code latite_queue_on_opencl(void *command_queue, latite_queue **queue);

// Closes a queue, unless it is NULL. Work that is enqueued still completes.
void latite_queue_close(latite_queue *queue);

// The queue's `cudaStream_t` or `cl_command_queue`, or NULL on "cpu".
void *latite_queue_handle(latite_queue *queue);

// Waits for all the work that is enqueued.
latite_code latite_queue_synchronize(latite_queue *queue);

// Gives idle scratch back to the driver.
latite_code latite_queue_release_memory(latite_queue *queue);

// y = alpha * x + y
latite_code latite_axpy(latite_queue *queue, latite_number alpha, latite_matrix x, latite_matrix y);

// x = alpha * x
latite_code latite_scal(latite_queue *queue, latite_number alpha, latite_matrix x);

// Exchanges x and y.
latite_code latite_swap(latite_queue *queue, latite_matrix x, latite_matrix y);

// y = x. This is also `lacpy` of a whole matrix.
latite_code latite_copy(latite_queue *queue, latite_matrix x, latite_matrix y);

// B = alpha * A
latite_code latite_omatcopy(latite_queue *queue,
                            latite_number alpha,
                            latite_matrix a,
                            latite_matrix b);

// z = alpha * x * y + beta * z, element by element.
latite_code latite_had(latite_queue *queue,
                       latite_number alpha,
                       latite_matrix x,
                       latite_matrix y,
                       latite_number beta,
                       latite_matrix z);

// The sum of x * y, into one element on the device for each pair of vectors. For `dotc`, conjugate x.
latite_code latite_dot(latite_queue *queue,
                       latite_matrix x,
                       latite_matrix y,
                       latite_matrix result);

// The sum of each vector's elements, into one element on the device.
latite_code latite_sum(latite_queue *queue, latite_matrix x, latite_matrix result);

// The sum of each vector's |re| + |im|, into one real element on the device.
latite_code latite_asum(latite_queue *queue, latite_matrix x, latite_matrix result);

// The Euclidean norm of each vector, into one real element on the device.
latite_code latite_nrm2(latite_queue *queue, latite_matrix x, latite_matrix result);

// Waits, and gives the host the index of each vector's largest |re| + |im|. An index counts from 1,
// and is 0 for an empty vector.
latite_code latite_iamax(latite_queue *queue, latite_matrix x, int64_t *indices);

// Like `latite_iamax`, for the least |re| + |im|.
latite_code latite_iamin(latite_queue *queue, latite_matrix x, int64_t *indices);

// Like `latite_iamax`, for the largest real part.
latite_code latite_imax(latite_queue *queue, latite_matrix x, int64_t *indices);

// Like `latite_iamax`, for the least real part.
latite_code latite_imin(latite_queue *queue, latite_matrix x, int64_t *indices);

// (x, y) = (cosine * x + sine * y, cosine * y - conj(sine) * x)
latite_code latite_rot(latite_queue *queue,
                       double cosine,
                       latite_number sine,
                       latite_matrix x,
                       latite_matrix y);

// Multiplies each pair (x, y) by the host's 2x2 matrix, which is given by rows.
latite_code latite_rotm(latite_queue *queue,
                        const double *matrix,
                        latite_matrix x,
                        latite_matrix y);

// Finds on the host the rotation that takes (a, b) to (r, 0), as BLAS does in this type. The three
// results are the cosine, the sine and r.
latite_code latite_rotg(latite_type type, latite_number a, latite_number b, latite_number *results);

// Finds on the host the 2x2 matrix for `latite_rotm` that takes (x, y) to (x', 0) under two weights.
// `state` holds the weights and x, and is overwritten with their new values.
latite_code latite_rotmg(double *state,
                         double y,
                         double *matrix);

// y = alpha * A * x + beta * y
latite_code latite_gemv(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// y = alpha * A * x + beta * y, where `a` is one triangle of a symmetric matrix.
latite_code latite_symv(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// y = alpha * A * x + beta * y, where `a` is one triangle of a Hermitian matrix.
latite_code latite_hemv(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// x = A * x, for a triangular A.
latite_code latite_trmv(latite_queue *queue, latite_matrix a, latite_matrix x);

// x = A^-1 * x, for a triangular A.
latite_code latite_trsv(latite_queue *queue, latite_matrix a, latite_matrix x);

// A += alpha * x * y^T. For `gerc`, conjugate y.
latite_code latite_ger(latite_queue *queue,
                       latite_number alpha,
                       latite_matrix x,
                       latite_matrix y,
                       latite_matrix a);

// A += alpha * x * x^T, in a triangle.
latite_code latite_syr(latite_queue *queue, latite_number alpha, latite_matrix x, latite_matrix a);

// A += alpha * x * x^H, in a triangle.
latite_code latite_her(latite_queue *queue, double alpha, latite_matrix x, latite_matrix a);

// A += alpha * (x * y^T + y * x^T), in a triangle.
latite_code latite_syr2(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix x,
                        latite_matrix y,
                        latite_matrix a);

// A += alpha * x * y^H + conj(alpha) * y * x^H, in a triangle.
latite_code latite_her2(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix x,
                        latite_matrix y,
                        latite_matrix a);

// `latite_gemv` for a band matrix that has `rows` rows, and `above` diagonals above the main one. `a`
// has a row for each diagonal, and a column for each of the matrix's columns.
latite_code latite_gbmv(latite_queue *queue,
                        latite_trans trans,
                        latite_number alpha,
                        latite_matrix a,
                        int64_t rows,
                        int64_t above,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// `latite_symv` for a band matrix, whose lower or upper triangle `a` holds in band storage.
latite_code latite_sbmv(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// `latite_hemv` for a band matrix, stored as for `latite_sbmv`.
latite_code latite_hbmv(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// `latite_trmv` for a band matrix, stored as for `latite_sbmv`.
latite_code latite_tbmv(latite_queue *queue, latite_trans trans, latite_matrix a, latite_matrix x);

// `latite_trsv` for a band matrix, stored as for `latite_sbmv`.
latite_code latite_tbsv(latite_queue *queue, latite_trans trans, latite_matrix a, latite_matrix x);

// `latite_symv` for a lower or upper triangle that is packed by columns in the vector `a`.
latite_code latite_spmv(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// `latite_hemv` for a triangle that is packed as for `latite_spmv`.
latite_code latite_hpmv(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix x,
                        latite_number beta,
                        latite_matrix y);

// `latite_trmv` for a triangle that is packed as for `latite_spmv`.
latite_code latite_tpmv(latite_queue *queue, latite_trans trans, latite_matrix a, latite_matrix x);

// `latite_trsv` for a triangle that is packed as for `latite_spmv`.
latite_code latite_tpsv(latite_queue *queue, latite_trans trans, latite_matrix a, latite_matrix x);

// `latite_syr` for a triangle that is packed as for `latite_spmv`.
latite_code latite_spr(latite_queue *queue, latite_number alpha, latite_matrix x, latite_matrix a);

// `latite_her` for a triangle that is packed as for `latite_spmv`.
latite_code latite_hpr(latite_queue *queue, double alpha, latite_matrix x, latite_matrix a);

// `latite_syr2` for a triangle that is packed as for `latite_spmv`.
latite_code latite_spr2(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix x,
                        latite_matrix y,
                        latite_matrix a);

// `latite_her2` for a triangle that is packed as for `latite_spmv`.
latite_code latite_hpr2(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix x,
                        latite_matrix y,
                        latite_matrix a);

// C = alpha * A * B + beta * C. With beta = 0, C is not read.
latite_code latite_gemm(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix b,
                        latite_number beta,
                        latite_matrix c);

// `latite_gemm` in one triangle of C.
latite_code latite_gemmt(latite_queue *queue,
                         latite_number alpha,
                         latite_matrix a,
                         latite_matrix b,
                         latite_number beta,
                         latite_matrix c);

// `latite_gemm` where `a` is one triangle of a symmetric matrix.
latite_code latite_symm(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix b,
                        latite_number beta,
                        latite_matrix c);

// `latite_gemm` where `a` is one triangle of a Hermitian matrix.
latite_code latite_hemm(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_matrix b,
                        latite_number beta,
                        latite_matrix c);

// C = alpha * A * A^T + beta * C, in a triangle.
latite_code latite_syrk(latite_queue *queue,
                        latite_number alpha,
                        latite_matrix a,
                        latite_number beta,
                        latite_matrix c);

// C = alpha * A * A^H + beta * C, in a triangle.
latite_code latite_herk(latite_queue *queue,
                        double alpha,
                        latite_matrix a,
                        double beta,
                        latite_matrix c);

// C = alpha * (A * B^T + B * A^T) + beta * C, in a triangle.
latite_code latite_syr2k(latite_queue *queue,
                         latite_number alpha,
                         latite_matrix a,
                         latite_matrix b,
                         latite_number beta,
                         latite_matrix c);

// C = alpha * A * B^H + conj(alpha) * B * A^H + beta * C, in a triangle.
latite_code latite_her2k(latite_queue *queue,
                         latite_number alpha,
                         latite_matrix a,
                         latite_matrix b,
                         double beta,
                         latite_matrix c);

// X = alpha * A * X, for a triangular A.
latite_code latite_trmm(latite_queue *queue, latite_number alpha, latite_matrix a, latite_matrix x);

// X = alpha * A^-1 * X, for a triangular A.
latite_code latite_trsm(latite_queue *queue, latite_number alpha, latite_matrix a, latite_matrix x);

// Overwrites A with the factors of P * A = L * U. `pivots` has a column of min(m, n) integers for each
// matrix, which count from 1.
//
// In every routine, `statuses` is LAPACK's `info`, is optional, and has one integer for each matrix: 0,
// the column at which it failed counted from 1, or minus that column if a value is not finite.
latite_code latite_getrf(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix pivots,
                         latite_matrix statuses);

// `latite_getrf` without row interchanges, which is stable only for some matrices, such as diagonally
// dominant ones. `pivots` is optional, and gets 1, 2, 3 and so on for `latite_getrs`.
latite_code latite_getrf_nopiv(latite_queue *queue,
                               latite_matrix a,
                               latite_matrix pivots,
                               latite_matrix statuses);

// B = A^-1 * B, with A under `trans`, from the factors and the pivots of `latite_getrf`.
//
// Here and in `latite_getri` and `latite_det`, a matrix whose pivot k is not from k to n gets NaN for
// all of its results. `latite_check_factors` gives it a status.
latite_code latite_getrs(latite_queue *queue,
                         latite_trans trans,
                         latite_matrix factors,
                         latite_matrix pivots,
                         latite_matrix b);

// `latite_getrf` and then `latite_getrs`, in one pass over a small matrix. `pivots` is optional.
latite_code latite_gesv(latite_queue *queue,
                        latite_matrix a,
                        latite_matrix pivots,
                        latite_matrix b,
                        latite_matrix statuses);

// The inverse of A, from the factors and the pivots of `latite_getrf`. `inverse` may be `factors`.
latite_code latite_getri(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix pivots,
                         latite_matrix inverse);

// The determinant of each matrix, from the factors and the pivots of `latite_getrf`. If the optional,
// real `logarithms` are given, they get log |det A|, and `values` get the signs.
latite_code latite_det(latite_queue *queue,
                       latite_matrix factors,
                       latite_matrix pivots,
                       latite_matrix values,
                       latite_matrix logarithms);

// The statuses of a triangle or of factors, for the routines that have none: the solves and inverses
// that take factors, and `latite_geqrf` and its kin. `pivots` is optional, and is for square factors.
//
// A status is `INT32_MAX` for a pivot outside its range, else minus the first column that holds a NaN
// or an infinity, else the first column that has a zero on the main diagonal, else 0.
latite_code latite_check_factors(latite_queue *queue,
                                 latite_matrix factors,
                                 latite_matrix pivots,
                                 latite_matrix statuses);

// `dsgesv` and `zcgesv`: X = A^-1 * B from factors in single precision, refined to double. It leaves A
// and B as they are, and waits. Unless `steps` is NULL, the host gets the number of corrections of each
// X, or -1 for a system that was solved in double precision.
latite_code latite_gesv_refined(latite_queue *queue,
                                latite_matrix a,
                                latite_matrix b,
                                latite_matrix x,
                                int64_t *steps);

// Overwrites a lower triangle with L, or an upper one with L^H, where A = L * L^H.
latite_code latite_potrf(latite_queue *queue, latite_matrix a, latite_matrix statuses);

// B = A^-1 * B, from the factor of `latite_potrf`.
latite_code latite_potrs(latite_queue *queue, latite_matrix factor, latite_matrix b);

// `latite_potrf` and then `latite_potrs`, in one pass over a small matrix.
latite_code latite_posv(latite_queue *queue,
                        latite_matrix a,
                        latite_matrix b,
                        latite_matrix statuses);

// Overwrites the factor of `latite_potrf` with the same triangle of A's inverse.
latite_code latite_potri(latite_queue *queue, latite_matrix factor);

// Overwrites a triangle with its inverse.
latite_code latite_trtri(latite_queue *queue, latite_matrix a, latite_matrix statuses);

// Waits, and gives the host the norm of each matrix.
latite_code latite_lange(latite_queue *queue, latite_norm norm, latite_matrix a, double *norms);

// `latite_lange` for a triangular or trapezoidal matrix.
latite_code latite_lantr(latite_queue *queue, latite_norm norm, latite_matrix a, double *norms);

// `latite_lange` where `a` is one triangle of a symmetric matrix.
latite_code latite_lansy(latite_queue *queue, latite_norm norm, latite_matrix a, double *norms);

// `latite_lange` where `a` is one triangle of a Hermitian matrix.
latite_code latite_lanhe(latite_queue *queue, latite_norm norm, latite_matrix a, double *norms);

// `latite_lange` for a band matrix, stored as for `latite_gbmv`.
latite_code latite_langb(latite_queue *queue,
                         latite_norm norm,
                         latite_matrix a,
                         int64_t rows,
                         int64_t above,
                         double *norms);

// Waits, and estimates each reciprocal condition number from the factors of `latite_getrf` and the
// 1-norm of A. Both arrays are the host's. A pivot outside its range is a bad argument.
latite_code latite_gecon(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix pivots,
                         const double *one_norms,
                         double *estimates);

// Like `latite_gecon`, from the factor of `latite_potrf`.
latite_code latite_pocon(latite_queue *queue,
                         latite_matrix factor,
                         const double *one_norms,
                         double *estimates);

// A = Q * R, stored over A as LAPACK does. `taus` has a column of min(m, n) for each matrix.
latite_code latite_geqrf(latite_queue *queue, latite_matrix a, latite_matrix taus);

// Forms as many of the first columns of `latite_geqrf`'s Q as `q` has, from a reflector for each of
// `taus`. `q` may be `factors`. This is also `ungqr`.
latite_code latite_orgqr(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix q);

// X = Q * X, with `latite_geqrf`'s Q under `trans`. For X * Q, pass X's adjoint and Q's. This is also
// `unmqr`.
latite_code latite_ormqr(latite_queue *queue,
                         latite_trans trans,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix x);

// A = L * Q, like `latite_geqrf`.
latite_code latite_gelqf(latite_queue *queue, latite_matrix a, latite_matrix taus);

// Like `latite_orgqr`, for the first rows of `latite_gelqf`'s Q.
latite_code latite_orglq(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix q);

// `latite_ormqr` for the Q of `latite_gelqf`.
latite_code latite_ormlq(latite_queue *queue,
                         latite_trans trans,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix x);

// A = Q * L, like `latite_geqrf`.
latite_code latite_geqlf(latite_queue *queue, latite_matrix a, latite_matrix taus);

// Like `latite_orgqr`, for the last columns of `latite_geqlf`'s Q.
latite_code latite_orgql(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix q);

// `latite_ormqr` for the Q of `latite_geqlf`.
latite_code latite_ormql(latite_queue *queue,
                         latite_trans trans,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix x);

// A = R * Q, like `latite_geqrf`.
latite_code latite_gerqf(latite_queue *queue, latite_matrix a, latite_matrix taus);

// Like `latite_orgqr`, for the last rows of `latite_gerqf`'s Q.
latite_code latite_orgrq(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix q);

// `latite_ormqr` for the Q of `latite_gerqf`.
latite_code latite_ormrq(latite_queue *queue,
                         latite_trans trans,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix x);

// For m >= n, overwrites the first n rows of B with the least-squares solution, from `latite_geqrf`.
latite_code latite_geqrs(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix b);

// Least squares, or for a wide A the solution of least norm. A has full rank, and is overwritten with
// its QR or LQ factors. B has max(m, n) rows: the first m go in, and the first n come out.
latite_code latite_gels(latite_queue *queue,
                        latite_matrix a,
                        latite_matrix b,
                        latite_matrix statuses);

// A = Q * H * Q^H, stored over A as LAPACK does. `taus` has a column of n - 1 for each matrix.
latite_code latite_gehrd(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix taus,
                         latite_matrix statuses);

// A = Q * T * Q^H, stored over a triangle of A as LAPACK does. `d` and `e` are real, and get the
// diagonal and the off-diagonal of T. This is also `hetrd`.
latite_code latite_sytrd(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix d,
                         latite_matrix e,
                         latite_matrix taus,
                         latite_matrix statuses);

// A = Q * B * P^H, stored over A as LAPACK does. `d` and `e` are real, and get the diagonal and the
// off-diagonal of B. `d` and each of the taus have min(m, n) elements, and `e` has one less.
latite_code latite_gebrd(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix d,
                         latite_matrix e,
                         latite_matrix q_taus,
                         latite_matrix p_taus,
                         latite_matrix statuses);

// `latite_orgqr` for the Q of `latite_gehrd`.
latite_code latite_orghr(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix q);

// `latite_ormqr` for the Q of `latite_gehrd`.
latite_code latite_ormhr(latite_queue *queue,
                         latite_trans trans,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix x);

// `latite_orgqr` for the Q of `latite_sytrd`.
latite_code latite_orgtr(latite_queue *queue,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix q);

// `latite_ormqr` for the Q of `latite_sytrd`.
latite_code latite_ormtr(latite_queue *queue,
                         latite_trans trans,
                         latite_matrix factors,
                         latite_matrix taus,
                         latite_matrix x);

// `latite_orgqr` for the Q of `latite_gebrd`.
latite_code latite_orgbr_q(latite_queue *queue,
                           latite_matrix factors,
                           latite_matrix taus,
                           latite_matrix q);

// `latite_ormqr` for the Q of `latite_gebrd`.
latite_code latite_ormbr_q(latite_queue *queue,
                           latite_trans trans,
                           latite_matrix factors,
                           latite_matrix taus,
                           latite_matrix x);

// `latite_orgqr` for the P of `latite_gebrd`. For LAPACK's P^H, pass the adjoint of `q`.
latite_code latite_orgbr_p(latite_queue *queue,
                           latite_matrix factors,
                           latite_matrix taus,
                           latite_matrix q);

// `latite_ormqr` for the P of `latite_gebrd`.
latite_code latite_ormbr_p(latite_queue *queue,
                           latite_trans trans,
                           latite_matrix factors,
                           latite_matrix taus,
                           latite_matrix x);

// The real eigenvalues, as an ascending column, of the Hermitian matrix of which `a` is one triangle.
// `vectors` is optional, and may overwrite A, which is otherwise left as it is. This is also `heevd`.
//
// In an eigenproblem, an SVD or a reduction, a status of 1 says that a result overflows, and 2 that an
// iteration did not converge.
latite_code latite_syevd(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix values,
                         latite_matrix vectors,
                         latite_matrix statuses);

// `latite_syevd` for A * x = w * B * x, A * B * x = w * x or B * A * x = w * x, by an `itype` of 1, 2
// or 3. `factor` is what `latite_potrf` made of B. This is also `hegvd`.
latite_code latite_sygvd(latite_queue *queue,
                         int32_t itype,
                         latite_matrix a,
                         latite_matrix factor,
                         latite_matrix values,
                         latite_matrix vectors,
                         latite_matrix statuses);

// Overwrites a triangle of A with that of the standard form of `latite_sygvd`'s problem. This is also
// `hegst`.
latite_code latite_sygst(latite_queue *queue,
                         int32_t itype,
                         latite_matrix a,
                         latite_matrix factor);

// The eigenvalues of a square matrix, and optionally its right eigenvectors. Both are complex, whatever
// A is. This balances a copy of A first, as LAPACK does. On a GPU it waits only above order 128.
latite_code latite_geev(latite_queue *queue,
                        latite_matrix a,
                        latite_matrix values,
                        latite_matrix vectors,
                        latite_matrix statuses);

// `latite_geev`, but with a `balance` of 0 it neither permutes nor scales A first.
latite_code latite_geevx(latite_queue *queue,
                         int32_t balance,
                         latite_matrix a,
                         latite_matrix values,
                         latite_matrix vectors,
                         latite_matrix statuses);

// `latite_geevx` with left eigenvectors too, for which y^H * A = w * y^H. Either side is optional.
latite_code latite_geev_left(latite_queue *queue,
                             int32_t balance,
                             latite_matrix a,
                             latite_matrix values,
                             latite_matrix left,
                             latite_matrix right,
                             latite_matrix statuses);

// The Schur form A = Z * T * Z^H. T may overwrite A, which is otherwise left as it is. A real T has a
// block of order 2 for each conjugate pair; for a triangle, give a real A a complex T and Z. `z` and the
// complex `values` are optional.
//
// A `sort` from 1 to 4 puts first the eigenvalues with a negative real part, the others, those with a
// modulus up to 1, or the others. The optional `counts` then get their number, as an integer for each
// matrix. A `sort` of 0 leaves them in no order. A status of 3 says that two were too close to exchange.
latite_code latite_gees(latite_queue *queue,
                        int32_t sort,
                        latite_matrix a,
                        latite_matrix t,
                        latite_matrix z,
                        latite_matrix values,
                        latite_matrix counts,
                        latite_matrix statuses);

// Moves the eigenvalues of a Schur form whose integers in the column `marks` are not 0 to its top, in
// T and Z themselves. A real form's conjugate pair is marked if either value is. The rest is as in
// `latite_gees`.
latite_code latite_trsen(latite_queue *queue,
                         latite_matrix marks,
                         latite_matrix t,
                         latite_matrix z,
                         latite_matrix values,
                         latite_matrix counts,
                         latite_matrix statuses);

// A = U * S * Vh, with real, descending values. Each of U and Vh is thin for the whole batch or square
// for the whole batch, or both are left out. A is left as it is.
latite_code latite_gesdd(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix values,
                         latite_matrix u,
                         latite_matrix vh,
                         latite_matrix statuses);

// The X of least norm among those that minimise |A * X - B|, or with no B the pseudo-inverse. Singular
// values up to `tolerance` times the largest count as zero; a negative one asks for the default,
// which is eps * max(m, n) in double precision and keeps all that single precision can resolve.
// A and B are left as they are. `values`, and `ranks` with an integer for each matrix, are optional.
latite_code latite_gelsd(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix b,
                         double tolerance,
                         latite_matrix x,
                         latite_matrix values,
                         latite_matrix ranks,
                         latite_matrix statuses);

// Counts each matrix's singular values that exceed `tolerance` times its largest, into `ranks`, which
// has an integer for each matrix. A negative tolerance asks for the default of `latite_gelsd`.
latite_code latite_matrix_rank(latite_queue *queue,
                               latite_matrix a,
                               double tolerance,
                               latite_matrix ranks,
                               latite_matrix statuses);

// X = exp(A). If a `direction` is given, `derivative` gets the Frechet derivative along it.
//
// In all these functions a result may overwrite an input, and the inputs are otherwise left as they are.
// The statuses are those of `latite_syevd`, with 4 for a matrix outside the function's domain and 5 for
// an equation that has no single solution.
latite_code latite_expm(latite_queue *queue,
                        latite_matrix a,
                        latite_matrix direction,
                        latite_matrix x,
                        latite_matrix derivative,
                        latite_matrix statuses);

// The principal square root. A matrix with a negative eigenvalue, or a defective one of zero, has none.
latite_code latite_sqrtm(latite_queue *queue,
                         latite_matrix a,
                         latite_matrix x,
                         latite_matrix statuses);

// The principal logarithm. A matrix with an eigenvalue that is negative or zero has none. This waits.
latite_code latite_logm(latite_queue *queue,
                        latite_matrix a,
                        latite_matrix x,
                        latite_matrix statuses);

// Solves A * X + X * B = C or, with no B, Lyapunov's equation A * X + X * A^H = C.
latite_code latite_sylvester(latite_queue *queue,
                             latite_matrix a,
                             latite_matrix b,
                             latite_matrix c,
                             latite_matrix x,
                             latite_matrix statuses);

// A = U * P or, if `left` is not 0, A = P * U. U has A's shape, and orthonormal columns or rows at any
// rank. The optional P is Hermitian and positive semidefinite.
latite_code latite_polar(latite_queue *queue,
                         int32_t left,
                         latite_matrix a,
                         latite_matrix u,
                         latite_matrix p,
                         latite_matrix statuses);

// The whole of X = (A + shift * I)^exponent, for the Hermitian matrix of which `a` is one triangle.
latite_code latite_hermitian_power(latite_queue *queue,
                                   latite_matrix a,
                                   double exponent,
                                   double shift,
                                   latite_matrix x,
                                   latite_matrix statuses);

// Conjugate gradients from the guess in x, for a Hermitian positive definite A. It waits in each
// iteration. If the method fails, x is its best iterate. `progress` may be NULL.
latite_code latite_cg(latite_queue *queue,
                      const latite_solver *solver,
                      latite_matrix b,
                      latite_matrix x,
                      latite_progress *progress);

// Like `latite_cg`, by BiCGStab, for any A.
latite_code latite_bicgstab(latite_queue *queue,
                            const latite_solver *solver,
                            latite_matrix b,
                            latite_matrix x,
                            latite_progress *progress);

// Solves (A + shift * I) * x = b with no guess and no preconditioner. `shifts` and `progress` are the
// host's, and have an entry for each column of X.
latite_code latite_multi_shift_cg(latite_queue *queue,
                                  const latite_solver *solver,
                                  const double *shifts,
                                  latite_matrix b,
                                  latite_matrix x,
                                  latite_progress *progress);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LATITE_H */
