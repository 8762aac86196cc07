/* What `lu.cl` does, for a panel of at most GROUP rows. Each work-item keeps one in its registers.
 *
 * No row moves until the end: a swap only changes the `place` of two. After each step a row is turned by one element,
 * so that the next column comes first and no register needs an index. */

/* A work-item's bid for the pivot: the leading 21 bits of its element's size, and then its number, so that the first
 * wins a tie. The pivot is within a thousandth of the largest, and any size beats zero. */
INLINE uint bid_for(NUMBER value, uint id) {
    PART size = as_candidate(value);
#if IS_DOUBLE
    uint leading = as_ulong(size) >> 42;
#else
    uint leading = as_uint(size) >> 10;
#endif
    return (leading + (size > 0) + 1) << 10 | (1023 - id);
}

INLINE void place_bid(local uint *highest, uint bid) {
#if defined(OPENCL_RUST_PTX) && GROUP >= 32
    /* A warp bids once. */
    UNROLL for (uint step = 16; step; step /= 2) {
        uint other;
        asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(bid), "r"(step));
        bid = max(bid, other);
    }
    if (get_local_id(0) % 32) return;
#endif
    atomic_max(highest, bid);
}

KERNEL NAME(MATRIX(a), global int *pivots, uint size, uint first, uint width) {
    local NUMBER pivot_row[PANEL];
    local uint highest_bids[PANEL], vacated;
    FIND_MATRIX(a, GROUP_ID);
    a = &AT(a, first, first);
    pivots += GROUP_ID * size + first;
    uint id = get_local_id(0), rows = size - first, place = id;
    NUMBER own[PANEL];
    UNROLL for (uint k = 0; k < PANEL; k++) own[k] = OWN(min(id, rows - 1), min(k, width - 1));
    SHARE(j, PANEL) highest_bids[j] = 0;
    SYNC;
    for (uint j = 0; j < width; j++) {
        place_bid(&highest_bids[j], place >= j && id < rows ? bid_for(own[0], id) : 0);
        SYNC;
        bool is_pivot = id == 1023 - highest_bids[j] % 1024;
        if (is_pivot) {
            UNROLL for (uint k = 0; k < PANEL; k++) pivot_row[k] = own[k];
            pivots[j] = first + place;
            vacated = place;
        }
        SYNC;
        place = is_pivot ? j : place == j ? vacated : place;
        NUMBER lower = place > j ? below_pivot(own[0], pivot_row[0]) : own[0];
        UNROLL for (uint k = 1; k < PANEL; k++)
            own[k - 1] = place > j && j + k < width ? multiply_add(-lower, pivot_row[k], own[k]) : own[k];
        own[PANEL - 1] = lower;
    }
    SYNC_GLOBAL;
    UNROLL for (uint k = 0; k < PANEL; k++)
        if (id < rows && k + width >= PANEL) OWN(place, k + width - PANEL) = own[k];
}
