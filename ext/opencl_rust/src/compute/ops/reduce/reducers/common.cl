/* What the reducers share. A reducer is an accumulator with its operations, for values of the type R. Each file
 * beside this one defines:
 *
 *   Partial                           The accumulator: a summary of some values
 *   init()                            The partial of no values
 *   lift(value, index)                The partial of one value, which has this index along the reduced axis
 *   lift_four(four, index, stride)    The partial of four values, whose indices lie `stride` apart
 *   lift_block(values, count, index)  The partial of contiguous values, which only the CPU variant calls
 *   padding(other)                    A value that does not change the result when it follows `other` in a vector
 *   combine(earlier, later)           The partial of the values of both partials
 *   finish(partial, length)           The result, of type OUT, from the partial of all `length` values
 *
 * PART is the type of the real and imaginary parts of a complex R, and otherwise R itself. */

/* Defines `R name(const R *values, uint count, R start)`, which folds the values by the operator `join`. Real values
 * go in vectors of 16, so `join` must take vectors too. `start` must be a value that does not change the result. */
#if IS_COMPLEX
#define DEFINE_BLOCK_JOIN(name, join)                                    \
    INLINE R name(const R *values, uint count, R start) {                \
        for (uint k = 0; k < count; k++) start = join(start, values[k]); \
        return start;                                                    \
    }
#else
#define DEFINE_BLOCK_JOIN(name, join)                                                  \
    INLINE R name(const R *values, uint count, R start) {                              \
        if (count >= 16) {                                                             \
            PASTE(R, 16) sixteen = vload16(0, values);                                 \
            for (uint k = 1; k < count / 16; k++) {                                    \
                PASTE(R, 16) next = vload16(k, values);                                \
                sixteen = join(sixteen, next);                                         \
            }                                                                          \
            PASTE(R, 8) eight = join(sixteen.lo, sixteen.hi);                          \
            PASTE(R, 4) four = join(eight.lo, eight.hi);                               \
            PASTE(R, 2) two = join(four.lo, four.hi);                                  \
            start = join(two.lo, two.hi);                                              \
        }                                                                              \
        for (uint k = count / 16 * 16; k < count; k++) start = join(start, values[k]); \
        return start;                                                                  \
    }
#endif
