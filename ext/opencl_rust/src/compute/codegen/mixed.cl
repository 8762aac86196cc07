/* Overloads of `min`, `max`, `clamp` and `abs` for users' expressions, which take scalars of mixed types. OpenCL C's
 * own `min` and `max` need both arguments of one type, and its `abs` takes only integers. `codegen/tokens.rs`
 * renames the user's calls to these. */

#define OPENCL_RUST_OVERLOAD static __attribute__((overloadable))
/* Defines min and max of an A and a B, computed in type T by the functions `min_of` and `max_of`. */
#define OPENCL_RUST_MIN_MAX(T, A, B, min_of, max_of)                            \
    OPENCL_RUST_OVERLOAD T opencl_rust_min(A a, B b) { return min_of((T)a, (T)b); } \
    OPENCL_RUST_OVERLOAD T opencl_rust_max(A a, B b) { return max_of((T)a, (T)b); }
/* Defines min and max of a T and a lower-ranked type A, in both orders. */
#define OPENCL_RUST_MIXED(T, A, min_of, max_of) OPENCL_RUST_MIN_MAX(T, A, T, min_of, max_of) OPENCL_RUST_MIN_MAX(T, T, A, min_of, max_of)
/* Defines all overloads for the floating-point type T, alone and with each integer type. */
#define OPENCL_RUST_FLOATS(T)                                                     \
    OPENCL_RUST_MIN_MAX(T, T, T, fmin, fmax)                                         \
    OPENCL_RUST_MIXED(T, int, fmin, fmax) OPENCL_RUST_MIXED(T, uint, fmin, fmax)   \
    OPENCL_RUST_MIXED(T, long, fmin, fmax) OPENCL_RUST_MIXED(T, ulong, fmin, fmax) \
    OPENCL_RUST_OVERLOAD T opencl_rust_abs(T a) { return fabs(a); }
/* Defines the overloads for the signed integer type T, and for its unsigned counterpart. */
#define OPENCL_RUST_INTEGERS(T)                                \
    OPENCL_RUST_MIN_MAX(T, T, T, min, max)                        \
    OPENCL_RUST_MIN_MAX(u##T, u##T, u##T, min, max)               \
    OPENCL_RUST_ABS(T)
#define OPENCL_RUST_ABS(T)                                     \
    OPENCL_RUST_OVERLOAD u##T opencl_rust_abs(T a) { return abs(a); } \
    OPENCL_RUST_OVERLOAD u##T opencl_rust_abs(u##T a) { return a; }

OPENCL_RUST_ABS(char)
OPENCL_RUST_ABS(short)
OPENCL_RUST_INTEGERS(int)
OPENCL_RUST_INTEGERS(long)
OPENCL_RUST_MIXED(long, int, min, max)
OPENCL_RUST_MIXED(long, uint, min, max)
OPENCL_RUST_MIXED(ulong, int, min, max)
OPENCL_RUST_MIXED(ulong, uint, min, max)
OPENCL_RUST_MIXED(ulong, long, min, max)
OPENCL_RUST_MIXED(uint, int, min, max)
OPENCL_RUST_FLOATS(float)
#ifdef cl_khr_fp64
OPENCL_RUST_FLOATS(double)
OPENCL_RUST_MIXED(double, float, fmin, fmax)
#endif

#define opencl_rust_clamp(value, low, high) opencl_rust_min(opencl_rust_max(value, low), high)
