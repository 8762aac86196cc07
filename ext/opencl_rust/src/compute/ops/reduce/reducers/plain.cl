/* The reducer whose partial is a single value, combined by the operator JOIN. It serves minima and maxima, sums and
 * products of integers, and float sums without compensation, such as those of floats widened to doubles. */

typedef struct {
    R value;
} Partial;

DEFINE_BLOCK_JOIN(join_block, JOIN)

INLINE Partial lift(R value, ulong index) { return (Partial){value}; }
INLINE Partial init(void) { return lift((R)(IDENTITY), 0); }
INLINE R padding(R other) { return (R)(IDENTITY); }
INLINE Partial combine(Partial a, Partial b) { return lift(JOIN(a.value, b.value), 0); }

INLINE Partial lift_four(R4 four, ulong index, ulong stride) {
    return combine(lift(JOIN(four.x, four.y), 0), lift(JOIN(four.z, four.w), 0));
}

INLINE Partial lift_block(const R *values, uint count, ulong index) {
    return lift(join_block(values, count, (R)(IDENTITY)), 0);
}

INLINE OUT finish(Partial all, ulong length) {
#if defined(IS_MEAN) && IS_MEAN
    return (OUT)(all.value / (PART)length);
#else
    return (OUT)all.value;
#endif
}
