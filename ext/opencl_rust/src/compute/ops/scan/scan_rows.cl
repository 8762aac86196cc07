/* What the scans along rows of `length` share. A row is cut into `chunks`, one for each work-group. The first pass
 * totals each chunk. The second scans it, starting from the totals before it, so no work-group waits for another. */

#define ITEMS 8
#define TILE (GROUP * ITEMS)

#define SIZES ulong length, ulong chunks, ulong chunk
#define FIND_CHUNK                                                                     \
    ulong row = quotient(get_group_id(0), chunks), part = get_group_id(0) - row * chunks; \
    ulong first = row * length + part * chunk, end = min(first + chunk, (row + 1) * length)

/* Those past `end` change nothing. */
INLINE void load_items(R *items, ulong start, ulong end INPUTS) {
    if (start + ITEMS <= end && is_aligned && start % 4 == 0) {
#pragma unroll
        for (uint k = 0; k < ITEMS; k += 4) {
            R4 four = aligned_four(start + k PASS);
            items[k] = four.x, items[k + 1] = four.y, items[k + 2] = four.z, items[k + 3] = four.w;
        }
    } else {
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) items[k] = start + k < end ? element(start + k PASS) : (R)(IDENTITY);
    }
}

#ifndef SELECT
/* Those past `end` are left out. */
INLINE void store_items(global OUT *restrict out, const OUT *sums, ulong start, ulong end) {
    if (start + ITEMS <= end && start % 4 == 0) {
#pragma unroll
        for (uint k = 0; k < ITEMS; k += 4) {
            PASTE(OUT, 4) four;
            four.x = sums[k], four.y = sums[k + 1], four.z = sums[k + 2], four.w = sums[k + 3];
            *(global PASTE(OUT, 4) *)(out + start + k) = four;
        }
    } else {
#pragma unroll
        for (uint k = 0; k < ITEMS; k++)
            if (start + k < end) out[start + k] = sums[k];
    }
}
#endif

