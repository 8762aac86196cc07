#if !IS_CPU_VARIANT && defined(OPENCL_RUST_PTX)

/* The NVIDIA variant of the radix sort's scatter, which moves each key to the next free position for its digit. It
 * ranks keys by warp votes. A work-group has DIGITS work-items. Each warp takes a contiguous run of the tile, WARP
 * keys at a time, and has a counter for each digit. A lane here is a work-item's number within its warp. */

#define WARP 32
#define WARPS (GROUP_SIZE / WARP)
#define TILE (GROUP_SIZE * ITEMS)
#define EACH_ITEM(k) _Pragma("unroll") for (uint k = 0; k < ITEMS; k++)

/* Returns the `value` of another `lane` of the warp, by a shuffle. */
INLINE uint from_lane(uint value, uint lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
    return value;
}

/* Returns the bit mask of the warp's lanes that have the same digit as this lane, from one ballot for each bit. */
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

/* The exclusive prefix sum of `value` over the work-group. */
INLINE uint sum_before(uint value, local uint *warp_totals) {
    uint lane = get_local_id(0) % WARP, warp = get_local_id(0) / WARP, sum = value;
#pragma unroll
    for (uint step = 1; step < WARP; step *= 2) {
        uint lower = from_lane(sum, lane - step);
        if (lane >= step) sum += lower;
    }
    if (lane == WARP - 1) warp_totals[warp] = sum;
    LOCAL_BARRIER;
#pragma unroll
    for (uint earlier = 0; earlier < WARPS - 1; earlier++) sum += earlier < warp ? warp_totals[earlier] : 0;
    return sum - value;
}

KERNEL sort_scatter(KEY_PARAMETERS, OUTPUT_PARAMETERS) {
    local KEY tile[TILE];
#ifdef INDEX
    local INDEX tile_indices[TILE];
#endif
    local uint counters[WARPS][DIGITS], warp_totals[WARPS];
    local OFFSET bases[2 * GROUP_SIZE];
    FIND_CHUNK;
    FIND_OUTPUT;
    uint id = get_local_id(0), lane = id % WARP, warp = id / WARP, own_first = warp * WARP * ITEMS + lane;
    /* `next` is the output position of the chunk's next key whose digit is `id`. */
    OFFSET total, next = count_before(counts, chunks, part, id, &total);
    next += scan_offsets(total, bases, &total);

    for (ulong start = first; start < end; start += TILE) {
        uint size = min((ulong)TILE, end - start);
        global const KEY *run = keys + start + own_first;
        KEY own_keys[ITEMS];
        /* The padding of a last, partial tile sorts after every key, and is never written. */
        if (size == TILE) EACH_ITEM(k) own_keys[k] = run[k * WARP];
        else EACH_ITEM(k) own_keys[k] = own_first + k * WARP < size ? run[k * WARP] : from_key(ONES);
#ifdef INDEX
        INDEX own_indices[ITEMS];
        EACH_ITEM(k) own_indices[k] = own_first + k * WARP < size ? INDEX_AT(start + own_first + k * WARP) : 0;
#endif
#pragma unroll
        for (uint each = 0; each < WARPS; each++) counters[each][id] = 0;
        LOCAL_BARRIER;
        EACH_ITEM(k) atomic_inc(&counters[warp][DIGIT(own_keys[k])]);
        LOCAL_BARRIER;

        /* Each counter becomes the position in the tile of its warp's first key with that digit. */
        uint before[WARPS], count = 0;
#pragma unroll
        for (uint each = 0; each < WARPS; each++) before[each] = count, count += counters[each][id];
        uint lower = sum_before(count, warp_totals);
#pragma unroll
        for (uint each = 0; each < WARPS; each++) counters[each][id] = lower + before[each];
        bases[id] = next - lower;
        next += count;
        LOCAL_BARRIER;

        EACH_ITEM(k) {
            uint digit = DIGIT(own_keys[k]), peers = peers_of(digit), leader = 31 - clz(peers);
            uint rank = popcount(peers & ((1u << lane) - 1)), index = 0;
            if (lane == leader) index = atomic_add(&counters[warp][digit], rank + 1);
            index = from_lane(index, leader) + rank;
            tile[index] = own_keys[k];
#ifdef INDEX
            tile_indices[index] = own_indices[k];
#endif
        }
        LOCAL_BARRIER;

        EACH_ITEM(k) {
            uint i = k * GROUP_SIZE + id;
            KEY bits = tile[i];
            OFFSET index = bases[DIGIT(bits)] + i;
#ifdef INDEX
            /* An argsort does not need the keys after the last pass. */
            if (i < size && shift < 8 * (sizeof(KEY) - 1)) sorted[index] = bits;
            if (i < size) sorted_indices[index] = tile_indices[i];
#else
            if (i < size) sorted[index] = bits;
#endif
        }
    }
}

#endif
