
/* The product for vectors, a few columns and small matrices, which read each element so seldom that tiles would not
 * pay. A unit of work is UNIT_ROWS rows of one column of one job. K is dealt out to `lanes` partial sums in the
 * same way however the operands lie in memory, so the rounding is the same too. */

/* A compiler may fuse a multiplication with an addition in one walk of a CPU and not in the other. */
#if SERIAL
#pragma OPENCL FP_CONTRACT OFF
#endif

#define ADD(sum, left, right) \
    sum = multiply_add(conjugate_if(LEFT_IS_CONJUGATE, left), conjugate_if(RIGHT_IS_CONJUGATE, right), sum)

/* Stores a unit's sums, and runs the map that follows. */
INLINE void store_unit(const Target *target, const Tile *unit, const NUMBER *sums) {
    long down = target->strides.down;
    int height = unit->left.count, run = down == 1 ? height : 1;
#if SERIAL
    for (int i = 0; i < height; i++) store_sum(target, unit->out + i * down, sums[i]);
#else
    UNROLL for (int i = 0; i < UNIT_ROWS; i++)
        if (i < height) store_sum(target, unit->out + i * down, sums[i]);
#pragma unroll 1
#endif
    for (int i = 0; i < height; i += run) run_epilogue(target, unit->out + i * down, run);
}
