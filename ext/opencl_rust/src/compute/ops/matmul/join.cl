/* Adds up the products of the splits of K, which lie one after the other in `partials`. */

/* So many are added up apart from the total. */
#define BLOCK 128u

KERNEL NAME(TARGET, global const NUMBER *restrict partials, uint splits) {
    ulong size = batches * rows * columns;
    EACH(i, size) {
        NUMBER sum = ZERO;
        for (uint first = 0; first < splits; first += BLOCK) {
            NUMBER block = ZERO;
#pragma unroll 8
            for (uint part = first; part < min(first + BLOCK, splits); part++) block += partials[part * size + i];
            sum += block;
        }
        ulong line = quotient(i, columns), batch = quotient(line, rows), outer = quotient(batch, inners);
        long index = out_offset + outer * out_outer + (batch - outer * inners) * out_inner +
                     (line - batch * rows) * out_down + (i - line * columns) * out_across;
        DELIVER(out, index, sum);
        EPILOGUE(out + index, 1);
    }
}
