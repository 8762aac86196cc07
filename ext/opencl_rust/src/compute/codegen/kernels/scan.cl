/* Running sums of type R, in two passes: each work-group totals its chunk, and then scans it, starting from
 * the totals before it. No work-group waits for another.
 *
 * With SELECT, the values are 0 or 1, and each 1 copies its element of `source` to the place that the sum gives.
 * `out` has `room` for those that the first pass counted, and another queue may have set more since. */

#define ITEMS 8
DEFINE_GROUP_SCAN(group_scan, R)

/* Those past `end` are 0. */
INLINE void load_items(R *items, ulong start, ulong end INPUTS) {
    if (start + ITEMS <= end) {
#pragma unroll
        for (uint k = 0; k < ITEMS; k += 4) {
            R4 four = quad(start + k PASS);
            items[k] = four.x, items[k + 1] = four.y, items[k + 2] = four.z, items[k + 3] = four.w;
        }
    } else {
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) items[k] = start + k < end ? element(start + k PASS) : 0;
    }
}

#define SUM_ITEMS(v) (((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7])))

KERNEL PASTE(NAME, _totals)(global R *totals, ulong count, ulong chunk INPUTS) {
    local R scratch[2 * GROUP];
    ulong first = get_group_id(0) * chunk, end = min(first + chunk, count);
    R own = 0, items[ITEMS];
    for (ulong start = first + get_local_id(0) * ITEMS; start < end; start += GROUP * ITEMS) {
        load_items(items, start, end PASS);
        own += SUM_ITEMS(items);
    }
#if !SERIAL
    group_scan(own, scratch, &own);
#endif
    if (get_local_id(0) == 0) totals[get_group_id(0)] = own;
}

KERNEL NAME(global OUT *out, global const OUT *source, ulong offset, ulong room, global const R *totals,
            ulong count, ulong chunk INPUTS) {
    local R scratch[2 * GROUP];
    ulong first = get_group_id(0) * chunk, end = min(first + chunk, count);
    R carry = 0, items[ITEMS];
    for (uint group = get_local_id(0); group < get_group_id(0); group += GROUP) carry += totals[group];
#if !SERIAL
    group_scan(carry, scratch, &carry);
#endif
    for (ulong tile = first; tile < end; tile += GROUP * ITEMS) {
        ulong start = tile + get_local_id(0) * ITEMS;
        load_items(items, start, end PASS);
        R total = SUM_ITEMS(items), sum = carry;
#if !SERIAL
        sum += group_scan(total, scratch, &total);
#endif
        carry += total;
#ifdef SELECT
#pragma unroll
        for (uint k = 0; k < ITEMS; k++)
            if (items[k] && sum < room) out[sum++] = source[offset + start + k];
#else
        OUT sums[ITEMS];
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) sums[k] = (OUT)(sum += items[k]);
        if (start + ITEMS <= end) {
            global PASTE(OUT, 4) *quads = (global PASTE(OUT, 4) *)(out + start);
            quads[0] = (PASTE(OUT, 4))(sums[0], sums[1], sums[2], sums[3]);
            quads[1] = (PASTE(OUT, 4))(sums[4], sums[5], sums[6], sums[7]);
        } else {
#pragma unroll
            for (uint k = 0; k < ITEMS; k++)
                if (start + k < end) out[start + k] = sums[k];
        }
#endif
    }
}
