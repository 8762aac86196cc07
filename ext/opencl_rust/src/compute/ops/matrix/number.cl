/* Arithmetic that is the same for real and complex elements.
 *
 * An element lies in memory as STORED, and is computed as NUMBER, which is made of one PART, or with IS_COMPLEX of
 * two. Halves are computed as floats, and integers in 64 bits, where they wrap. */

/* Lets a CPU's compiler add up the terms of the next loop in the lanes of a vector. */
#if SERIAL && defined(OPENCL_RUST_CPU)
#define IN_ANY_ORDER _Pragma("clang loop vectorize(enable) interleave_count(2)")
#else
#define IN_ANY_ORDER _Pragma("unroll 4")
#endif
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))
#define OVER PASTE(opencl_rust_over_, PART)
#define SCALED PASTE(opencl_rust_scaled_, PART)
#define ZERO ((NUMBER)(0))

/* The work-items of a group share `count` indices. */
#define SHARE(i, count) for (uint i = get_local_id(0); i < (count); i += GROUP)

#if IS_HALF
#define READ(pointer, index) opencl_rust_load_half((pointer) + (index))
#else
#define READ(pointer, index) ((NUMBER)((pointer)[index]))
#endif

#if IS_COMPLEX
#define PARTS 2
#define over_real(a, b) ((NUMBER)(OVER((a).x, b), OVER((a).y, b)))
INLINE NUMBER conjugate(NUMBER a) { return (NUMBER)(a.x, -a.y); }
INLINE NUMBER from_real(PART a) { return (NUMBER)(a, (PART)0); }
INLINE PART real_part(NUMBER a) { return a.x; }
#define times_power(a, exponent) ((NUMBER)(SCALED((a).x, exponent), SCALED((a).y, exponent)))
#define larger_part(a) fmax(fabs((a).x), fabs((a).y))
INLINE PART magnitude(NUMBER a) { return hypot(a.x, a.y); }
INLINE NUMBER times(NUMBER a, NUMBER b) { return (NUMBER)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

INLINE NUMBER multiply_add(NUMBER a, NUMBER b, NUMBER sum) {
#ifdef OPENCL_RUST_PTX
    return fma((NUMBER)a.y, (NUMBER)(-b.y, b.x), fma((NUMBER)a.x, b, sum));
#else
    sum = a.x * b + sum;
    return a.y * (NUMBER)(-b.y, b.x) + sum;
#endif
}

/* The divisor is scaled first, so that its square does not overflow. */
INLINE NUMBER over(NUMBER a, NUMBER b) {
    PART scale = fmax(fabs(b.x), fabs(b.y));
    b = over_real(b, scale);
    a = times(over_real(a, scale), conjugate(b));
    return over_real(a, b.x * b.x + b.y * b.y);
}
#else
#define PARTS 1
#define conjugate(a) (a)
#define from_real(a) ((NUMBER)(a))
#define real_part(a) (a)
#define times_power SCALED
#define larger_part fabs
#define magnitude(a) fabs(a)
#define times(a, b) ((a) * (b))
#if IS_FLOAT && defined(OPENCL_RUST_PTX)
#define multiply_add fma
#else
#define multiply_add(a, b, sum) ((a) * (b) + (sum))
#endif
#define over OVER
#define over_real OVER
#endif

#define conjugate_if(condition, a) ((condition) ? conjugate(a) : (a))
