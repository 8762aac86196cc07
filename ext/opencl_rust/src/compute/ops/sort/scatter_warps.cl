#if !SERIAL && defined(OPENCL_RUST_PTX)

/* Moves each key to the index that its digit gives it, with the votes of NVIDIA's warps. A work-group has DIGITS
 * work-items. Each warp takes a run of the tile, WARP keys at a time, and has a counter for each digit. */

#define WARP 32
#define WARPS (GROUP / WARP)
#define TILE (GROUP * ITEMS)
#define EACH_ITEM(k) _Pragma("unroll") for (uint k = 0; k < ITEMS; k++)

INLINE uint from_lane(uint value, uint lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
    return value;
}

/* The lanes whose digit is the same as this one's. */
INLINE uint peers_of(uint digit) {
    uint peers = ~0u;
#pragma unroll
    for (uint bit = 1; bit < DIGITS; bit *= 2) {
        uint alike;
        asm volatile("{ .reg .pred is_set; setp.ne.u32 is_set, %1, 0; vote.sync.ballot.b32 %0, is_set, -1;"
                     "@!is_set not.b32 %0, %0; }"
                     : "=r"(alike)
                     : "r"(digit & bit));
        peers &= alike;
    }
    return peers;
}

/* The sum of the values of the work-items before this one. */
INLINE uint sum_before(uint value, local uint *of_warps) {
    uint lane = get_local_id(0) % WARP, warp = get_local_id(0) / WARP, sum = value;
#pragma unroll
    for (uint step = 1; step < WARP; step *= 2) {
        uint lower = from_lane(sum, lane - step);
        if (lane >= step) sum += lower;
    }
    if (lane == WARP - 1) of_warps[warp] = sum;
    SYNC;
#pragma unroll
    for (uint earlier = 0; earlier < WARPS - 1; earlier++) sum += earlier < warp ? of_warps[earlier] : 0;
    return sum - value;
}

KERNEL sort_scatter(KEYS, SORTED) {
    local KEY tile[TILE];
#ifdef INDEX
    local INDEX tile_indices[TILE];
#endif
    local uint counters[WARPS][DIGITS], of_warps[WARPS];
    local PLACE bases[2 * GROUP];
    FIND_CHUNK;
    FIND_SORTED;
    uint id = get_local_id(0), lane = id % WARP, warp = id / WARP, own_first = warp * WARP * ITEMS + lane;
    /* Where the chunk's next key goes whose digit is `id`. */
    PLACE total, next = count_before(counts, chunks, part, id, &total);
    next += scan_places(total, bases, &total);

    for (ulong start = first; start < end; start += TILE) {
        uint size = min((ulong)TILE, end - start);
        global const KEY *run = keys + start + own_first;
        KEY own[ITEMS];
        /* What fills a last tile sorts after every key, and is never written. */
        if (size == TILE) EACH_ITEM(k) own[k] = run[k * WARP];
        else EACH_ITEM(k) own[k] = own_first + k * WARP < size ? run[k * WARP] : unorder(ONES);
#ifdef INDEX
        INDEX own_indices[ITEMS];
        EACH_ITEM(k) own_indices[k] = own_first + k * WARP < size ? INDEX_AT(start + own_first + k * WARP) : 0;
#endif
#pragma unroll
        for (uint each = 0; each < WARPS; each++) counters[each][id] = 0;
        SYNC;
        EACH_ITEM(k) atomic_inc(&counters[warp][DIGIT(own[k])]);
        SYNC;

        /* Each counter becomes the index in the tile of the warp's first key with that digit. */
        uint before[WARPS], count = 0;
#pragma unroll
        for (uint each = 0; each < WARPS; each++) before[each] = count, count += counters[each][id];
        uint lower = sum_before(count, of_warps);
#pragma unroll
        for (uint each = 0; each < WARPS; each++) counters[each][id] = lower + before[each];
        bases[id] = next - lower;
        next += count;
        SYNC;

        EACH_ITEM(k) {
            uint digit = DIGIT(own[k]), peers = peers_of(digit), leader = 31 - clz(peers);
            uint rank = popcount(peers & ((1u << lane) - 1)), index = 0;
            if (lane == leader) index = atomic_add(&counters[warp][digit], rank + 1);
            index = from_lane(index, leader) + rank;
            tile[index] = own[k];
#ifdef INDEX
            tile_indices[index] = own_indices[k];
#endif
        }
        SYNC;

        EACH_ITEM(k) {
            uint i = k * GROUP + id;
            KEY bits = tile[i];
            PLACE index = bases[DIGIT(bits)] + i;
#ifdef INDEX
            /* After the last pass, only the indices are wanted. */
            if (i < size && shift < 8 * (sizeof(KEY) - 1)) sorted[index] = bits;
            if (i < size) sorted_indices[index] = tile_indices[i];
#else
            if (i < size) sorted[index] = bits;
#endif
        }
    }
}

#endif
