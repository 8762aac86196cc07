/* The reducer for a product of floats. It keeps a mantissa and a separate exponent, so that no partial product
 * overflows or underflows. With IS_WIDENED the values are floats widened to doubles, and any four can be multiplied
 * directly. */

typedef struct {
    /* Its magnitude is from 1 / LIMIT to LIMIT, unless it is zero or not finite. */
    R mantissa;
    int exponent;
    /* The relative rounding error of the mantissa, which `finish` corrects. It is kept only for real floats, since
     * doubles have digits to spare. */
    float error;
} Partial;

#define LIMIT (sizeof(PART) == 8 ? 0x1p100f : 0x1p20f)
#define SCALED_PART PASTE(opencl_rust_ldexp_, PART)
#define KEEPS_ERROR (sizeof(R) == 4)

#if IS_COMPLEX
#define SIZE(value) fmax(fabs(value.x), fabs(value.y))
#define TIMES PASTE(R, _multiply)
#define ONE ((R)(1.0f, 0.0f))
#define SCALED(value, exponent) ((R)(SCALED_PART((value).x, exponent), SCALED_PART((value).y, exponent)))
#else
#define SIZE fabs
#define TIMES(a, b) ((a) * (b))
#define ONE ((R)1)
#define SCALED SCALED_PART
#endif

/* Returns the partial of `value * 2^exponent`, with the mantissa scaled back to about 1 if it has left the limits. */
INLINE Partial normalized(R value, int exponent, float error) {
    PART abs_value = SIZE(value);
    bool needs_scaling = (abs_value > LIMIT && abs_value < INFINITY) || (abs_value < 1 / LIMIT && abs_value > 0);
    if (!needs_scaling) return (Partial){value, exponent, error};
    int shift = PASTE(opencl_rust_ilogb_, PART)(abs_value, 0);
    return (Partial){SCALED(value, -shift), exponent + shift, error};
}

INLINE Partial lift(R value, ulong index) { return normalized(value, 0, 0); }
INLINE Partial init(void) { return (Partial){ONE, 0, 0}; }
INLINE R padding(R other) { return ONE; }

INLINE Partial combine(Partial a, Partial b) {
    R value = TIMES(a.mantissa, b.mantissa);
    float error = 0;
#if !IS_COMPLEX
    if (KEEPS_ERROR) error = a.error + b.error + a.error * b.error;
    if (KEEPS_ERROR && value != 0 && value - value == 0) error += fma(a.mantissa, b.mantissa, -value) / value;
#endif
    /* The clamped exponent is still far beyond the type's range, and the sum of two such exponents does not
     * overflow. */
    return normalized(value, OPENCL_RUST_CLAMP(a.exponent + b.exponent, 0x3fff0000), error);
}

INLINE Partial lift_four(R4 four, ulong index, ulong stride) {
    if (IS_WIDENED) return lift(TIMES(TIMES(four.x, four.y), TIMES(four.z, four.w)), 0);
    return combine(combine(lift(four.x, 0), lift(four.y, 0)), combine(lift(four.z, 0), lift(four.w, 0)));
}

INLINE Partial lift_block(const R *values, uint count, ulong index) {
    Partial all = init();
    uint k = 0;
    for (; k + 4 <= count; k += 4)
        all = combine(all, lift_four(MAKE_R4(values[k], values[k + 1], values[k + 2], values[k + 3]), 0, 1));
    for (; k < count; k++) all = combine(all, lift(values[k], 0));
    return all;
}

INLINE OUT finish(Partial all, ulong length) {
    return (OUT)SCALED(KEEPS_ERROR ? all.mantissa * (PART)(1 + all.error) : all.mantissa, all.exponent);
}
