/* Arithmetic that is written the same way for real and complex elements.
 *
 * STORED is the type of an element in memory, and NUMBER the type it is computed in. PART is the real type of NUMBER:
 * NUMBER is one PART, or with IS_COMPLEX a vector of two. Halves are computed as floats, and integers in 64 bits, where
 * they wrap. */

/* Lets a CPU's compiler reorder the reduction in the next loop, so that it can vectorize the loop. Elsewhere the loop
 * is only unrolled. */
#if IS_CPU_VARIANT && defined(OPENCL_RUST_CPU)
#define IN_ANY_ORDER _Pragma("clang loop vectorize(enable) interleave_count(2)")
#else
#define IN_ANY_ORDER _Pragma("unroll 4")
#endif
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
/* OVER(a, b) divides two PARTs, and SCALED(a, exponent) multiplies a PART by a power of two. */
#define OVER PASTE(opencl_rust_divide_, PART)
#define SCALED PASTE(opencl_rust_ldexp_, PART)
#define ZERO ((NUMBER)(0))

/* A loop over the indices below `count`, which the work-items of a work-group take in turn. */
#define SHARE(i, count) for (uint i = get_local_id(0); i < (count); i += GROUP_SIZE)

/* Loads one STORED element as a NUMBER. */
#if IS_HALF
#define READ(pointer, index) opencl_rust_load_half((pointer) + (index))
#else
#define READ(pointer, index) ((NUMBER)((pointer)[index]))
#endif

#if IS_COMPLEX
#define PARTS 2
#define divide_by_real(a, b) ((NUMBER)(OVER((a).x, b), OVER((a).y, b)))
INLINE NUMBER conjugate(NUMBER a) { return (NUMBER)(a.x, -a.y); }
INLINE NUMBER from_real(PART a) { return (NUMBER)(a, (PART)0); }
INLINE PART real_part(NUMBER a) { return a.x; }
#define times_pow2(a, exponent) ((NUMBER)(SCALED((a).x, exponent), SCALED((a).y, exponent)))
#define max_abs_part(a) fmax(fabs((a).x), fabs((a).y))
INLINE PART magnitude(NUMBER a) { return hypot(a.x, a.y); }
INLINE NUMBER multiply(NUMBER a, NUMBER b) { return (NUMBER)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

/* Returns `a * b + sum`. */
INLINE NUMBER multiply_add(NUMBER a, NUMBER b, NUMBER sum) {
#ifdef OPENCL_RUST_PTX
    return fma((NUMBER)a.y, (NUMBER)(-b.y, b.x), fma((NUMBER)a.x, b, sum));
#else
    sum = a.x * b + sum;
    return a.y * (NUMBER)(-b.y, b.x) + sum;
#endif
}

/* Returns `a / b`. Both are first scaled by the larger part of `b`, so that `|b|^2` does not overflow. */
INLINE NUMBER divide(NUMBER a, NUMBER b) {
    PART scale = fmax(fabs(b.x), fabs(b.y));
    b = divide_by_real(b, scale);
    a = multiply(divide_by_real(a, scale), conjugate(b));
    return divide_by_real(a, b.x * b.x + b.y * b.y);
}
#else
#define PARTS 1
#define conjugate(a) (a)
#define from_real(a) ((NUMBER)(a))
#define real_part(a) (a)
#define times_pow2 SCALED
#define max_abs_part fabs
#define magnitude(a) fabs(a)
#define multiply(a, b) ((a) * (b))
#if IS_FLOAT && defined(OPENCL_RUST_PTX)
#define multiply_add fma
#else
#define multiply_add(a, b, sum) ((a) * (b) + (sum))
#endif
#define divide OVER
#define divide_by_real OVER
#endif

#define conjugate_if(condition, a) ((condition) ? conjugate(a) : (a))
