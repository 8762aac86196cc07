
/* The values that a work-item loads at a time, as in `geometry.rs`. */
#define BLOCK 256

/* The partial of the steps from `start` to `end` of one result's axis, whose elements are neighbours. */
INLINE Partial reduce_steps(const Inputs *in, ulong length, ulong result, ulong start, ulong end) {
    R values[BLOCK];
    Partial own = init();
    for (ulong step = start; step < end; step += BLOCK) {
        uint count = min((ulong)BLOCK, end - step);
        load_run(in, result * length + step, count, values);
        own = combine(own, lift_block(values, count, step));
    }
    return own;
}

/* Writes the results from `first` to `end`. A block holds the axes of `lanes` of them, unless that is 1. */
INLINE void reduce_rows(const Inputs *in, Target target, ulong first, ulong end, uint lanes, ulong part, ulong parts) {
    /* A length that the compiler knows lets it make vectors of neighbouring results. */
    ulong length = TINY_LENGTH ? TINY_LENGTH : target.length, share = quotient_up(length, parts * BLOCK) * BLOCK;
    if (lanes == 1) {
        for (ulong result = first; result < end; result++) {
            Partial own = reduce_steps(in, length, result, part * share, min((part + 1) * share, length));
            write_result(target, result * parts + part, own);
        }
        return;
    }
    R values[BLOCK];
    for (; first < end; first += lanes) {
        uint count = min((ulong)lanes, end - first);
        load_run(in, first * length, count * length, values);
        for (uint k = 0; k < count; k++) write_result(target, first + k, lift_block(values + k * length, length, 0));
    }
}
