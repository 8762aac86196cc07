
/* The CPU variant of the reduction of contiguous lanes. A lane is the elements that make one result. */

/* How many values a work-item loads at a time. It equals BLOCK in `geometry.rs`. */
#define BLOCK 256

/* Returns the partial of the elements from `start` to `end` of the contiguous lane of `result`. */
INLINE Partial reduce_steps(const Inputs *in, ulong length, ulong result, ulong start, ulong end) {
    R values[BLOCK];
    Partial partial = init();
    for (ulong step = start; step < end; step += BLOCK) {
        uint count = min((ulong)BLOCK, end - step);
        load_elements(in, result * length + step, count, values);
        partial = combine(partial, lift_block(values, count, step));
    }
    return partial;
}

/* Reduces the lanes of the results from `first` to `end`. Short lanes are loaded `rows_per_block` at a time. If that
 * is 1, the lanes are split into `parts`, and only this `part` is reduced. */
INLINE void reduce_rows(const Inputs *in, Target target, ulong first, ulong end, uint rows_per_block, ulong part,
                        ulong parts) {
    /* A length that is known at compile time lets the compiler vectorize across neighbouring results. */
    ulong length = TINY_LENGTH ? TINY_LENGTH : target.length, part_length = ceil_div(length, parts * BLOCK) * BLOCK;
    if (rows_per_block == 1) {
        for (ulong result = first; result < end; result++) {
            Partial partial = reduce_steps(in, length, result, part * part_length,
                                           min((part + 1) * part_length, length));
            write_result(target, result * parts + part, partial);
        }
        return;
    }
    R values[BLOCK];
    for (; first < end; first += rows_per_block) {
        uint count = min((ulong)rows_per_block, end - first);
        load_elements(in, first * length, count * length, values);
        for (uint k = 0; k < count; k++) write_result(target, first + k, lift_block(values + k * length, length, 0));
    }
}
