/* The functions of real numbers on a CPU. A driver's own have branches and calls, so its compiler makes no vectors of
 * them, and they take 10 to 50 times as long as these. These choose by selects, and work in doubles.
 *
 * For doubles, `is_full` asks for longer series and for a second word of digits. Each result is then within 3 roundings,
 * and one that a double holds exactly, such as 10 ** 3, is exact. Floats are within 1. */

#if defined(OPENCL_RUST_CPU) && defined(cl_khr_fp64) && (defined(__FMA__) || defined(__aarch64__))

#define OPENCL_RUST_UNARY(name, T, x) ((T)opencl_rust_##name(x, sizeof(T) == 8))
#define OPENCL_RUST_BINARY(name, T, x, y) ((T)opencl_rust_##name(x, y, sizeof(T) == 8))
#define OPENCL_RUST_ANGLE(T, y, x) OPENCL_RUST_BINARY(atan2, T, y, x)
#define OPENCL_RUST_MATH static inline __attribute__((always_inline))

/* A number as the sum of two, of which the second is far smaller. */
typedef struct {
    double high, low;
} OpenclRustPair;

OPENCL_RUST_MATH double opencl_rust_nearest_whole(double x) { return __builtin_rint(x); }
OPENCL_RUST_MATH double opencl_rust_signed_as(double size, double x) { return __builtin_copysign(size, x); }

/* The exact sum, where `larger` is 0 or no smaller than the other. */
OPENCL_RUST_MATH OpenclRustPair opencl_rust_pair_sum(double larger, double smaller) {
    double high = larger + smaller;
    return (OpenclRustPair){high, smaller - (high - larger)};
}

OPENCL_RUST_MATH OpenclRustPair opencl_rust_pair_product(OpenclRustPair a, double high, double low) {
    double product = a.high * high;
    return (OpenclRustPair){product, __builtin_fma(a.high, high, -product) + (a.high * low + a.low * high)};
}

/* `1 / first + x / (first + 2) + x * x / (first + 4)` and so on, up to the term over `last`. */
OPENCL_RUST_MATH double opencl_rust_odd_series(double x, int first, int last) {
    double sum = 0;
#pragma unroll
    for (int k = 27; k > 0; k -= 2)
        if (k >= first && k <= last) sum = __builtin_fma(sum, x, 1.0 / k);
    return sum;
}

/* `1 / first! + x / (first + step)! + x * x / (first + 2 * step)!` and so on, up to the term over `last!`. */
OPENCL_RUST_MATH double opencl_rust_factorial_series(double x, int first, int step, int last) {
    double sum = 0, factorial = 87178291200.0;
#pragma unroll
    for (int k = 14; k >= 0; factorial /= k ? k : 1, k--)
        if (k >= first && k <= last && (k - first) % step == 0) sum = __builtin_fma(sum, x, 1 / factorial);
    return sum;
}

/* The exponent of a finite `x` above 0, and the logarithm of its mantissa m, which lies about 1. That is twice the
 * `atanh` of s = (m - 1) / (m + 1). */
OPENCL_RUST_MATH OpenclRustPair opencl_rust_log_of_mantissa(double x, double *exponent, bool is_full) {
    bool is_denormal = is_full && x < 0x1p-1022;
    long bits = as_long(is_denormal ? x * 0x1p54 : x), whole = (bits - 0x3fe6a09e667f3bcdL) >> 52;
    *exponent = (int)whole - (is_denormal ? 54 : 0);
    double above = as_double(bits - (whole << 52)) - 1, inverse = 1 / (2 + above), s = above * inverse, square = s * s;
    if (!is_full) return (OpenclRustPair){2 * s * opencl_rust_odd_series(square, 1, 13), 0};
    double rest = __builtin_fma(-s, above, above - 2 * s) * inverse;
    OpenclRustPair squared = {square, __builtin_fma(s, s, -square) + 2 * s * rest};
    OpenclRustPair third = opencl_rust_pair_sum(0x1.5555555555555p-2, square * opencl_rust_odd_series(square, 5, 25));
    third.low += 0x1.5555555555555p-56;
    OpenclRustPair tail = opencl_rust_pair_product(opencl_rust_pair_product(squared, s, rest), third.high, third.low);
    OpenclRustPair sum = opencl_rust_pair_sum(s, tail.high);
    return (OpenclRustPair){2 * sum.high, 2 * (sum.low + (rest + tail.low))};
}

/* The first part of log(2) ends in zeros, so its product with an exponent is exact. */
#define OPENCL_RUST_LOG_2 0x1.62e42fefa2p-1
#define OPENCL_RUST_LOG_2_REST 0x1.9ef35793c7673p-41

OPENCL_RUST_MATH OpenclRustPair opencl_rust_log_pair(double x, bool is_full) {
    double exponent;
    OpenclRustPair part = opencl_rust_log_of_mantissa(x, &exponent, is_full);
    OpenclRustPair sum = opencl_rust_pair_sum(exponent * OPENCL_RUST_LOG_2, part.high);
    return opencl_rust_pair_sum(sum.high, sum.low + __builtin_fma(exponent, OPENCL_RUST_LOG_2_REST, part.low));
}

/* The logarithm of `x` that has been `found`, unless that is 0, negative or not finite. */
OPENCL_RUST_MATH double opencl_rust_as_log(double found, double x) {
    return x > 0 && x < INFINITY ? found : x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

/* The natural logarithm times `high + low`. */
OPENCL_RUST_MATH double opencl_rust_log_times(double x, double high, double low, bool is_full) {
    OpenclRustPair found = opencl_rust_pair_product(opencl_rust_log_pair(x, is_full), high, low);
    return opencl_rust_as_log(is_full ? found.high + found.low : found.high, x);
}

OPENCL_RUST_MATH double opencl_rust_log(double x, bool is_full) { return opencl_rust_as_log(opencl_rust_log_pair(x, is_full).high, x); }
OPENCL_RUST_MATH double opencl_rust_log2(double x, bool is_full) { return opencl_rust_log_times(x, 0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56, is_full); }
OPENCL_RUST_MATH double opencl_rust_log10(double x, bool is_full) { return opencl_rust_log_times(x, 0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57, is_full); }

OPENCL_RUST_MATH double opencl_rust_log1p(double x, bool is_full) {
    double sum = 1 + x;
    OpenclRustPair found = opencl_rust_log_pair(sum, is_full);
    return x == 0 ? x : opencl_rust_as_log(found.high + (found.low + (x - (sum - 1)) / sum), sum);
}

/* With x = `exponent * log(2) + r`, this is `exp(r) - 1`. Beyond every double's range, x is held at that. */
OPENCL_RUST_MATH OpenclRustPair opencl_rust_reduced_expm1(OpenclRustPair x, int *exponent, bool is_full) {
    bool is_inside = __builtin_fabs(x.high) < 800;
    double held = is_inside ? x.high : opencl_rust_signed_as(800, x.high), whole = opencl_rust_nearest_whole(held * M_LOG2E);
    *exponent = whole;
    double r = __builtin_fma(-whole, OPENCL_RUST_LOG_2, held), low = __builtin_fma(-whole, OPENCL_RUST_LOG_2_REST, is_inside ? x.low : 0);
    OpenclRustPair sum = opencl_rust_pair_sum(r, low);
    return (OpenclRustPair){sum.high, __builtin_fma(sum.high * sum.high, opencl_rust_factorial_series(sum.high, 2, 1, is_full ? 14 : 8), sum.low)};
}

/* Two factors reach any double from 1, and only the second can round. */
OPENCL_RUST_MATH double opencl_rust_grown(double x, int exponent) {
    return x * opencl_rust_two_to_double(exponent >> 1) * opencl_rust_two_to_double(exponent - (exponent >> 1));
}

/* `exp(x)` times two to the power `more`, for an `x` that is not NaN. */
OPENCL_RUST_MATH double opencl_rust_exp_pair(OpenclRustPair x, int more, bool is_full) {
    int exponent;
    OpenclRustPair part = opencl_rust_reduced_expm1(x, &exponent, is_full), sum = opencl_rust_pair_sum(1, part.high);
    return opencl_rust_grown(sum.high + (sum.low + part.low), exponent + more);
}

OPENCL_RUST_MATH double opencl_rust_expm1(double x, bool is_full) {
    int exponent;
    OpenclRustPair part = opencl_rust_reduced_expm1((OpenclRustPair){x < -50 ? -50 : x, 0}, &exponent, is_full);
    double one = opencl_rust_two_to_double(exponent > 100 ? -100 : -exponent);
    return x == 0 || x != x ? x : opencl_rust_grown(((1 - one) + part.high) + part.low, exponent);
}

/* The special cases are those of C's `pow`. */
OPENCL_RUST_MATH double opencl_rust_pow(double x, double y, bool is_full) {
    double size = __builtin_fabs(x);
    OpenclRustPair logarithm = opencl_rust_log_pair(size, is_full);
    logarithm.high = opencl_rust_as_log(logarithm.high, size);
    OpenclRustPair power = opencl_rust_pair_product(logarithm, y, 0);
    double found = opencl_rust_exp_pair((OpenclRustPair){power.high, is_full ? power.low : 0}, 0, is_full);
    bool is_whole = opencl_rust_nearest_whole(y) == y, is_odd = is_whole & (opencl_rust_nearest_whole(y / 2) != y / 2);
    found = size == 1 ? 1 : found;
    found = (x != x) | (y != y) | ((x < 0) & (size < INFINITY) & !is_whole) ? NAN : is_odd ? opencl_rust_signed_as(found, x) : found;
    return (x == 1) | (y == 0) ? 1 : found;
}

OPENCL_RUST_MATH double opencl_rust_cbrt(double x, bool is_full) {
    double size = __builtin_fabs(x);
    double root = opencl_rust_exp_pair(opencl_rust_pair_product(opencl_rust_log_pair(size, is_full), 0x1.5555555555555p-2, 0x1.5555555555555p-56), 0, is_full);
    return size > 0 && size < INFINITY ? opencl_rust_signed_as(root, x) : x;
}

/* Half of `exp(|x|)`, which may be finite where the whole is not. */
OPENCL_RUST_MATH double opencl_rust_half_exp(double x, bool is_full) {
    return x != x ? x : opencl_rust_exp_pair((OpenclRustPair){__builtin_fabs(x), 0}, -1, is_full);
}

OPENCL_RUST_MATH double opencl_rust_cosh(double x, bool is_full) {
    double half_exp = opencl_rust_half_exp(x, is_full);
    return half_exp + 0.25 / half_exp;
}

OPENCL_RUST_MATH double opencl_rust_sinh(double x, bool is_full) {
    double rise = opencl_rust_expm1(__builtin_fabs(x), is_full);
    double far = is_full ? opencl_rust_half_exp(x, is_full) : INFINITY;
    return opencl_rust_signed_as(rise == INFINITY ? far : 0.5 * (rise + rise / (rise + 1)), x);
}

/* The drivers' own is quick for floats. */
OPENCL_RUST_MATH double opencl_rust_tanh(double x, bool is_full) {
    if (!is_full) return tanh((float)x);
    double rise = opencl_rust_expm1(2 * __builtin_fabs(x), is_full);
    return opencl_rust_signed_as(rise > 0x1p60 ? 1 : rise / (rise + 2), x);
}

/* From 2 ** 60 on, 1 is lost beside `x`, and the inverse functions are the logarithm of twice that. */
OPENCL_RUST_MATH double opencl_rust_log1p_or_far(double near, double x, bool is_full) {
    return opencl_rust_log1p(x > 0x1p60 ? x : near, is_full) + (x > 0x1p60 ? M_LN2 : 0);
}

OPENCL_RUST_MATH double opencl_rust_asinh(double x, bool is_full) {
    double size = __builtin_fabs(x), near = size + x * x / (1 + __builtin_sqrt(__builtin_fma(x, x, 1)));
    return opencl_rust_signed_as(opencl_rust_log1p_or_far(near, size, is_full), x);
}

OPENCL_RUST_MATH double opencl_rust_acosh(double x, bool is_full) {
    return x < 1 ? NAN : opencl_rust_log1p_or_far((x - 1) + __builtin_sqrt((x - 1) * (x + 1)), x, is_full);
}

OPENCL_RUST_MATH double opencl_rust_atanh(double x, bool is_full) {
    double size = __builtin_fabs(x);
    return size > 1 ? NAN : opencl_rust_signed_as(0.5 * opencl_rust_log1p(2 * size / (1 - size), is_full), x);
}

/* A power of two that brings `size` away from both ends of a double's range. */
OPENCL_RUST_MATH double opencl_rust_safe_scale(double size, bool is_full) {
    return !is_full ? 1 : size > 0x1p500 ? 0x1p-600 : size < 0x1p-450 ? 0x1p600 : 1;
}

OPENCL_RUST_MATH double opencl_rust_hypot(double x, double y, bool is_full) {
    x = __builtin_fabs(x), y = __builtin_fabs(y);
    double larger = x > y ? x : y, smaller = x > y ? y : x, scale = opencl_rust_safe_scale(larger, is_full);
    double found = __builtin_sqrt(__builtin_fma(larger * scale, larger * scale, (smaller * scale) * (smaller * scale)));
    return (x == INFINITY) | (y == INFINITY) ? INFINITY : found * (scale == 1 ? 1 : scale > 1 ? 0x1p-600 : 0x1p600);
}

/* The slope, which is at most 1, is turned back by the angle of the nearest quarter. */
OPENCL_RUST_MATH double opencl_rust_atan2(double y, double x, bool is_full) {
    bool is_steep = __builtin_fabs(y) > __builtin_fabs(x);
    double rise = __builtin_fabs(is_steep ? x : y), run = __builtin_fabs(is_steep ? y : x);
    double slope = rise == run ? run > 0 : rise / run, quarter = opencl_rust_nearest_whole(4 * slope - 0.25) / 4;
    double rest = (slope - quarter) / __builtin_fma(slope, quarter, 1), square = rest * rest;
    double angle = quarter < 0.2 ? 0 : quarter < 0.4 ? 0.24497866312686414 : quarter < 0.6 ? 0.4636476090008061 : quarter < 0.9 ? 0.6435011087932844 : M_PI_4;
    angle += __builtin_fma(rest * -square, opencl_rust_odd_series(-square, 3, is_full ? 23 : 11), rest);
    angle = is_steep ? M_PI_2 - (angle - 0x1.1a62633145c07p-54) : angle;
    return opencl_rust_signed_as(as_long(x) < 0 ? M_PI - (angle - 2 * 0x1.1a62633145c07p-54) : angle, y);
}

OPENCL_RUST_MATH double opencl_rust_atan(double x, bool is_full) { return opencl_rust_atan2(x, 1, is_full); }
OPENCL_RUST_MATH double opencl_rust_other_side(double x) { return __builtin_sqrt(__builtin_fma(-x, x, 1)); }
OPENCL_RUST_MATH double opencl_rust_asin(double x, bool is_full) { return opencl_rust_atan2(x, opencl_rust_other_side(x), is_full); }
OPENCL_RUST_MATH double opencl_rust_acos(double x, bool is_full) { return opencl_rust_atan2(opencl_rust_other_side(x), x, is_full); }

/* The sine of a float `x` and so many quarter turns. Each piece of 2 / pi has 29 bits, so its product with a float is
 * exact, and so is taking the whole turns off that. */
OPENCL_RUST_MATH double opencl_rust_turned_sine(double x, int more) {
    const double pieces[7] = {0x1.45f306dp-1, 0x1.9391054p-30, 0x1.4fe13abp-59, 0x1.d1f534dp-88,
                              0x1.b81b6c5p-117, 0x1.5993c4p-148, 0x1.c820ff2p-175};
    double rest = 0, quarters = more;
#pragma unroll
    for (int k = 0; k < 7; k++) {
        double part = x * pieces[k];
        rest += k < 5 ? __builtin_fma(-4, opencl_rust_nearest_whole(part / 4), part) : part;
        double whole = opencl_rust_nearest_whole(rest);
        rest -= whole, quarters += whole;
    }
    int quadrant = quarters == quarters ? quarters : 0;
    double angle = rest * M_PI_2, square = -angle * angle;
    double found = quadrant & 1 ? opencl_rust_factorial_series(square, 0, 2, 10) : angle * opencl_rust_factorial_series(square, 1, 2, 11);
    return quadrant & 2 ? -found : found;
}

/* Doubles would need 40 such pieces, so they take the driver's own. */
OPENCL_RUST_MATH double opencl_rust_sin(double x, bool is_full) { return is_full ? sin(x) : x == 0 ? x : opencl_rust_turned_sine(x, 0); }
OPENCL_RUST_MATH double opencl_rust_cos(double x, bool is_full) { return is_full ? cos(x) : opencl_rust_turned_sine(x, 1); }

OPENCL_RUST_MATH double opencl_rust_tan(double x, bool is_full) {
    return is_full ? tan(x) : opencl_rust_sin(x, false) / opencl_rust_cos(x, false);
}

#else

#define OPENCL_RUST_UNARY(name, T, x) name(x)
#define OPENCL_RUST_BINARY(name, T, x, y) name(x, y)
#define OPENCL_RUST_ANGLE(T, y, x) opencl_rust_angle_##T(y, x)

#endif
