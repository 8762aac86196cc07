/* A product of floats, as a mantissa and an exponent, so that no part of it overflows. With IS_WIDENED, the values are
 * floats that have become doubles, and four of them can be multiplied as they are. */

typedef struct {
    /* Within LIMIT of 1, unless it is zero or not finite. */
    R mantissa;
    int exponent;
    /* For real floats, the share of the mantissa that roundings have taken from it. Doubles have digits to spare. */
    float lost;
} Partial;

#define LIMIT (sizeof(PART) == 8 ? 0x1p100f : 0x1p20f)
#define SCALED_PART PASTE(opencl_rust_scaled_, PART)
#define KEEPS_LOSS (sizeof(R) == 4)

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

INLINE Partial normalized(R value, int exponent, float lost) {
    PART size = SIZE(value);
    bool is_far = (size > LIMIT && size < INFINITY) || (size < 1 / LIMIT && size > 0);
    if (!is_far) return (Partial){value, exponent, lost};
    int own = PASTE(opencl_rust_exponent_, PART)(size, 0);
    return (Partial){SCALED(value, -own), exponent + own, lost};
}

INLINE Partial lift(R value, ulong index) { return normalized(value, 0, 0); }
INLINE Partial init(void) { return (Partial){ONE, 0, 0}; }
INLINE R padding(R other) { return ONE; }

INLINE Partial combine(Partial a, Partial b) {
    R value = TIMES(a.mantissa, b.mantissa);
    float lost = 0;
#if !IS_COMPLEX
    if (KEEPS_LOSS) lost = a.lost + b.lost + a.lost * b.lost;
    if (KEEPS_LOSS && value != 0 && value - value == 0) lost += fma(a.mantissa, b.mantissa, -value) / value;
#endif
    /* So large an exponent stays far beyond the type's range, and two of them do not overflow. */
    return normalized(value, OPENCL_RUST_CLAMP(a.exponent + b.exponent, 0x3fff0000), lost);
}

INLINE Partial lift_four(R4 four, ulong index, ulong apart) {
    if (IS_WIDENED) return lift(TIMES(TIMES(four.x, four.y), TIMES(four.z, four.w)), 0);
    return combine(combine(lift(four.x, 0), lift(four.y, 0)), combine(lift(four.z, 0), lift(four.w, 0)));
}

INLINE Partial lift_block(const R *values, uint count, ulong index) {
    Partial all = init();
    uint k = 0;
    for (; k + 4 <= count; k += 4)
        all = combine(all, lift_four(FOUR(values[k], values[k + 1], values[k + 2], values[k + 3]), 0, 1));
    for (; k < count; k++) all = combine(all, lift(values[k], 0));
    return all;
}

INLINE OUT finish(Partial all, ulong length) {
    return (OUT)SCALED(KEEPS_LOSS ? all.mantissa * (PART)(1 + all.lost) : all.mantissa, all.exponent);
}
