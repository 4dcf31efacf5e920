// Solves a batch of small systems by LU, then one of mixed sizes, and then one system by conjugate
// gradients, in the program's own memory and on its own stream.
//
//   cc solve.c $(pkg-config --cflags --libs latite)                            on the CPU
//   cc -DWITH_OPENCL solve.c $(pkg-config --cflags --libs latite) -lOpenCL
//   cc -DWITH_CUDA solve.c $(pkg-config --cflags --libs latite) -lcudart

#include <latite.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    if (!(condition)) {                                                                            \
        fprintf(stderr, "line %d failed: %s\n", __LINE__, latite_error_message());                 \
        exit(1);                                                                                   \
    }

static latite_queue* queue;

#if defined(WITH_CUDA)

#include <cuda_runtime_api.h>

static cudaStream_t stream;

static void start(void) {
    REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
    REQUIRE(latite_queue_on_cuda(0, stream, &queue) == LATITE_OK);
}

static void* upload(const void* values, size_t bytes) {
    void* buffer;
    REQUIRE(cudaMalloc(&buffer, bytes) == cudaSuccess);
    REQUIRE(cudaMemcpy(buffer, values, bytes, cudaMemcpyHostToDevice) == cudaSuccess);
    return buffer;
}

static void download(void* values, void* buffer, size_t bytes) {
    REQUIRE(cudaMemcpy(values, buffer, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
}

#elif defined(WITH_OPENCL)

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_context context;
static cl_command_queue stream;

static void start(void) {
    cl_platform_id platform;
    cl_device_id device;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    REQUIRE(stream = clCreateCommandQueue(context, device, 0, NULL));
    REQUIRE(latite_queue_on_opencl(stream, &queue) == LATITE_OK);
}

static void* upload(const void* values, size_t bytes) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void*)values, NULL);
}

static void download(void* values, void* buffer, size_t bytes) {
    REQUIRE(clEnqueueReadBuffer(stream, buffer, 1, 0, bytes, values, 0, NULL, NULL) == CL_SUCCESS);
}

#else

static void start(void) { REQUIRE(latite_queue_open("cpu", &queue) == LATITE_OK); }
static void* upload(const void* values, size_t bytes) {
    return memcpy(malloc(bytes), values, bytes);
}
static void download(void* values, void* buffer, size_t bytes) { memcpy(values, buffer, bytes); }

#endif

static void solve_a_batch(void) {
    enum { N = 2, COUNT = 3 };
    // The second matrix is singular.
    const float matrices[COUNT][N * N] = {{0, 2, 1, 0}, {1, 2, 2, 4}, {4, 0, 0, 2}};
    float sides[COUNT][N] = {{3, 8}, {1, 1}, {8, 8}};
    int32_t pivots[COUNT][N] = {{0}}, statuses[COUNT] = {0};

    latite_matrix a = latite_col_major(LATITE_F32, upload(matrices, sizeof matrices), N, N, N);
    latite_matrix b = latite_vector(LATITE_F32, upload(sides, sizeof sides), N, 1);
    latite_matrix ipiv = latite_vector(LATITE_I32, upload(pivots, sizeof pivots), N, 1);
    const latite_matrix info = latite_each(LATITE_I32, upload(statuses, sizeof statuses), COUNT);
    b = latite_strided(b, COUNT, N);
    ipiv = latite_strided(ipiv, COUNT, N);
#ifdef WITH_OPENCL
    a = latite_strided(a, COUNT, N * N);
#else
    // Where buffers have addresses, a batch may also be an array of them.
    float* const addresses[COUNT] = {a.data, (float*)a.data + N * N, (float*)a.data + 2 * N * N};
    a.data = upload(addresses, sizeof addresses);
    a = latite_pointers(a, COUNT);
#endif

    REQUIRE(latite_getrf(queue, a, ipiv, info) == LATITE_OK);
    REQUIRE(latite_getrs(queue, LATITE_NO_TRANS, a, ipiv, b) == LATITE_OK);

    download(sides, b.data, sizeof sides);
    download(pivots, ipiv.data, sizeof pivots);
    download(statuses, info.data, sizeof statuses);
    for (int matrix = 0; matrix < COUNT; matrix++)
        printf("matrix %d: status %d, x = (%g, %g)\n", matrix, statuses[matrix], sides[matrix][0],
               sides[matrix][1]);
    REQUIRE(sides[0][0] == 4 && sides[0][1] == 3 && sides[2][0] == 2 && sides[2][1] == 4);
    REQUIRE(statuses[0] == 0 && statuses[1] == 2 && pivots[0][0] == 2 && pivots[2][0] == 1);
}

static void solve_mixed_sizes(void) {
    enum { COUNT = 3 };
    const int64_t orders[COUNT] = {2, 1, 2};
    const float matrices[] = {0, 2, 1, 0, /**/ 5, /**/ 4, 0, 0, 2};
    float sides[] = {3, 8, /**/ 10, /**/ 8, 8};
    int32_t pivots[5] = {0};

    // A list has only sizes and offsets, so one serves both the right-hand sides and the pivots.
    latite_list *squares, *vectors;
    REQUIRE(latite_list_create(COUNT, orders, orders, NULL, NULL, &squares) == LATITE_OK);
    REQUIRE(latite_list_create(COUNT, orders, NULL, NULL, NULL, &vectors) == LATITE_OK);
    const latite_matrix a = latite_listed(LATITE_F32, upload(matrices, sizeof matrices), squares);
    const latite_matrix b = latite_listed(LATITE_F32, upload(sides, sizeof sides), vectors);
    const latite_matrix ipiv = latite_listed(LATITE_I32, upload(pivots, sizeof pivots), vectors);

    REQUIRE(latite_gesv(queue, a, ipiv, b, latite_none()) == LATITE_OK);
    latite_list_destroy(squares);
    latite_list_destroy(vectors);

    download(sides, b.data, sizeof sides);
    download(pivots, ipiv.data, sizeof pivots);
    printf("mixed sizes: x = (%g, %g), (%g), (%g, %g)\n", sides[0], sides[1], sides[2], sides[3],
           sides[4]);
    REQUIRE(sides[0] == 4 && sides[1] == 3 && sides[2] == 2 && sides[3] == 2 && sides[4] == 4);
    REQUIRE(pivots[0] == 2 && pivots[2] == 1 && pivots[3] == 1);
}

static int multiply_by_band(void* band, latite_matrix x, latite_matrix y) {
    return latite_sbmv(queue, latite_real(1), *(latite_matrix*)band, x, latite_real(0), y);
}

static void solve_by_iteration(void) {
    enum { N = 1000 };
    // A has 3 between -1 and -1.
    static float diagonals[N][2], ones[N], solution[N];
    for (int i = 0; i < N; i++) diagonals[i][0] = 3, diagonals[i][1] = -1, ones[i] = 1;
    latite_matrix band =
        latite_lower(latite_col_major(LATITE_F32, upload(diagonals, sizeof diagonals), 2, N, 2));
    const latite_matrix b = latite_vector(LATITE_F32, upload(ones, sizeof ones), N, 1);
    const latite_matrix x = latite_vector(LATITE_F32, upload(solution, sizeof solution), N, 1);

    const latite_solver solver = {.apply = multiply_by_band, .context = &band, .tolerance = 1e-5};
    latite_progress progress;
    REQUIRE(latite_cg(queue, &solver, b, x, &progress) == LATITE_OK);

    download(solution, x.data, sizeof solution);
    printf("%d iterations: x[%d] = %g\n", (int)progress.iterations, N / 2, solution[N / 2]);
    REQUIRE(solution[N / 2] > 0.9999f && solution[N / 2] < 1.0001f);
}

int main(void) {
    start();
    solve_a_batch();
    solve_mixed_sizes();
    solve_by_iteration();
    latite_queue_close(queue);
}
