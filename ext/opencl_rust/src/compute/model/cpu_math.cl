/* Elementary functions (log, exp, pow, trigonometric and hyperbolic) for CPUs. A CPU driver's built-ins have
 * branches and calls, so its compiler cannot vectorize them, and they take 10 to 50 times as long as these. These
 * are branch-free (they choose by selects), and work in doubles. On other devices the macros call the built-ins.
 *
 * `is_double` says that the result is wanted as a double, which takes longer series and double-double arithmetic.
 * Each result is then within 3 ulp, and one that a double holds exactly, such as 10 ** 3, is exact. Float results
 * are within 1 ulp. */

#if defined(OPENCL_RUST_CPU) && defined(cl_khr_fp64) && (defined(__FMA__) || defined(__aarch64__))

/* The entry points: function `name` of arguments of type T, float or double. OPENCL_RUST_ANGLE is `atan2`. */
#define OPENCL_RUST_UNARY(name, T, x) ((T)opencl_rust_##name(x, sizeof(T) == 8))
#define OPENCL_RUST_BINARY(name, T, x, y) ((T)opencl_rust_##name(x, y, sizeof(T) == 8))
#define OPENCL_RUST_ANGLE(T, y, x) OPENCL_RUST_BINARY(atan2, T, y, x)
#define OPENCL_RUST_MATH static inline __attribute__((always_inline))

/* A double-double, or "pair": the unevaluated sum of `high` and a far smaller `low`. */
typedef struct {
    double high, low;
} OpenclRustDoubleDouble;

OPENCL_RUST_MATH double opencl_rust_rint(double x) { return __builtin_rint(x); }
OPENCL_RUST_MATH double opencl_rust_copysign(double magnitude, double x) { return __builtin_copysign(magnitude, x); }

/* Dekker's Fast2Sum: the exact sum as a pair. `larger` is 0, or at least as large in magnitude as `smaller`. */
OPENCL_RUST_MATH OpenclRustDoubleDouble opencl_rust_fast_two_sum(double larger, double smaller) {
    double high = larger + smaller;
    return (OpenclRustDoubleDouble){high, smaller - (high - larger)};
}

/* The product of the pairs `a` and `high + low`. The fma recovers the rounding error of the leading product. */
OPENCL_RUST_MATH OpenclRustDoubleDouble opencl_rust_pair_product(OpenclRustDoubleDouble a, double high, double low) {
    double product = a.high * high;
    return (OpenclRustDoubleDouble){product, __builtin_fma(a.high, high, -product) + (a.high * low + a.low * high)};
}

/* `1 / first + x / (first + 2) + x * x / (first + 4)` and so on, up to the term over `last`, by Horner's rule. The
 * series of `atanh` and `atan` have this form. */
OPENCL_RUST_MATH double opencl_rust_odd_series(double x, int first, int last) {
    double sum = 0;
#pragma unroll
    for (int k = 27; k > 0; k -= 2)
        if (k >= first && k <= last) sum = __builtin_fma(sum, x, 1.0 / k);
    return sum;
}

/* `1 / first! + x / (first + step)! + x * x / (first + 2 * step)!` and so on, up to the term over `last!`, by
 * Horner's rule. The Taylor series of `exp`, `sin` and `cos` have this form. `factorial` starts as 14!. */
OPENCL_RUST_MATH double opencl_rust_factorial_series(double x, int first, int step, int last) {
    double sum = 0, factorial = 87178291200.0;
#pragma unroll
    for (int k = 14; k >= 0; factorial /= k ? k : 1, k--)
        if (k >= first && k <= last && (k - first) % step == 0) sum = __builtin_fma(sum, x, 1 / factorial);
    return sum;
}

/* Splits a finite, positive `x` into `m * 2 ** exponent`, with m between sqrt(1/2) and sqrt(2), and returns log(m).
 * That logarithm is computed as twice the `atanh` of s = (m - 1) / (m + 1). */
OPENCL_RUST_MATH OpenclRustDoubleDouble opencl_rust_log_of_mantissa(double x, double *exponent, bool is_double) {
    bool is_denormal = is_double && x < 0x1p-1022;
    long bits = as_long(is_denormal ? x * 0x1p54 : x), power = (bits - 0x3fe6a09e667f3bcdL) >> 52;
    *exponent = (int)power - (is_denormal ? 54 : 0);
    double m_minus_1 = as_double(bits - (power << 52)) - 1, inverse = 1 / (2 + m_minus_1), s = m_minus_1 * inverse, square = s * s;
    if (!is_double) return (OpenclRustDoubleDouble){2 * s * opencl_rust_odd_series(square, 1, 13), 0};
    double s_low = __builtin_fma(-s, m_minus_1, m_minus_1 - 2 * s) * inverse;
    OpenclRustDoubleDouble squared = {square, __builtin_fma(s, s, -square) + 2 * s * s_low};
    OpenclRustDoubleDouble third = opencl_rust_fast_two_sum(0x1.5555555555555p-2, square * opencl_rust_odd_series(square, 5, 25));
    third.low += 0x1.5555555555555p-56;
    OpenclRustDoubleDouble tail = opencl_rust_pair_product(opencl_rust_pair_product(squared, s, s_low), third.high, third.low);
    OpenclRustDoubleDouble sum = opencl_rust_fast_two_sum(s, tail.high);
    return (OpenclRustDoubleDouble){2 * sum.high, 2 * (sum.low + (s_low + tail.low))};
}

/* log(2) in two parts (Cody and Waite). The first ends in zero bits, so its product with an exponent is exact. */
#define OPENCL_RUST_LOG_2 0x1.62e42fefa2p-1
#define OPENCL_RUST_LOG_2_REST 0x1.9ef35793c7673p-41

/* The natural logarithm of a finite, positive `x`, as a pair. */
OPENCL_RUST_MATH OpenclRustDoubleDouble opencl_rust_log_pair(double x, bool is_double) {
    double exponent;
    OpenclRustDoubleDouble part = opencl_rust_log_of_mantissa(x, &exponent, is_double);
    OpenclRustDoubleDouble sum = opencl_rust_fast_two_sum(exponent * OPENCL_RUST_LOG_2, part.high);
    return opencl_rust_fast_two_sum(sum.high, sum.low + __builtin_fma(exponent, OPENCL_RUST_LOG_2_REST, part.low));
}

/* Returns `result`, the computed logarithm of `x`, or the IEEE special value if `x` is 0, negative or not finite. */
OPENCL_RUST_MATH double opencl_rust_log_special_cases(double result, double x) {
    return x > 0 && x < INFINITY ? result : x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

/* The natural logarithm of `x` times the constant `high + low`, which changes the base. */
OPENCL_RUST_MATH double opencl_rust_log_times(double x, double high, double low, bool is_double) {
    OpenclRustDoubleDouble result = opencl_rust_pair_product(opencl_rust_log_pair(x, is_double), high, low);
    return opencl_rust_log_special_cases(is_double ? result.high + result.low : result.high, x);
}

OPENCL_RUST_MATH double opencl_rust_log(double x, bool is_double) { return opencl_rust_log_special_cases(opencl_rust_log_pair(x, is_double).high, x); }
OPENCL_RUST_MATH double opencl_rust_log2(double x, bool is_double) { return opencl_rust_log_times(x, 0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56, is_double); }
OPENCL_RUST_MATH double opencl_rust_log10(double x, bool is_double) { return opencl_rust_log_times(x, 0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57, is_double); }

/* log(1 + x), corrected for the rounding error of the sum. */
OPENCL_RUST_MATH double opencl_rust_log1p(double x, bool is_double) {
    double sum = 1 + x;
    OpenclRustDoubleDouble result = opencl_rust_log_pair(sum, is_double);
    return x == 0 ? x : opencl_rust_log_special_cases(result.high + (result.low + (x - (sum - 1)) / sum), sum);
}

/* Range reduction for `exp`: writes x as `exponent * log(2) + r`, and returns `exp(r) - 1`. `x` is clamped to +-800,
 * where `exp` is already outside the range of a double. */
OPENCL_RUST_MATH OpenclRustDoubleDouble opencl_rust_reduced_expm1(OpenclRustDoubleDouble x, int *exponent, bool is_double) {
    bool is_inside = __builtin_fabs(x.high) < 800;
    double clamped = is_inside ? x.high : opencl_rust_copysign(800, x.high), whole = opencl_rust_rint(clamped * M_LOG2E);
    *exponent = whole;
    double r = __builtin_fma(-whole, OPENCL_RUST_LOG_2, clamped), low = __builtin_fma(-whole, OPENCL_RUST_LOG_2_REST, is_inside ? x.low : 0);
    OpenclRustDoubleDouble sum = opencl_rust_fast_two_sum(r, low);
    return (OpenclRustDoubleDouble){sum.high, __builtin_fma(sum.high * sum.high, opencl_rust_factorial_series(sum.high, 2, 1, is_double ? 14 : 8), sum.low)};
}

/* `x * 2 ** exponent`. Two factors reach any double from 1, and only the second multiplication can round. */
OPENCL_RUST_MATH double opencl_rust_ldexp(double x, int exponent) {
    return x * opencl_rust_two_to_double(exponent >> 1) * opencl_rust_two_to_double(exponent - (exponent >> 1));
}

/* `exp(x) * 2 ** extra_exponent`, for an `x` that is not NaN. */
OPENCL_RUST_MATH double opencl_rust_exp_pair(OpenclRustDoubleDouble x, int extra_exponent, bool is_double) {
    int exponent;
    OpenclRustDoubleDouble part = opencl_rust_reduced_expm1(x, &exponent, is_double), sum = opencl_rust_fast_two_sum(1, part.high);
    return opencl_rust_ldexp(sum.high + (sum.low + part.low), exponent + extra_exponent);
}

OPENCL_RUST_MATH double opencl_rust_expm1(double x, bool is_double) {
    int exponent;
    OpenclRustDoubleDouble part = opencl_rust_reduced_expm1((OpenclRustDoubleDouble){x < -50 ? -50 : x, 0}, &exponent, is_double);
    double scaled_one = opencl_rust_two_to_double(exponent > 100 ? -100 : -exponent);
    return x == 0 || x != x ? x : opencl_rust_ldexp(((1 - scaled_one) + part.high) + part.low, exponent);
}

/* `exp(y * log(|x|))`, with the signs and special cases of C's `pow`. */
OPENCL_RUST_MATH double opencl_rust_pow(double x, double y, bool is_double) {
    double magnitude = __builtin_fabs(x);
    OpenclRustDoubleDouble logarithm = opencl_rust_log_pair(magnitude, is_double);
    logarithm.high = opencl_rust_log_special_cases(logarithm.high, magnitude);
    OpenclRustDoubleDouble power = opencl_rust_pair_product(logarithm, y, 0);
    double result = opencl_rust_exp_pair((OpenclRustDoubleDouble){power.high, is_double ? power.low : 0}, 0, is_double);
    bool is_whole = opencl_rust_rint(y) == y, is_odd = is_whole & (opencl_rust_rint(y / 2) != y / 2);
    result = magnitude == 1 ? 1 : result;
    result = (x != x) | (y != y) | ((x < 0) & (magnitude < INFINITY) & !is_whole) ? NAN : is_odd ? opencl_rust_copysign(result, x) : result;
    return (x == 1) | (y == 0) ? 1 : result;
}

OPENCL_RUST_MATH double opencl_rust_cbrt(double x, bool is_double) {
    double magnitude = __builtin_fabs(x);
    double root = opencl_rust_exp_pair(opencl_rust_pair_product(opencl_rust_log_pair(magnitude, is_double), 0x1.5555555555555p-2, 0x1.5555555555555p-56), 0, is_double);
    return magnitude > 0 && magnitude < INFINITY ? opencl_rust_copysign(root, x) : x;
}

/* `exp(|x|) / 2`, which may be finite where `exp(|x|)` overflows. */
OPENCL_RUST_MATH double opencl_rust_half_exp(double x, bool is_double) {
    return x != x ? x : opencl_rust_exp_pair((OpenclRustDoubleDouble){__builtin_fabs(x), 0}, -1, is_double);
}

OPENCL_RUST_MATH double opencl_rust_cosh(double x, bool is_double) {
    double half_exp = opencl_rust_half_exp(x, is_double);
    return half_exp + 0.25 / half_exp;
}

OPENCL_RUST_MATH double opencl_rust_sinh(double x, bool is_double) {
    double expm1_value = opencl_rust_expm1(__builtin_fabs(x), is_double);
    double if_large = is_double ? opencl_rust_half_exp(x, is_double) : INFINITY;
    return opencl_rust_copysign(expm1_value == INFINITY ? if_large : 0.5 * (expm1_value + expm1_value / (expm1_value + 1)), x);
}

/* For floats the drivers' built-in `tanh` is already quick. */
OPENCL_RUST_MATH double opencl_rust_tanh(double x, bool is_double) {
    if (!is_double) return tanh((float)x);
    double expm1_value = opencl_rust_expm1(2 * __builtin_fabs(x), is_double);
    return opencl_rust_copysign(expm1_value > 0x1p60 ? 1 : expm1_value / (expm1_value + 2), x);
}

/* Returns `log1p(if_small)`, or `log(2 * x)` for `x` above 2 ** 60. There 1 is negligible beside `x`, so `asinh` and
 * `acosh` both equal `log(2 * x)`. */
OPENCL_RUST_MATH double opencl_rust_log1p_or_log_twice(double if_small, double x, bool is_double) {
    return opencl_rust_log1p(x > 0x1p60 ? x : if_small, is_double) + (x > 0x1p60 ? M_LN2 : 0);
}

OPENCL_RUST_MATH double opencl_rust_asinh(double x, bool is_double) {
    double magnitude = __builtin_fabs(x), if_small = magnitude + x * x / (1 + __builtin_sqrt(__builtin_fma(x, x, 1)));
    return opencl_rust_copysign(opencl_rust_log1p_or_log_twice(if_small, magnitude, is_double), x);
}

OPENCL_RUST_MATH double opencl_rust_acosh(double x, bool is_double) {
    return x < 1 ? NAN : opencl_rust_log1p_or_log_twice((x - 1) + __builtin_sqrt((x - 1) * (x + 1)), x, is_double);
}

OPENCL_RUST_MATH double opencl_rust_atanh(double x, bool is_double) {
    double magnitude = __builtin_fabs(x);
    return magnitude > 1 ? NAN : opencl_rust_copysign(0.5 * opencl_rust_log1p(2 * magnitude / (1 - magnitude), is_double), x);
}

/* A power of two that scales `magnitude` so that its square neither overflows nor underflows. */
OPENCL_RUST_MATH double opencl_rust_safe_scale(double magnitude, bool is_double) {
    return !is_double ? 1 : magnitude > 0x1p500 ? 0x1p-600 : magnitude < 0x1p-450 ? 0x1p600 : 1;
}

OPENCL_RUST_MATH double opencl_rust_hypot(double x, double y, bool is_double) {
    x = __builtin_fabs(x), y = __builtin_fabs(y);
    double larger = x > y ? x : y, smaller = x > y ? y : x, scale = opencl_rust_safe_scale(larger, is_double);
    double result = __builtin_sqrt(__builtin_fma(larger * scale, larger * scale, (smaller * scale) * (smaller * scale)));
    return (x == INFINITY) | (y == INFINITY) ? INFINITY : result * (scale == 1 ? 1 : scale > 1 ? 0x1p-600 : 0x1p600);
}

/* Reduces the slope to at most 1, and then by the addition formula of `atan` around a nearby multiple of 1/4, whose
 * angle is a constant. A short series gives the rest. */
OPENCL_RUST_MATH double opencl_rust_atan2(double y, double x, bool is_double) {
    bool is_steep = __builtin_fabs(y) > __builtin_fabs(x);
    double rise = __builtin_fabs(is_steep ? x : y), run = __builtin_fabs(is_steep ? y : x);
    double slope = rise == run ? run > 0 : rise / run, quarter = opencl_rust_rint(4 * slope - 0.25) / 4;
    double rest = (slope - quarter) / __builtin_fma(slope, quarter, 1), square = rest * rest;
    double angle = quarter < 0.2 ? 0 : quarter < 0.4 ? 0.24497866312686414 : quarter < 0.6 ? 0.4636476090008061 : quarter < 0.9 ? 0.6435011087932844 : M_PI_4;
    angle += __builtin_fma(rest * -square, opencl_rust_odd_series(-square, 3, is_double ? 23 : 11), rest);
    angle = is_steep ? M_PI_2 - (angle - 0x1.1a62633145c07p-54) : angle;
    return opencl_rust_copysign(as_long(x) < 0 ? M_PI - (angle - 2 * 0x1.1a62633145c07p-54) : angle, y);
}

OPENCL_RUST_MATH double opencl_rust_atan(double x, bool is_double) { return opencl_rust_atan2(x, 1, is_double); }
OPENCL_RUST_MATH double opencl_rust_sqrt_one_minus_square(double x) { return __builtin_sqrt(__builtin_fma(-x, x, 1)); }
OPENCL_RUST_MATH double opencl_rust_asin(double x, bool is_double) { return opencl_rust_atan2(x, opencl_rust_sqrt_one_minus_square(x), is_double); }
OPENCL_RUST_MATH double opencl_rust_acos(double x, bool is_double) { return opencl_rust_atan2(opencl_rust_sqrt_one_minus_square(x), x, is_double); }

/* `sin(x + quarter_turns * pi / 2)` for a float `x`, by Payne-Hanek range reduction. Each piece of 2 / pi has 29
 * bits, so its product with a float is exact, and so is removing the whole turns from that product. */
OPENCL_RUST_MATH double opencl_rust_shifted_sine(double x, int quarter_turns) {
    const double pieces[7] = {0x1.45f306dp-1, 0x1.9391054p-30, 0x1.4fe13abp-59, 0x1.d1f534dp-88,
                              0x1.b81b6c5p-117, 0x1.5993c4p-148, 0x1.c820ff2p-175};
    double rest = 0, quarters = quarter_turns;
#pragma unroll
    for (int k = 0; k < 7; k++) {
        double part = x * pieces[k];
        rest += k < 5 ? __builtin_fma(-4, opencl_rust_rint(part / 4), part) : part;
        double whole = opencl_rust_rint(rest);
        rest -= whole, quarters += whole;
    }
    int quadrant = quarters == quarters ? quarters : 0;
    double angle = rest * M_PI_2, square = -angle * angle;
    double result = quadrant & 1 ? opencl_rust_factorial_series(square, 0, 2, 10) : angle * opencl_rust_factorial_series(square, 1, 2, 11);
    return quadrant & 2 ? -result : result;
}

/* Doubles would need 40 pieces of 2 / pi, so they use the driver's built-ins. */
OPENCL_RUST_MATH double opencl_rust_sin(double x, bool is_double) { return is_double ? sin(x) : x == 0 ? x : opencl_rust_shifted_sine(x, 0); }
OPENCL_RUST_MATH double opencl_rust_cos(double x, bool is_double) { return is_double ? cos(x) : opencl_rust_shifted_sine(x, 1); }

OPENCL_RUST_MATH double opencl_rust_tan(double x, bool is_double) {
    return is_double ? tan(x) : opencl_rust_sin(x, false) / opencl_rust_cos(x, false);
}

#else

#define OPENCL_RUST_UNARY(name, T, x) name(x)
#define OPENCL_RUST_BINARY(name, T, x, y) name(x, y)
#define OPENCL_RUST_ANGLE(T, y, x) opencl_rust_atan2_##T(y, x)

#endif
