/* The partial result of a reduction over values of type R: a value and one extra word. That is the rounding error
 * of a float sum, the high half of a 128-bit sum, the exponent of a product, or the index of an extreme. The host reads
 * a real one as two 64-bit slots.
 *
 * LIFT makes one from a value, and `combine` joins two. Where JOIN is defined, a few values, or vectors of them,
 * may be joined with it first. */

#if defined(FLOAT_SUM)
#define EXTRA R
#else
#define EXTRA ulong
#endif

typedef struct {
    R value __attribute__((aligned(8)));
    EXTRA extra __attribute__((aligned(8)));
} Partial;

Partial partial(R value, EXTRA extra) {
    Partial made = {value, extra};
    return made;
}

#define NOWHERE ULONG_MAX

#if defined(FLOAT_SUM)
#define NOTHING partial(0, 0)
#define IDENTITY 0
#define JOIN(a, b) ((a) + (b))
/* On some CPUs, PoCL 3.1's `isfinite` of one float takes as long as adding up a few hundred. */
#if SERIAL
#define IS_FINITE(value) ((value) - (value) == 0)
#else
#define IS_FINITE isfinite
#endif
/* Once a value is not finite, the extra word has the sum times SHRINK. So a part may overflow where the whole does not. */
#define SHRINK ((PART)0x1p-40f)
Partial lift_sum(R sum, R shrunk) { return partial(sum, IS_FINITE(sum) ? (R)0 : shrunk); }
R shrunk(Partial it) { return IS_FINITE(it.value) ? it.value * SHRINK : it.extra; }
#define LIFT(value, index) lift_sum(value, value)
#define RESULT(it) (IS_FINITE(it.value) ? it.value + it.extra : it.extra * (PART)0x1p40f)
R over(R sum, PART count) {
#if IS_COMPLEX
    return (R)(PASTE(opencl_rust_over_, PART)(sum.x, count), PASTE(opencl_rust_over_, PART)(sum.y, count));
#else
    return PASTE(opencl_rust_over_, PART)(sum, count);
#endif
}
#define DIVIDED(it, by) (IS_FINITE(it.value) ? over(it.value + it.extra, by) : over(it.extra, by) * (PART)0x1p40f)
/* Knuth's two-sum: `error` is exactly what the addition rounded away. */
Partial combine(Partial a, Partial b) {
    R sum = a.value + b.value, part = sum - a.value;
    R error = (a.value - (sum - part)) + (b.value - part);
    return partial(sum, IS_FINITE(sum) ? a.extra + (b.extra + error) : shrunk(a) + shrunk(b));
}
#elif defined(FLOAT_PRODUCT)
/* The value stays between 2 ** -20 and 2 ** 20, unless it is zero or not finite. The extra word has its exponent, and
 * for real numbers, the share of the value that roundings have taken from it. */
Partial product(R value, int exponent, float lost) { return partial(value, as_ulong((int2)(exponent, as_int(lost)))); }
#define EXPONENT(it) as_int2(it.extra).x
#define LOST(it) as_float(as_int2(it.extra).y)
#if IS_COMPLEX
#define SIZE(value) fmax(fabs(value.x), fabs(value.y))
#define NOTHING partial((R)(1.0f, 0.0f), 0)
/* Oclgrind's `ldexp` of a vector needs a vector of exponents. */
#define EACH_PART int2
#else
#define SIZE fabs
#define NOTHING partial(1, 0)
#define EACH_PART int
#endif
Partial normalized(R value, int exponent, float lost) {
    PART size = SIZE(value);
    bool is_moved = (size > 0x1p20f && size < INFINITY) || (size < 0x1p-20f && size > 0);
    if (!is_moved) return product(value, exponent, lost);
    int own = ilogb(size);
    return product(ldexp(value, (EACH_PART)(-own)), add_sat(exponent, own), lost);
}
#define LIFT(value, index) normalized(value, 0, 0)
Partial combine(Partial a, Partial b) {
    float lost = LOST(a) + LOST(b) + LOST(a) * LOST(b);
#if IS_COMPLEX
    R value = PASTE(R, _multiply)(a.value, b.value);
#else
    R value = a.value * b.value;
    /* Doubles have digits to spare. */
    if (sizeof(R) == 4 && value != 0 && value - value == 0) lost += fma(a.value, b.value, -value) / value;
#endif
    return normalized(value, add_sat(EXPONENT(a), EXPONENT(b)), lost);
}
#define RESULT(it) \
    ldexp(LOST(it) == 0 ? it.value : it.value * (PART)(1 + LOST(it)), (EACH_PART)clamp(EXPONENT(it), -2200, 2200))
#elif defined(WIDE_SUM)
#define NOTHING partial(0, 0)
Partial lift(R value, ulong index) { return partial(value, (R)-1 < 0 ? value >> 63 : 0); }
#define LIFT lift
Partial combine(Partial a, Partial b) {
    ulong low = (ulong)a.value + (ulong)b.value;
    return partial((R)low, a.extra + b.extra + (low < (ulong)a.value));
}
/* WIDE_SUM is the float type that a mean is divided in. */
WIDE_SUM to_float(Partial it) {
    bool negative = (long)it.extra < 0;
    ulong low = negative ? -(ulong)it.value : (ulong)it.value, high = negative ? ~it.extra + !low : it.extra;
    WIDE_SUM size = (WIDE_SUM)high * 0x1p64f + (WIDE_SUM)low;
    return negative ? -size : size;
}
#define DIVIDED(it, by) PASTE(opencl_rust_over_, WIDE_SUM)(to_float(it), (WIDE_SUM)(by))
#elif defined(ARG_OF)
#define NOTHING partial(0, NOWHERE)
Partial lift(R value, ulong index) { return partial(value, value == value ? index : NOWHERE); }
#define LIFT lift
#define RESULT(it) (it.extra == NOWHERE ? 0 : it.extra)
Partial combine(Partial a, Partial b) {
    bool better = b.value ARG_OF a.value || (b.value == a.value && b.extra < a.extra);
    bool wins = b.extra != NOWHERE && (a.extra == NOWHERE || better);
    return partial(wins ? b.value : a.value, wins ? b.extra : a.extra);
}
#else
#define NOTHING partial(IDENTITY, 0)
#define LIFT(value, index) partial(value, 0)
Partial combine(Partial a, Partial b) { return partial(JOIN(a.value, b.value), 0); }
#endif

#ifndef RESULT
#define RESULT(it) it.value
#endif

/* Four values, of which the first is at `index` and the others follow it `apart`. */
INLINE Partial lift4(R4 four, ulong index, ulong apart) {
#if defined(FLOAT_SUM)
    R sum = (four.x + four.y) + (four.z + four.w);
    return lift_sum(sum, (four.x * SHRINK + four.y * SHRINK) + (four.z * SHRINK + four.w * SHRINK));
#elif defined(JOIN)
    R low = JOIN(four.x, four.y), high = JOIN(four.z, four.w);
    return LIFT(JOIN(low, high), index);
#elif defined(ARG_OF)
    R best = four.x;
    uint which = 0;
    if (four.y ARG_OF best || best != best) best = four.y, which = 1;
    if (four.z ARG_OF best || best != best) best = four.z, which = 2;
    if (four.w ARG_OF best || best != best) best = four.w, which = 3;
    return LIFT(best, index + which * apart);
#else
    Partial low = combine(LIFT(four.x, index), LIFT(four.y, index + apart));
    return combine(low, combine(LIFT(four.z, index + 2 * apart), LIFT(four.w, index + 3 * apart)));
#endif
}
