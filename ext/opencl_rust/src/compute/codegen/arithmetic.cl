/* Arithmetic helpers that built-in operations and users' expressions may call. This file begins every program. It
 * comes before the users' code, so all its names have a prefix, and no unprefixed macro is defined yet. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Loads one half as a float, and stores a float as the nearest half. Halves are only a storage format, which needs
 * no extension. A CPU's driver converts each by a function call, which prevents vectorization, while Clang's
 * built-ins compile to the processor's own instructions. */
#if defined(OPENCL_RUST_CPU) && defined(__clang__) && (defined(__F16C__) || defined(__aarch64__))
#define opencl_rust_load_half __builtin_load_halff
#define opencl_rust_store_half __builtin_store_halff
#else
#define opencl_rust_load_half(from) vload_half(0, from)
#define opencl_rust_store_half(value, to) vstore_half_rte(value, 0, to)
#endif

/* Loads a complex number of vector type `pair`. A CPU's compiler does not vectorize a loop that already has vector
 * loads, so there the two parts are loaded separately. */
#ifdef OPENCL_RUST_CPU
#define OPENCL_RUST_LOAD_COMPLEX(pair, part, from) (pair)(((global const part *)(from))[0], ((global const part *)(from))[1])
#else
#define OPENCL_RUST_LOAD_COMPLEX(pair, part, from) *(from)
#endif

/* Loads four halves from an index that is a multiple of four. NVIDIA's `vloada_half4` would load them one by one. */
static float4 opencl_rust_load_halves(global const half *from) {
    ushort4 bits = *(global const ushort4 *)from;
    return vload_half4(0, (private const half *)&bits);
}

/* Stores four floats as halves, at an index that is a multiple of four. */
static void opencl_rust_store_halves(float4 values, global half *to) {
    ushort4 bits;
    vstore_half4_rte(values, 0, (private half *)&bits);
    *(global ushort4 *)to = bits;
}

/* One step of Newton's method: `rough + residual / slope`, unless that step is not finite.
 *
 * OpenCL allows a float quotient or square root to be off by 3 ulp, so that 41 / 41 may be 0.99999994. On a device
 * that promises no better, OPENCL_RUST_REFINE_DIVIDE_SQRT is defined, and this step makes the result exact wherever a
 * float can hold it. */
static float opencl_rust_newton_step(float rough, float residual, float slope) {
    float step = residual / slope;
    return isfinite(step) && step != 0 ? rough + step : rough;
}

/* `a / b`, exact if a float can hold the quotient. */
static float opencl_rust_divide_float(float a, float b) {
    float rough = a / b;
#ifdef OPENCL_RUST_REFINE_DIVIDE_SQRT
    return opencl_rust_newton_step(rough, fma(-rough, b, a), b);
#else
    return rough;
#endif
}

/* `sqrt(a)`, exact if a float can hold the root. */
static float opencl_rust_sqrt_float(float a) {
    float rough = sqrt(a);
#ifdef OPENCL_RUST_REFINE_DIVIDE_SQRT
    return opencl_rust_newton_step(rough, fma(-rough, rough, a), 2 * rough);
#else
    return rough;
#endif
}

/* `atan2(y, x)`, with huge arguments scaled down first. On a device without denormals the reciprocal of a huge float
 * is 0, and so is an angle computed from it. */
static float opencl_rust_atan2_float(float y, float x) {
    float scale = fmax(fabs(x), fabs(y)) > 0x1p120f && fmin(fabs(x), fabs(y)) > 1 ? 0x1p-16f : 1;
    return atan2(y * scale, x * scale);
}

/* The same three functions for doubles, which need no correction. */
#define opencl_rust_atan2_double atan2
#define opencl_rust_divide_double(a, b) ((a) / (b))
#define opencl_rust_sqrt_double sqrt

/* Limits `value` to the range from `-limit` to `limit`. */
#define OPENCL_RUST_CLAMP(value, limit) ((value) < -(limit) ? -(limit) : (value) > (limit) ? (limit) : (value))

/* Defines replacements for `ilogb` and `ldexp`, which take many times as long on CPUs. T is float or double, BITS
 * the unsigned type of its size, DIGITS its bits of mantissa, and BIAS its exponent bias.
 *
 * - `opencl_rust_ilogb_T(size, missing)`: the binary exponent of a positive, finite `size`, and otherwise
 *   `missing`.
 * - `opencl_rust_two_to_T(exponent)`: `2 ** exponent`, for the exponent of a normal number.
 * - `opencl_rust_ldexp_T(value, exponent)`: `value * 2 ** exponent`. Three factors reach from any number to any
 *   other, and only the last multiplication can round. */
#define OPENCL_RUST_DEFINE_EXPONENTS(T, BITS, DIGITS, BIAS)                                             \
    static int opencl_rust_ilogb_##T(T size, int missing) {                                             \
        bool is_small = size < 1;                                                                       \
        int exponent = (int)(as_##BITS(is_small ? size * 0x1p64f : size) >> DIGITS) - BIAS;             \
        return size > 0 && size < INFINITY ? exponent - 64 * is_small : missing;                        \
    }                                                                                                   \
    static T opencl_rust_two_to_##T(int exponent) { return as_##T((BITS)(exponent + BIAS) << DIGITS); } \
    static T opencl_rust_ldexp_##T(T value, long exponent) {                                            \
        int all = OPENCL_RUST_CLAMP(exponent, 3 * (BIAS - 1)), last = OPENCL_RUST_CLAMP(all, BIAS - 1); \
        int middle = OPENCL_RUST_CLAMP(all - last, BIAS - 1);                                           \
        value *= opencl_rust_two_to_##T(all - last - middle);                                           \
        return value * opencl_rust_two_to_##T(middle) * opencl_rust_two_to_##T(last);                   \
    }
OPENCL_RUST_DEFINE_EXPONENTS(float, uint, 23, 127)
#ifdef cl_khr_fp64
OPENCL_RUST_DEFINE_EXPONENTS(double, ulong, 52, 1023)
#endif

/* The quotient of integers of type T, truncated towards 0. A CPU has vector division only for floating point, and a
 * double's is exact enough for 32 bits. */
#if defined(OPENCL_RUST_CPU) && defined(cl_khr_fp64)
#define opencl_rust_quotient(T, a, b) (sizeof(T) < 8 ? (T)((double)(a) / (b)) : (a) / (b))
#else
#define opencl_rust_quotient(T, a, b) ((a) / (b))
#endif

/* An integer power, by repeated squaring. It wraps on overflow, as the other integer operations do. */
static ulong opencl_rust_power(ulong base, ulong exponent) {
    ulong result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

/* Exactly `floor(index * bins / width)`, for an `index` of at most `width`. If the product needs more than 64 bits,
 * the quotient, which must be below 2 ** 31, is found bit by bit. */
static ulong opencl_rust_mul_div(ulong index, ulong bins, ulong width) {
    ulong high = mul_hi(index, bins), low = index * bins, found = 0;
    if (!high) return low / width;
    for (ulong bit = 1ul << 30; bit; bit >>= 1) {
        ulong above = mul_hi(found | bit, width);
        if (above < high || (above == high && (found | bit) * width <= low)) found |= bit;
    }
    return found;
}
