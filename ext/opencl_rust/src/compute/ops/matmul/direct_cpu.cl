/* The CPU shape of `direct.cl`. It walks along rows or down columns, whichever are contiguous. */

/* A compiler may fuse a multiplication with an addition in one walk and not in the other. */
#pragma OPENCL FP_CONTRACT OFF

#define MOST_LANES 16

/* Deals the first `dealt` products out to the MOST_LANES `sums`. */
INLINE void add_runs(NUMBER *sums, global const STORED *a, long a_step, global const STORED *b, long b_step, long dealt) {
#if !IS_COMPLEX
#if IS_HALF
#define READ_LANES(from) vload_half16(0, from)
#else
#define READ_LANES(from) PASTE(convert_, PASTE(NUMBER, 16))(vload16(0, from))
#endif
    if (a_step == 1 && b_step == 1) {
        PASTE(NUMBER, 16) wide = 0;
        for (long k = 0; k < dealt; k += MOST_LANES) wide = multiply_add(READ_LANES(a + k), READ_LANES(b + k), wide);
        vstore16(wide, 0, sums);
        return;
    }
#endif
    for (int lane = 0; lane < MOST_LANES; lane++) sums[lane] = ZERO;
    for (long k = 0; k < dealt; k += MOST_LANES)
        for (int lane = 0; lane < MOST_LANES; lane++)
            ADD(sums[lane], READ(a, (k + lane) * a_step), READ(b, (k + lane) * b_step));
}

/* The first `dealt` products go to the lanes, and the others are added last. */
INLINE NUMBER sum_of_row(global const STORED *a, long a_step, global const STORED *b, long b_step, long dealt,
                         long length) {
    NUMBER sums[MOST_LANES], total = ZERO;
    if (dealt) {
        add_runs(sums, a, a_step, b, b_step, dealt);
        for (int lane = 0; lane < MOST_LANES; lane++) total += sums[lane];
    }
    for (long k = dealt; k < length; k++) ADD(total, READ(a, k * a_step), READ(b, k * b_step));
    return total;
}

INLINE void add_column(NUMBER *restrict sums, global const STORED *restrict a, NUMBER factor, int height) {
    for (long i = 0; i < height; i++) ADD(sums[i], READ(a, i), factor);
}

/* `lanes` is 1 or MOST_LANES. */
KERNEL NAME(PRODUCT, ulong units, uint lanes) {
    NUMBER sums[UNIT_ROWS], totals[UNIT_ROWS];
    EACH(unit, units) {
        FIND_UNIT(unit);
        long dealt = lanes > 1 ? length / MOST_LANES * MOST_LANES : 0;
        if (left_across != 1 || height < MOST_LANES) {
            for (int i = 0; i < height; i++)
                totals[i] = sum_of_row(a + i * left_across, left_along, b, right_along, dealt, length);
        } else {
            for (int i = 0; i < height; i++) totals[i] = ZERO;
            for (int lane = 0; lane < LEAST(dealt, MOST_LANES); lane++) {
                for (int i = 0; i < height; i++) sums[i] = ZERO;
                for (long k = lane; k < dealt; k += MOST_LANES)
                    add_column(sums, a + k * left_along, READ(b, k * right_along), height);
                for (int i = 0; i < height; i++) totals[i] += sums[i];
            }
            for (long k = dealt; k < length; k++)
                add_column(totals, a + k * left_along, READ(b, k * right_along), height);
        }
        for (int i = 0; i < height; i++) DELIVER(c, i * out_down, totals[i]);
        for (int i = 0, run = out_down == 1 ? height : 1; i < height; i += run) EPILOGUE(c + i * out_down, run);
    }
}
