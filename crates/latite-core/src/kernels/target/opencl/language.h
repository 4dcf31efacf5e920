// The keywords of kernel text in OpenCL C 1.2. See ../language.h.

#if IS_DOUBLE || USES_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef long index_t;
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define RARE_FUNCTION FUNCTION
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY(type, name, length) __local type name[length] __attribute__((aligned(16)))
#define DYNAMIC_LOCAL_ARRAY LOCAL_ARRAY
#define SWIZZLED_LOCAL_ARRAY LOCAL_ARRAY
#define ALIGNED_TO(bytes) __attribute__((aligned(bytes)))
#define THREAD ((int)(get_local_id(0) % THREADS)) // the remainder tells the compiler its range
#define GROUP (first_group + (index_t)get_group_id(0))
#define LOCAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define FULL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define PIN(pointer)
#define LOWER_TO atomic_min
#define RAISE_TO atomic_max
#ifdef IS_GPU
#define IS_UNROLLED 1
#else
#define IS_UNROLLED 0
#endif
