
/* Inclusive scans along contiguous rows. A work-group goes through its chunk in tiles, of ITEMS elements for each
 * work-item.
 *
 * With IS_MONOTONIC the scan is a float sum, added in an order in which the sums of non-negative values never fall:
 * the earlier chunks + (the earlier tiles + (the earlier work-items + the work-item's items)). At each level, the
 * start of the next block is computed exactly as the last sum of this block is, and rounding is monotonic. */

/* One work-item's part of a scanned tile. */
typedef struct {
    /* `items` are the running totals of the work-item's elements, `before` is the total of the earlier work-items,
     * and `total` is that of the tile. With IS_MONOTONIC, the earlier work-items are added into `items` instead of
     * `before`. */
    Partial items[ITEMS], before, total;
} Tile;

/* Merges the work-item's block of work-items with the neighbouring block, whose total is `partner`. `is_second`
 * tells that the neighbouring block comes first. */
INLINE void join_blocks(Tile *tile, Partial partner, bool is_second) {
    Partial earlier = is_second ? partner : init();
    if (IS_MONOTONIC) UNROLL for (uint k = 0; k < ITEMS; k++) tile->items[k] = combine(earlier, tile->items[k]);
    else tile->before = combine(earlier, tile->before);
    tile->total = combine(is_second ? partner : tile->total, is_second ? tile->total : partner);
}

/* Scans the tile that begins `done` elements into the chunk. Blocks of work-items are merged in pairs: Sklansky's
 * scan, 1960. In the GPU variant, `subgroup_size` is at least 2. */
INLINE void scan_tile(Tile *tile, const Inputs *in, const Chunk *chunk, ulong done, uint subgroup_size,
                      local Partial *scratch) {
    uint id = get_local_id(0);
    done += (id & (subgroup_size - 1)) * ITEMS;
    load_items(in, chunk->first + done, items_left(chunk, done), tile->items);
    UNROLL for (uint k = 1; k < ITEMS; k++) tile->items[k] = combine(tile->items[k - 1], tile->items[k]);
    tile->before = init(), tile->total = tile->items[ITEMS - 1];
#if !IS_CPU_VARIANT
    uint step = 1, side = 0;
#if HAS_WARPS
    for (; step < min(subgroup_size, 32u); step *= 2)
        join_blocks(tile, from_work_item(tile->total, id ^ step), id & step);
    if (subgroup_size <= 32) return;
#endif
    LOCAL_BARRIER;
    do {
        scratch[side + id] = tile->total;
        LOCAL_BARRIER;
        join_blocks(tile, scratch[side + (id ^ step) % GROUP_SIZE], id & step);
        side ^= GROUP_SIZE;
    } while ((step *= 2) < subgroup_size);
#endif
}

/* Returns the total of the row's first `count` chunks, added in order. */
INLINE Partial total_before(global const Partial *totals, ulong count, local Partial *scratch) {
    uint id = get_local_id(0);
    Partial base = init();
    for (ulong earlier = 0; earlier < count; earlier += GROUP_SIZE) {
        LOCAL_BARRIER;
        scratch[id] = earlier + id < count ? totals[earlier + id] : init();
        LOCAL_BARRIER;
        if (id == 0)
            for (uint k = 0; k < GROUP_SIZE; k++) base = combine(base, scratch[k]);
    }
    if (id == 0) scratch[GROUP_SIZE] = base;
    LOCAL_BARRIER;
    return scratch[GROUP_SIZE];
}

INLINE void store_items(global OUT *restrict out, ulong start, uint count, const OUT *results) {
    if (count == ITEMS && start % 4 == 0) {
        UNROLL for (uint k = 0; k < ITEMS; k += 4) {
            PASTE(OUT, 4) four;
            four.x = results[k], four.y = results[k + 1], four.z = results[k + 2], four.w = results[k + 3];
            *(global PASTE(OUT, 4) *)(out + start + k) = four;
        }
    } else {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if (k < count) out[start + k] = results[k];
    }
}

#if IS_STAGED
/* Stores 8-byte results through local memory. One work-item's results fill a whole cache line, so they are
 * transposed first, and neighbouring work-items then write neighbouring elements. */
INLINE void store_staged(global OUT *restrict out, const RowChunks *rows, ulong done, const OUT *results,
                         local OUT *staged) {
    uint id = get_local_id(0), bits = 31 - clz(rows->subgroup_size * ITEMS);
    Chunk first = find_chunk(rows, 0);
    LOCAL_BARRIER;
    UNROLL for (uint k = 0; k < ITEMS; k++) staged[id * (ITEMS + 1) + k] = results[k];
    LOCAL_BARRIER;
    UNROLL for (uint k = 0, slot = id; k < ITEMS; k++, slot += GROUP_SIZE) {
        ulong row = slot >> bits, column = done + (slot & ((1u << bits) - 1));
        if (first.row + row < rows->count && column < first.size)
            out[first.first + row * rows->length + column] = staged[slot + slot / ITEMS];
    }
}
#endif

/* The first pass: writes the total of each chunk. */
KERNEL PASTE(NAME, _totals)(global Partial *totals, PARAMETERS(RowChunks, rows), PARAMETERS(Inputs, in)) {
    local Partial scratch[2 * GROUP_SIZE];
    UNPACK_PARAMETERS(RowChunks, rows);
    UNPACK_PARAMETERS(Inputs, in);
    Chunk chunk = find_chunk(&rows, get_local_id(0));
    Partial carry = init();
    for (ulong done = 0; done < chunk.size; done += GROUP_SIZE * ITEMS) {
        Tile tile;
        scan_tile(&tile, &in, &chunk, done, GROUP_SIZE, scratch);
        carry = combine(carry, tile.total);
    }
    if (get_local_id(0) == 0) totals[get_group_id(0)] = carry;
}

/* The second pass: scans each chunk, starting from the totals of the row's earlier chunks. */
KERNEL NAME(global OUT *restrict out, global const Partial *totals, PARAMETERS(RowChunks, rows),
            PARAMETERS(Inputs, in)) {
    local Partial scratch[2 * GROUP_SIZE];
#if IS_STAGED
    local OUT staged[(ITEMS + 1) * GROUP_SIZE];
#endif
    UNPACK_PARAMETERS(RowChunks, rows);
    UNPACK_PARAMETERS(Inputs, in);
    uint subgroup_size = IS_CPU_VARIANT ? 1 : rows.subgroup_size;
    Chunk chunk = find_chunk(&rows, get_local_id(0));
    Partial base = total_before(totals + (get_group_id(0) - chunk.part), chunk.part, scratch), carry = init();
    for (ulong done = 0; done < chunk.size; done += subgroup_size * ITEMS) {
        Tile tile;
        scan_tile(&tile, &in, &chunk, done, subgroup_size, scratch);
        Partial start = combine(combine(base, carry), tile.before);
        OUT results[ITEMS];
        UNROLL for (uint k = 0; k < ITEMS; k++)
            results[k] = finish(IS_MONOTONIC ? combine(base, combine(carry, tile.items[k]))
                                             : combine(start, tile.items[k]), 0);
#if IS_STAGED
        store_staged(out, &rows, done, results, staged);
#else
        ulong position = done + (get_local_id(0) & (subgroup_size - 1)) * ITEMS;
        store_items(out, chunk.first + position, items_left(&chunk, position), results);
#endif
        carry = combine(carry, tile.total);
    }
}
