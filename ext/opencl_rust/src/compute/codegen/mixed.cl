/* `min`, `max`, `clamp` and `abs` for numbers of any types. OpenCL C's own want both of one type, and `abs` an
 * integer. `codegen/tokens.rs` renames the calls. */

#define OPENCL_RUST_ANY static __attribute__((overloadable))
#define OPENCL_RUST_PAIR(T, A, B, least, most)                            \
    OPENCL_RUST_ANY T opencl_rust_min(A a, B b) { return least((T)a, (T)b); } \
    OPENCL_RUST_ANY T opencl_rust_max(A a, B b) { return most((T)a, (T)b); }
/* An earlier type beside the later type T, in both orders. */
#define OPENCL_RUST_BESIDE(T, A, least, most) OPENCL_RUST_PAIR(T, A, T, least, most) OPENCL_RUST_PAIR(T, T, A, least, most)
#define OPENCL_RUST_FLOATS(T)                                                     \
    OPENCL_RUST_PAIR(T, T, T, fmin, fmax)                                         \
    OPENCL_RUST_BESIDE(T, int, fmin, fmax) OPENCL_RUST_BESIDE(T, uint, fmin, fmax)   \
    OPENCL_RUST_BESIDE(T, long, fmin, fmax) OPENCL_RUST_BESIDE(T, ulong, fmin, fmax) \
    OPENCL_RUST_ANY T opencl_rust_abs(T a) { return fabs(a); }
#define OPENCL_RUST_INTEGERS(T)                                \
    OPENCL_RUST_PAIR(T, T, T, min, max)                        \
    OPENCL_RUST_PAIR(u##T, u##T, u##T, min, max)               \
    OPENCL_RUST_ABS(T)
#define OPENCL_RUST_ABS(T)                                     \
    OPENCL_RUST_ANY u##T opencl_rust_abs(T a) { return abs(a); } \
    OPENCL_RUST_ANY u##T opencl_rust_abs(u##T a) { return a; }

OPENCL_RUST_ABS(char)
OPENCL_RUST_ABS(short)
OPENCL_RUST_INTEGERS(int)
OPENCL_RUST_INTEGERS(long)
OPENCL_RUST_BESIDE(long, int, min, max)
OPENCL_RUST_BESIDE(long, uint, min, max)
OPENCL_RUST_BESIDE(ulong, int, min, max)
OPENCL_RUST_BESIDE(ulong, uint, min, max)
OPENCL_RUST_BESIDE(ulong, long, min, max)
OPENCL_RUST_BESIDE(uint, int, min, max)
OPENCL_RUST_FLOATS(float)
#ifdef cl_khr_fp64
OPENCL_RUST_FLOATS(double)
OPENCL_RUST_BESIDE(double, float, fmin, fmax)
#endif

#define opencl_rust_clamp(value, least, most) opencl_rust_min(opencl_rust_max(value, least), most)
