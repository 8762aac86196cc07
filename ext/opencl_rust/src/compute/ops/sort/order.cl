/* Elements are sorted as their bits, of the unsigned type KEY. `order` maps those to numbers that sort as the
 * elements do. */

#define TOP ((KEY)1 << (8 * sizeof(KEY) - 1))
#define ONES ((KEY)~(KEY)0)

#if defined(INFINITY_BITS)
/* Every NaN is last, and the two zeros are equal. */
INLINE KEY order(KEY bits) {
    KEY size = bits & ~TOP;
    return size > INFINITY_BITS ? ONES : bits & TOP ? TOP - size : TOP + size;
}
INLINE KEY unorder(KEY key) { return key >= TOP ? key - TOP : (TOP - key) | TOP; }
/* A `flip` of all ones reverses the order, but for NaN. */
INLINE KEY flipped(KEY key, ulong flip) { return key == ONES ? key : key ^ flip; }
#else
INLINE KEY order(KEY bits) { return SIGNED ? bits ^ TOP : bits; }
#define unorder order
INLINE KEY flipped(KEY key, ulong flip) { return key ^ flip; }
#endif

