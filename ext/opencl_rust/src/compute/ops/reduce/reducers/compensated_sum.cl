/* The reducer for a compensated sum of floats (Kahan-Babuska), which also adds up the rounding errors. A partial sum
 * may overflow where the whole sum does not, so the sum of the values times SHRINK is kept too, as a fallback. */

#define SHRINK ((PART)0x1p-40f)

typedef struct {
    R sum, error, shrunk;
} Partial;

/* Not `isfinite`: on some CPUs, PoCL 3.1 takes as long for that of one float as for adding up a few hundred. */
#define IS_FINITE(value) ((value) - (value) == 0)

DEFINE_BLOCK_JOIN(join_block, PLUS)

INLINE Partial lift(R value, ulong index) { return (Partial){value, (R)0, value * SHRINK}; }
INLINE Partial init(void) { return lift((R)0, 0); }
INLINE R padding(R other) { return (R)0; }

/* Knuth's two-sum: `error` is exactly what the addition rounded away. */
INLINE Partial combine(Partial a, Partial b) {
    R sum = a.sum + b.sum, part = sum - a.sum;
    R error = (a.sum - (sum - part)) + (b.sum - part);
    return (Partial){sum, a.error + (b.error + error), a.shrunk + b.shrunk};
}

INLINE Partial lift_four(R4 four, ulong index, ulong stride) {
    R shrunk = (four.x * SHRINK + four.y * SHRINK) + (four.z * SHRINK + four.w * SHRINK);
    return (Partial){(four.x + four.y) + (four.z + four.w), (R)0, shrunk};
}

INLINE Partial lift_block(const R *values, uint count, ulong index) {
    R sum = join_block(values, count, (R)0), shrunk = sum * SHRINK;
#if IS_COMPLEX
    bool is_finite = IS_FINITE(sum.x) && IS_FINITE(sum.y);
#else
    bool is_finite = IS_FINITE(sum);
#endif
    if (!is_finite) {
        shrunk = 0;
        for (uint k = 0; k < count; k++) shrunk += values[k] * SHRINK;
    }
    return (Partial){sum, (R)0, shrunk};
}

/* Finishes a real sum, or one part of a complex sum. It falls back on the shrunk sum if the plain sum is not finite. */
INLINE PART finish_part(PART sum, PART error, PART shrunk, ulong length) {
    bool is_finite = IS_FINITE(sum + error);
    PART total = is_finite ? sum + error : shrunk;
    if (IS_MEAN) total = PASTE(opencl_rust_divide_, PART)(total, (PART)length);
    return is_finite ? total : total * 0x1p40f;
}

INLINE OUT finish(Partial all, ulong length) {
#if IS_COMPLEX
    return (OUT)(finish_part(all.sum.x, all.error.x, all.shrunk.x, length),
                 finish_part(all.sum.y, all.error.y, all.shrunk.y, length));
#else
    return finish_part(all.sum, all.error, all.shrunk, length);
#endif
}
