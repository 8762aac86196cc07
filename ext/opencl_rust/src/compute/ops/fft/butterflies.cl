/* Fourier transforms of up to 16 values in registers. `radix` is a constant wherever these are called. */

#define MOST_RADIX 16

#if IS_DOUBLE
#define LITERAL(digits) digits
#else
#define LITERAL(digits) digits##f
#endif

INLINE NUMBER over_i(NUMBER a) { return (NUMBER)(a.y, -a.x); }

/* `a` turned clockwise by so many sixteenths of a circle, up to 9. */
INLINE NUMBER turned(NUMBER a, uint sixteenths) {
    const PART near = LITERAL(0.92387953251128675613), far = LITERAL(0.38268343236508977173);
    const PART middle = LITERAL(0.70710678118654752440);
    if (sixteenths >= 8) a = -a;
    if (sixteenths % 8 >= 4) a = over_i(a);
    if (sixteenths % 4 == 1) return times(a, (NUMBER)(near, -far));
    if (sixteenths % 4 == 2) return (a + over_i(a)) * middle;
    if (sixteenths % 4 == 3) return times(a, (NUMBER)(far, -near));
    return a;
}

INLINE void transform_two(NUMBER *values) {
    NUMBER difference = values[0] - values[1];
    values[0] += values[1];
    values[1] = difference;
}

INLINE void transform_four(NUMBER *values, uint step) {
    NUMBER even_sum = values[0] + values[2 * step], even_difference = values[0] - values[2 * step];
    NUMBER odd_sum = values[step] + values[3 * step], odd_difference = over_i(values[step] - values[3 * step]);
    values[0] = even_sum + odd_sum;
    values[step] = even_difference + odd_difference;
    values[2 * step] = even_sum - odd_sum;
    values[3 * step] = even_difference - odd_difference;
}

/* Four, eight or sixteen values, as four rows. */
INLINE void transform_rows(NUMBER *values, uint radix) {
    uint columns = radix / 4;
    NUMBER grid[MOST_RADIX];
    UNROLL for (uint column = 0; column < 4; column++)
        if (column < columns) transform_four(values + column, columns);
    UNROLL for (uint i = 0; i < MOST_RADIX; i++)
        if (i < radix) grid[i] = turned(values[i], (i / columns) * (i % columns) * (16 / radix));
    UNROLL for (uint row = 0; row < 4; row++) {
        if (columns == 2) transform_two(grid + 2 * row);
        if (columns == 4) transform_four(grid + 4 * row, 1);
    }
    UNROLL for (uint i = 0; i < MOST_RADIX; i++)
        if (i < radix) values[i] = grid[i % 4 * columns + i / 4];
}

/* An odd number of values. Those at the same distance from either end share their cosines and sines. */
INLINE void transform_odd(NUMBER *values, uint radix, global const NUMBER *roots) {
    NUMBER first = values[0], sums[MOST_RADIX / 2], differences[MOST_RADIX / 2];
    UNROLL for (uint n = 1; n < MOST_RADIX / 2; n++) {
        if (2 * n > radix) continue;
        sums[n] = values[n] + values[radix - n];
        differences[n] = over_i(values[n] - values[radix - n]);
        values[0] += sums[n];
    }
    UNROLL for (uint k = 1; k < MOST_RADIX / 2; k++) {
        if (2 * k > radix) continue;
        NUMBER even = first, odd = ZERO;
        UNROLL for (uint n = 1; n < MOST_RADIX / 2; n++) {
            if (2 * n > radix) continue;
            even += sums[n] * roots[n * k % radix].x;
            odd -= differences[n] * roots[n * k % radix].y;
        }
        values[k] = even + odd;
        values[radix - k] = even - odd;
    }
}

/* `roots` are the `radix` roots of unity, clockwise. */
INLINE void butterfly(NUMBER *values, uint radix, global const NUMBER *roots) {
    if (radix % 2)
        transform_odd(values, radix, roots);
    else if (radix == 2)
        transform_two(values);
    else
        transform_rows(values, radix);
}
