
/* The product for vectors, a few columns and small matrices (`gemv` and its like). These reuse each element so seldom
 * that staging in local memory would not pay, so the operands are read directly.
 *
 * A tile here is TILE_ROWS rows of one result column, for one split of K. Within a tile, K is dealt out to `slices`
 * partial sums (split-K slices). That is done the same way for any strides, so the rounding is the same too. */

/* A CPU's compiler might contract a multiplication and an addition in the row-wise loop and not in the column-wise one,
 * which would make the result depend on the strides. */
#if IS_CPU_VARIANT
#pragma OPENCL FP_CONTRACT OFF
#endif

#define ACCUMULATE(sum, left, right) \
    sum = multiply_add(conjugate_if(LEFT_IS_CONJUGATE, left), conjugate_if(RIGHT_IS_CONJUGATE, right), sum)

/* Stores the sums of a tile, and runs the epilogue on them. */
INLINE void store_tile(const Target *target, const Tile *tile, const NUMBER *sums) {
    long down = target->strides.down;
    int height = tile->left.count, run = down == 1 ? height : 1;
#if IS_CPU_VARIANT
    for (int i = 0; i < height; i++) store_sum(target, tile->out + i * down, sums[i]);
#else
    UNROLL for (int i = 0; i < TILE_ROWS; i++)
        if (i < height) store_sum(target, tile->out + i * down, sums[i]);
#pragma unroll 1
#endif
    for (int i = 0; i < height; i += run) run_epilogue(target, tile->out + i * down, run);
}
