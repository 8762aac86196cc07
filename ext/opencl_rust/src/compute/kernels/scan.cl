/* Running sums of type R, in two passes: each work-group totals its chunk, and then scans it, starting from
 * the totals before it. No work-group waits for another.
 *
 * With SELECT, the values are 0 or 1, and each 1 copies its element of `source` to the place that the sum gives.
 * Elements below `whole` may be moved as vectors. */

#define ITEMS 8
DEFINE_GROUP_SCAN(group_scan, R)

#define LOAD_ITEMS(items, start, end)                                                            \
    if (start + ITEMS <= min(end, whole)) {                                                      \
        _Pragma("unroll") for (uint k = 0; k < ITEMS; k += 4) {                                  \
            ulong i = start + k;                                                                 \
            LOAD4(i / 4);                                                                        \
            items[k] = LANE(x, i), items[k + 1] = LANE(y, i + 1);                                \
            items[k + 2] = LANE(z, i + 2), items[k + 3] = LANE(w, i + 3);                        \
        }                                                                                        \
    } else {                                                                                     \
        _Pragma("unroll") for (uint k = 0; k < ITEMS; k++) items[k] = start + k < end ? AT(start + k) : 0; \
    }

#define SUM_ITEMS(v) (((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7])))

KERNEL PASTE(NAME, _totals)(global R *totals, ulong count, ulong chunk, ulong whole INPUTS) {
    local R scratch[2 * GROUP];
    ulong first = get_group_id(0) * chunk, end = min(first + chunk, count);
    R own = 0, items[ITEMS];
    for (ulong start = first + get_local_id(0) * ITEMS; start < end; start += GROUP * ITEMS) {
        LOAD_ITEMS(items, start, end)
        own += SUM_ITEMS(items);
    }
#if !SERIAL
    group_scan(own, scratch, &own);
#endif
    if (get_local_id(0) == 0) totals[get_group_id(0)] = own;
}

KERNEL NAME(global OUT *out, global const OUT *source, ulong offset, global const R *totals, ulong count, ulong chunk,
            ulong whole INPUTS) {
    local R scratch[2 * GROUP];
    ulong first = get_group_id(0) * chunk, end = min(first + chunk, count);
    R carry = 0, items[ITEMS];
    for (uint group = get_local_id(0); group < get_group_id(0); group += GROUP) carry += totals[group];
#if !SERIAL
    group_scan(carry, scratch, &carry);
#endif
    for (ulong tile = first; tile < end; tile += GROUP * ITEMS) {
        ulong start = tile + get_local_id(0) * ITEMS;
        LOAD_ITEMS(items, start, end)
        R total = SUM_ITEMS(items), sum = carry;
#if !SERIAL
        sum += group_scan(total, scratch, &total);
#endif
        carry += total;
#ifdef SELECT
#pragma unroll
        for (uint k = 0; k < ITEMS; k++)
            if (items[k]) out[sum++] = source[offset + start + k];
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
