/* The key of an index of a permutation: the first 64 bits of its block. */
static ulong opencl_rust_key(ulong block, ulong seed) {
    uint4 bits = philox(block, 0, seed);
    return upsample(bits.x, bits.y);
}

/* `order` has `count` indices, sorted by the upper halves of their keys. This is where the one at `place` belongs by its
 * whole key. The neighbours that share a half are few. */
static long opencl_rust_settled_$W(global const $W *order, long count, long place, ulong first, ulong seed) {
    ulong own = opencl_rust_key(first + order[place], seed);
    long settled = place;
    for (int step = -1; step <= 1; step += 2) {
        for (long other = place + step; other >= 0 && other < count; other += step) {
            ulong key = opencl_rust_key(first + order[other], seed);
            if (key >> 32 != own >> 32) break;
            settled += (step < 0 ? key > own : key < own) ? step : 0;
        }
    }
    return settled;
}
