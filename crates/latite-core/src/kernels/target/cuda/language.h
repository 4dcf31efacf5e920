// The keywords of kernel text in CUDA. See ../language.h.

typedef long long index_t;
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS, RESIDENT) void
#define FUNCTION static __device__ __forceinline__
#define RARE_FUNCTION static __device__ __noinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY(type, name, length) __shared__ __align__(16) type name[length]
#define DYNAMIC_LOCAL_ARRAY(type, name, length) extern __shared__ __align__(16) type name[]
#define SWIZZLED_LOCAL_ARRAY(type, name, length) extern __shared__ __align__(1024) type name[]
#define ALIGNED_TO(bytes) __align__(bytes)
#define THREAD ((int)threadIdx.x)
#define GROUP (first_group + blockIdx.x)
#define LOCAL_BARRIER() __syncthreads()
#define FULL_BARRIER() __syncthreads()
#define PIN(pointer)                                                                               \
    asm("" : "+l"(pointer));                                                                       \
    __builtin_assume(__isGlobal(pointer))
#define INFINITY __int_as_float(0x7f800000)
#define LOWER_TO atomicMin
#define RAISE_TO atomicMax
#define FAULT __trap
#define IS_UNROLLED 1
