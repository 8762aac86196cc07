/* Running totals of type R along rows, joined by JOIN.
 *
 * With SELECT, there is one row of 0 and 1, and each 1 writes SELECT(its index) where the sum says. `out` has `room`
 * for those that the first pass counted, and another queue may have set more since. */

DEFINE_GROUP_SCAN(group_scan, R, JOIN, IDENTITY)

#define JOIN_ITEMS(v) JOIN(JOIN(JOIN(v[0], v[1]), JOIN(v[2], v[3])), JOIN(JOIN(v[4], v[5]), JOIN(v[6], v[7])))

KERNEL PASTE(NAME, _totals)(global R *totals, SIZES INPUTS) {
    local R scratch[2 * GROUP];
    FIND_CHUNK;
    R own = IDENTITY, items[ITEMS];
    for (ulong start = first + get_local_id(0) * ITEMS; start < end; start += TILE) {
        load_items(items, start, end PASS);
        own = JOIN(own, JOIN_ITEMS(items));
    }
#if !SERIAL
    group_scan(own, scratch, &own);
#endif
    if (get_local_id(0) == 0) totals[get_group_id(0)] = own;
}

KERNEL NAME(global OUT *restrict out, global const OUT *source, ulong offset, ulong room, global const R *totals,
            SIZES INPUTS) {
    local R scratch[2 * GROUP];
#if defined(SELECT) && !SERIAL
    local ushort chosen[TILE];
#elif IS_STAGED
    local OUT staged[TILE + GROUP];
#endif
    FIND_CHUNK;
    uint id = get_local_id(0);
    R carry = IDENTITY, items[ITEMS];
    for (ulong earlier = id; earlier < part; earlier += GROUP) carry = JOIN(carry, totals[row * chunks + earlier]);
#if !SERIAL
    group_scan(carry, scratch, &carry);
#endif
    for (ulong tile = first; tile < end; tile += TILE) {
        ulong start = tile + id * ITEMS;
        load_items(items, start, end PASS);
        R total = JOIN_ITEMS(items), sum = carry;
#if !SERIAL
        R before = group_scan(total, scratch, &total);
        sum = JOIN(carry, before);
#endif
#if defined(SELECT) && SERIAL
#pragma unroll
        for (uint k = 0; k < ITEMS; k++)
            if (items[k] && sum < room) out[sum++] = SELECT(start + k);
#elif defined(SELECT)
        /* The indices are listed first, so that neighbouring work-items write neighbouring elements. */
#pragma unroll
        for (uint k = 0; k < ITEMS; k++)
            if (items[k]) chosen[before++] = id * ITEMS + k;
        SYNC;
#pragma unroll 4
        for (uint k = id, kept = min((ulong)total, sub_sat(room, (ulong)carry)); k < kept; k += GROUP)
            out[carry + k] = SELECT(tile + chosen[k]);
#else
        OUT sums[ITEMS];
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) sums[k] = (OUT)(sum = JOIN(sum, items[k]));
#if IS_STAGED
        /* A work-item's own sums fill a whole cache line, so they are dealt out again for neighbours to write. */
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) staged[id * (ITEMS + 1) + k] = sums[k];
        SYNC;
#pragma unroll
        for (uint k = 0, place = id; k < ITEMS; k++, place += GROUP)
            if (tile + place < end) out[tile + place] = staged[place + place / ITEMS];
#else
        store_items(out, sums, start, end);
#endif
#endif
        carry = JOIN(carry, total);
    }
}
