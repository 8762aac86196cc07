/* The sort key of an index of a permutation: the first 64 bits of the index's Philox block. */
static ulong opencl_rust_key(ulong block, ulong seed) {
    uint4 bits = philox(block, 0, seed);
    return upsample(bits.x, bits.y);
}

/* Breaks ties. `order` holds `count` indices, sorted by the upper 32 bits of their keys. Returns the position at
 * which `order[position]` belongs by its whole key. Few neighbours share their upper bits, so the loops are short. */
static long opencl_rust_break_ties_$W(global const $W *order, long count, long position, ulong first, ulong seed) {
    ulong own_key = opencl_rust_key(first + order[position], seed);
    long final_position = position;
    for (int step = -1; step <= 1; step += 2) {
        for (long other = position + step; other >= 0 && other < count; other += step) {
            ulong key = opencl_rust_key(first + order[other], seed);
            if (key >> 32 != own_key >> 32) break;
            final_position += (step < 0 ? key > own_key : key < own_key) ? step : 0;
        }
    }
    return final_position;
}
