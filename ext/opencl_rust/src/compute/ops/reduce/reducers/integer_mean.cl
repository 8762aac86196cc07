/* The reducer for the mean of integers. Their sum is kept exactly in 128 bits, and is divided in the float type
 * WIDEST. */

typedef struct {
    ulong low, high;
} Partial;

INLINE Partial lift(R value, ulong index) { return (Partial){value, (R)-1 < 0 ? value >> 63 : 0}; }
INLINE Partial init(void) { return lift(0, 0); }
INLINE R padding(R other) { return 0; }

INLINE Partial combine(Partial a, Partial b) {
    ulong low = a.low + b.low;
    return (Partial){low, a.high + b.high + (low < a.low)};
}

INLINE Partial lift_four(R4 four, ulong index, ulong stride) {
    return combine(combine(lift(four.x, 0), lift(four.y, 0)), combine(lift(four.z, 0), lift(four.w, 0)));
}

/* The upper and the lower 32 bits of the values are summed separately, since within a block neither sum can
 * overflow. */
INLINE Partial lift_block(const R *values, uint count, ulong index) {
    R upper = 0;
    ulong lower = 0;
    for (uint k = 0; k < count; k++) upper += values[k] >> 32, lower += (uint)values[k];
    return combine((Partial){(ulong)upper << 32, upper >> 32}, (Partial){lower, 0});
}

INLINE OUT finish(Partial all, ulong length) {
    bool is_negative = (long)all.high < 0;
    ulong low = is_negative ? -all.low : all.low, high = is_negative ? ~all.high + !low : all.high;
    WIDEST abs_sum = (WIDEST)high * 0x1p64f + (WIDEST)low;
    return PASTE(opencl_rust_divide_, WIDEST)(is_negative ? -abs_sum : abs_sum, (WIDEST)length);
}
