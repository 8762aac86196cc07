/* Elements of any type are sorted as their bits, in the unsigned type KEY. `to_key` maps the bits to an unsigned
 * number that sorts as the element does, and `from_key` maps it back. INFINITY_BITS is defined for floats, and
 * SIGNED for integers. */

#define SIGN_BIT ((KEY)1 << (8 * sizeof(KEY) - 1))
#define ONES ((KEY)~(KEY)0)

#if defined(INFINITY_BITS)
/* Every NaN maps to the last key, and the two zeros map to the same key. */
INLINE KEY to_key(KEY bits) {
    KEY abs_bits = bits & ~SIGN_BIT;
    return abs_bits > INFINITY_BITS ? ONES : bits & SIGN_BIT ? SIGN_BIT - abs_bits : SIGN_BIT + abs_bits;
}
INLINE KEY from_key(KEY key) { return key >= SIGN_BIT ? key - SIGN_BIT : (SIGN_BIT - key) | SIGN_BIT; }
/* Reverses the order if `flip` is all ones, except that NaN stays last. */
INLINE KEY flipped(KEY key, ulong flip) { return key == ONES ? key : key ^ flip; }
#else
INLINE KEY to_key(KEY bits) { return SIGNED ? bits ^ SIGN_BIT : bits; }
#define from_key to_key
INLINE KEY flipped(KEY key, ulong flip) { return key ^ flip; }
#endif

