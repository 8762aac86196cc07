/* Running sums of real floats along rows, in an order in which those of values from 0 up never fall.
 *
 * A sum is that of the earlier chunks + (the earlier tiles + (the earlier work-items + its own items)). At each level,
 * what the next block starts from is computed exactly as the last sum of this one is, and rounding is monotonic. */

/* Turns the work-item's items into running sums of its tile, and gives the tile's total. Blocks of work-items are
 * joined in pairs, as Sklansky does, 1960. */
INLINE R scan_tile(R *items, local R *scratch) {
#pragma unroll
    for (uint k = 1; k < ITEMS; k++) items[k] += items[k - 1];
    R total = items[ITEMS - 1];
#if !SERIAL
    uint id = get_local_id(0), side = 0;
    SYNC;
#pragma unroll
    for (uint step = 1; step < GROUP; step *= 2, side ^= GROUP) {
        scratch[side + id] = total;
        SYNC;
        R other = scratch[side + (id ^ step)], earlier = id & step ? other : 0;
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) items[k] += earlier;
        total += other;
    }
#endif
    return total;
}

KERNEL PASTE(NAME, _totals)(global R *totals, SIZES INPUTS) {
    local R scratch[2 * GROUP];
    FIND_CHUNK;
    R carry = 0, items[ITEMS];
    for (ulong tile = first; tile < end; tile += TILE) {
        load_items(items, tile + get_local_id(0) * ITEMS, end PASS);
        carry += scan_tile(items, scratch);
    }
    if (get_local_id(0) == 0) totals[get_group_id(0)] = carry;
}

/* It takes the arguments of `scan.cl`, and has no use for a `source`. */
KERNEL NAME(global OUT *restrict out, global const OUT *source, ulong offset, ulong room, global const R *totals,
            SIZES INPUTS) {
    local R scratch[2 * GROUP], shared_base;
    FIND_CHUNK;
    uint id = get_local_id(0);
    R base = 0, carry = 0, items[ITEMS];
    for (ulong earlier = 0; earlier < part; earlier += GROUP) {
        SYNC;
        scratch[id] = earlier + id < part ? totals[row * chunks + earlier + id] : 0;
        SYNC;
        if (id == 0)
            for (uint k = 0; k < GROUP; k++) base += scratch[k];
    }
    if (id == 0) shared_base = base;
    SYNC;
    base = shared_base;
    for (ulong tile = first; tile < end; tile += TILE) {
        ulong start = tile + id * ITEMS;
        load_items(items, start, end PASS);
        R total = scan_tile(items, scratch);
        OUT sums[ITEMS];
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) sums[k] = base + (carry + items[k]);
        store_items(out, sums, start, end);
        carry += total;
    }
}
