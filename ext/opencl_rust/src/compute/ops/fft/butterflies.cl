/* The butterflies of the FFT: forward DFTs of up to 16 values in registers, in place. `radix` is a compile-time
 * constant at every call, so the loops and branches fold away. */

#define MAX_RADIX 16

#if IS_DOUBLE
#define LITERAL(digits) digits
#else
#define LITERAL(digits) digits##f
#endif

INLINE NUMBER times_minus_i(NUMBER a) { return (NUMBER)(a.y, -a.x); }

/* Returns `a * exp(-2 pi i * sixteenths / 16)`, for `sixteenths` up to 9. */
INLINE NUMBER twiddled(NUMBER a, uint sixteenths) {
    const PART cos_pi_8 = LITERAL(0.92387953251128675613), sin_pi_8 = LITERAL(0.38268343236508977173);
    const PART sqrt_half = LITERAL(0.70710678118654752440);
    if (sixteenths >= 8) a = -a;
    if (sixteenths % 8 >= 4) a = times_minus_i(a);
    if (sixteenths % 4 == 1) return multiply(a, (NUMBER)(cos_pi_8, -sin_pi_8));
    if (sixteenths % 4 == 2) return (a + times_minus_i(a)) * sqrt_half;
    if (sixteenths % 4 == 3) return multiply(a, (NUMBER)(sin_pi_8, -cos_pi_8));
    return a;
}

INLINE void dft2(NUMBER *values) {
    NUMBER difference = values[0] - values[1];
    values[0] += values[1];
    values[1] = difference;
}

/* The DFT of four values that lie `step` apart. */
INLINE void dft4(NUMBER *values, uint step) {
    NUMBER even_sum = values[0] + values[2 * step], even_difference = values[0] - values[2 * step];
    NUMBER odd_sum = values[step] + values[3 * step], odd_difference = times_minus_i(values[step] - values[3 * step]);
    values[0] = even_sum + odd_sum;
    values[step] = even_difference + odd_difference;
    values[2 * step] = even_sum - odd_sum;
    values[3 * step] = even_difference - odd_difference;
}

/* The DFT of 4, 8 or 16 values, by one Cooley-Tukey step on a grid of four rows: DFTs of the columns, twiddle factors,
 * DFTs of the rows, and a transposition. */
INLINE void dft_power_of_two(NUMBER *values, uint radix) {
    uint columns = radix / 4;
    NUMBER grid[MAX_RADIX];
    UNROLL for (uint column = 0; column < 4; column++)
        if (column < columns) dft4(values + column, columns);
    UNROLL for (uint i = 0; i < MAX_RADIX; i++)
        if (i < radix) grid[i] = twiddled(values[i], (i / columns) * (i % columns) * (16 / radix));
    UNROLL for (uint row = 0; row < 4; row++) {
        if (columns == 2) dft2(grid + 2 * row);
        if (columns == 4) dft4(grid + 4 * row, 1);
    }
    UNROLL for (uint i = 0; i < MAX_RADIX; i++)
        if (i < radix) values[i] = grid[i % 4 * columns + i / 4];
}

/* The DFT of an odd number of values. The values n and `radix - n` share their cosines and sines. */
INLINE void dft_odd(NUMBER *values, uint radix, global const NUMBER *roots) {
    NUMBER first = values[0], sums[MAX_RADIX / 2], differences[MAX_RADIX / 2];
    UNROLL for (uint n = 1; n < MAX_RADIX / 2; n++) {
        if (2 * n > radix) continue;
        sums[n] = values[n] + values[radix - n];
        differences[n] = times_minus_i(values[n] - values[radix - n]);
        values[0] += sums[n];
    }
    UNROLL for (uint k = 1; k < MAX_RADIX / 2; k++) {
        if (2 * k > radix) continue;
        NUMBER even = first, odd = ZERO;
        UNROLL for (uint n = 1; n < MAX_RADIX / 2; n++) {
            if (2 * n > radix) continue;
            even += sums[n] * roots[n * k % radix].x;
            odd -= differences[n] * roots[n * k % radix].y;
        }
        values[k] = even + odd;
        values[radix - k] = even - odd;
    }
}

/* The DFT of `radix` values. `roots[k]` is `exp(-2 pi i k / radix)`. */
INLINE void butterfly(NUMBER *values, uint radix, global const NUMBER *roots) {
    if (radix % 2)
        dft_odd(values, radix, roots);
    else if (radix == 2)
        dft2(values);
    else
        dft_power_of_two(values, radix);
}
