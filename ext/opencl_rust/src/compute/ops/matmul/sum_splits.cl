
/* The reduction of a split-K product: adds up the partial products, which lie one after another in `partials`, stores
 * the result and runs the epilogue. */

/* The splits are summed in blocks of this many, which limits the rounding error. */
#define BLOCK 128u

KERNEL NAME(TARGET_PARAMETERS, global const NUMBER *restrict partials, uint splits) {
    const Target target = TARGET_ARGUMENTS;
    ProductShape shape = target.shape;
    ulong size = shape.batches * shape.rows * shape.columns;
    FOR_EACH_INDEX(i, size) {
        NUMBER sum = ZERO;
        for (uint first = 0; first < splits; first += BLOCK) {
            NUMBER block = ZERO;
#pragma unroll 8
            for (uint part = first; part < min(first + BLOCK, splits); part++) block += partials[part * size + i];
            sum += block;
        }
        ulong line = fast_div(i, shape.columns), batch = fast_div(line, shape.rows);
        ulong outer = fast_div(batch, shape.inners);
        global RESULT *to =
            target.buffer + target.offset + batch_start(target.strides, outer, batch - outer * shape.inners);
        to += (long)(line - batch * shape.rows) * target.strides.down +
            (long)(i - line * shape.columns) * target.strides.across;
        store_sum(&target, to, sum);
        run_epilogue(&target, to, 1);
    }
}
