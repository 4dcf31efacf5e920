// Kernel text is the subset of C that all targets share, plus these words, which each one defines:
//
// index_t               A signed integer of 64 bits.
// KERNEL, FUNCTION      Start an entry point, and a function that is always inlined.
// RARE_FUNCTION         Starts a function that seldom runs, and that unrolled loops should share.
// GLOBAL, LOCAL         The address spaces.
// LOCAL_ARRAY           Declares local memory.
// DYNAMIC_LOCAL_ARRAY   Declares local memory whose size the launch gives. A kernel may have one.
// SWIZZLED_LOCAL_ARRAY  Declares that array, aligned as the matrix instructions' swizzle needs.
// THREAD, GROUP         The index of the thread in its work-group, and of the work-group.
// LOCAL_BARRIER         A work-group's barrier. FULL_BARRIER orders global memory too.
// LOWER_TO, RAISE_TO    The atomic minimum and maximum of an `int`.
// PIN                   Makes the compiler keep a global pointer as it is, and not build it
//                       from its parts at each use.
// FAULT                 Ends the launch with an error, on a target that reads paged views.
// IS_UNROLLED           Whether outer loops are unrolled, which keeps a thread's arrays in a GPU's
//                       registers. A processor gains nothing, and would compile ten times longer.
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
#if IS_UNROLLED
#define UNROLL_ON_GPU UNROLL
#define UNROLL_ON_GPU_BY(count) UNROLL_BY(count)
#else
#define UNROLL_ON_GPU KEEP_ROLLED
#define UNROLL_ON_GPU_BY(count) KEEP_ROLLED
#endif
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define MIN_INT (-2147483647 - 1)

// Many GPUs have no f64, so a stray `double` must fail everywhere and not only on those.
#if !IS_DOUBLE && !USES_DOUBLE
#define double this_kernel_may_not_use_double
#endif
