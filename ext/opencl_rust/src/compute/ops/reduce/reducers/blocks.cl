/* What the reducers share. Each reducer, in a file beside this one, defines:
 *
 *   Partial                          What is known of some values of type R
 *   init()                           The partial of no values
 *   lift(value, index)               That of one
 *   lift_four(four, index, apart)    That of four, whose indices lie `apart`
 *   lift_block(values, count, index) That of a block of neighbours, which only the CPU shape calls
 *   padding(other)                   A value that changes nothing, when it follows `other` in a four
 *   combine(earlier, later)          The partial of both
 *   finish(partial, length)          The result, of type OUT, for all `length` values
 *
 * PART is the type of the real and imaginary parts of R. */

/* Defines `R name(const R *values, uint count, R start)`: the values joined by `join`, which takes vectors too, in
 * sixteen lanes. `start` is a value that changes nothing. */
#if IS_COMPLEX
#define DEFINE_BLOCK_JOIN(name, join)                                  \
    INLINE R name(const R *values, uint count, R start) {              \
        for (uint k = 0; k < count; k++) start = join(start, values[k]); \
        return start;                                                  \
    }
#else
#define DEFINE_BLOCK_JOIN(name, join)                                  \
    INLINE R name(const R *values, uint count, R start) {              \
        if (count >= 16) {                                             \
            PASTE(R, 16) sixteen = vload16(0, values);                 \
            for (uint k = 1; k < count / 16; k++) {                    \
                PASTE(R, 16) next = vload16(k, values);                \
                sixteen = join(sixteen, next);                         \
            }                                                          \
            PASTE(R, 8) eight = join(sixteen.lo, sixteen.hi);          \
            PASTE(R, 4) four = join(eight.lo, eight.hi);               \
            PASTE(R, 2) two = join(four.lo, four.hi);                  \
            start = join(two.lo, two.hi);                              \
        }                                                              \
        for (uint k = count / 16 * 16; k < count; k++) start = join(start, values[k]); \
        return start;                                                  \
    }
#endif
