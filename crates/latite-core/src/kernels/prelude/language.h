// The words in which OpenCL C 1.2 and CUDA differ. Kernels use only these and the common subset.
//
// A kernel runs as a one-dimensional grid of work-groups of THREADS threads each. Its first
// parameter is `first_group`, because the host may split the grid over several launches.
//
// A barrier never stands inside an `if`, nor in an unrolled loop: PoCL miscompiles the first and
// can take minutes over the second.

#ifndef RESIDENT
#define RESIDENT 1 // the work-groups that must fit on a compute unit at once
#endif

#define UNROLL _Pragma("unroll")
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)
#define KEEP_ROLLED UNROLL_BY(1)
// For a loop outside the innermost, that indexes a thread's array. On a GPU it must be unrolled to
// keep the array in registers. A processor gains nothing, and its compiler would take ten times
// longer.
#if IS_GPU || !defined(__OPENCL_VERSION__)
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU KEEP_ROLLED
#endif
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))

#ifdef __OPENCL_VERSION__

#if IS_DOUBLE || USES_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef long index_t;
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY(type, name, length) __local type name[length] __attribute__((aligned(16)))
#define DYNAMIC_LOCAL_ARRAY LOCAL_ARRAY
#define ALIGNED_TO(bytes) __attribute__((aligned(bytes)))
#define THREAD ((int)(get_local_id(0) % THREADS)) // the remainder tells the compiler its range
#define GROUP (first_group + (index_t)get_group_id(0))
#define LOCAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define FULL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define PIN(pointer)

#else

typedef long long index_t;
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS, RESIDENT) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY(type, name, length) __shared__ __align__(16) type name[length]
#define DYNAMIC_LOCAL_ARRAY(type, name, length) extern __shared__ __align__(16) type name[]
#define ALIGNED_TO(bytes) __align__(bytes)
#define THREAD ((int)threadIdx.x)
#define GROUP (first_group + blockIdx.x)
#define LOCAL_BARRIER() __syncthreads()
#define FULL_BARRIER() __syncthreads()
// Makes the compiler keep a global pointer as it is, and not build it from its parts at each use.
#define PIN(pointer)                                                                               \
    asm("" : "+l"(pointer));                                                                       \
    __builtin_assume(__isGlobal(pointer))
#define INFINITY __int_as_float(0x7f800000)

#endif

// Many GPUs have no f64, so a stray `double` must fail everywhere and not only on those.
#if !IS_DOUBLE && !USES_DOUBLE
#define double this_kernel_may_not_use_double
#endif
