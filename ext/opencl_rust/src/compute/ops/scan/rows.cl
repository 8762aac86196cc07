
/* Running totals along rows.
 *
 * With KEEPS_RISING they are sums of floats, in an order in which those of values from 0 up never fall. A sum is that of
 * the earlier chunks + (the earlier tiles + (the earlier work-items + its own items)). At each level, what the next
 * block starts from is computed exactly as the last sum of this one is, and rounding is monotonic. */

/* A work-item's view of a tile. */
typedef struct {
    /* The running totals of its own items. With KEEPS_RISING they include those of the work-items `before` it. */
    Partial items[ITEMS], before, total;
} Tile;

/* Joins the block of work-items that has `tile` with its `partner`, which lies before it or after it. */
INLINE void join_blocks(Tile *tile, Partial partner, bool is_second) {
    Partial earlier = is_second ? partner : init();
    if (KEEPS_RISING) UNROLL for (uint k = 0; k < ITEMS; k++) tile->items[k] = combine(earlier, tile->items[k]);
    else tile->before = combine(earlier, tile->before);
    tile->total = combine(is_second ? partner : tile->total, is_second ? tile->total : partner);
}

/* Scans the tile that begins after `done` elements of the chunk. Blocks of work-items are joined in pairs, as Sklansky
 * does, 1960. In the GPU shape there are at least two `lanes`. */
INLINE void scan_tile(Tile *tile, const Inputs *in, const Chunk *chunk, ulong done, uint lanes, local Partial *scratch) {
    uint id = get_local_id(0);
    done += (id & (lanes - 1)) * ITEMS;
    load_items(in, chunk->first + done, items_left(chunk, done), tile->items);
    UNROLL for (uint k = 1; k < ITEMS; k++) tile->items[k] = combine(tile->items[k - 1], tile->items[k]);
    tile->before = init(), tile->total = tile->items[ITEMS - 1];
#if !SERIAL
    uint step = 1, side = 0;
#if HAS_WARPS
    for (; step < min(lanes, 32u); step *= 2) join_blocks(tile, from_work_item(tile->total, id ^ step), id & step);
    if (lanes <= 32) return;
#endif
    SYNC;
    do {
        scratch[side + id] = tile->total;
        SYNC;
        join_blocks(tile, scratch[side + (id ^ step) % GROUP], id & step);
        side ^= GROUP;
    } while ((step *= 2) < lanes);
#endif
}

/* The total of the row's earlier chunks, added in their order. */
INLINE Partial total_before(global const Partial *totals, ulong count, local Partial *scratch) {
    uint id = get_local_id(0);
    Partial base = init();
    for (ulong earlier = 0; earlier < count; earlier += GROUP) {
        SYNC;
        scratch[id] = earlier + id < count ? totals[earlier + id] : init();
        SYNC;
        if (id == 0)
            for (uint k = 0; k < GROUP; k++) base = combine(base, scratch[k]);
    }
    if (id == 0) scratch[GROUP] = base;
    SYNC;
    return scratch[GROUP];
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
/* A work-item's own results of 8 bytes fill a whole cache line, so they are dealt out again for neighbours to write. */
INLINE void store_staged(global OUT *restrict out, const Rows *rows, ulong done, const OUT *results, local OUT *staged) {
    uint id = get_local_id(0), bits = 31 - clz(rows->lanes * ITEMS);
    Chunk first = find_chunk(rows, 0);
    SYNC;
    UNROLL for (uint k = 0; k < ITEMS; k++) staged[id * (ITEMS + 1) + k] = results[k];
    SYNC;
    UNROLL for (uint k = 0, place = id; k < ITEMS; k++, place += GROUP) {
        ulong row = place >> bits, column = done + (place & ((1u << bits) - 1));
        if (first.row + row < rows->count && column < first.size)
            out[first.first + row * rows->length + column] = staged[place + place / ITEMS];
    }
}
#endif

KERNEL PASTE(NAME, _totals)(global Partial *totals, PARAMETERS(Rows, rows), PARAMETERS(Inputs, in)) {
    local Partial scratch[2 * GROUP];
    RECEIVE(Rows, rows);
    RECEIVE(Inputs, in);
    Chunk chunk = find_chunk(&rows, get_local_id(0));
    Partial carry = init();
    for (ulong done = 0; done < chunk.size; done += GROUP * ITEMS) {
        Tile tile;
        scan_tile(&tile, &in, &chunk, done, GROUP, scratch);
        carry = combine(carry, tile.total);
    }
    if (get_local_id(0) == 0) totals[get_group_id(0)] = carry;
}

KERNEL NAME(global OUT *restrict out, global const Partial *totals, PARAMETERS(Rows, rows), PARAMETERS(Inputs, in)) {
    local Partial scratch[2 * GROUP];
#if IS_STAGED
    local OUT staged[(ITEMS + 1) * GROUP];
#endif
    RECEIVE(Rows, rows);
    RECEIVE(Inputs, in);
    uint lanes = SERIAL ? 1 : rows.lanes;
    Chunk chunk = find_chunk(&rows, get_local_id(0));
    Partial base = total_before(totals + (get_group_id(0) - chunk.part), chunk.part, scratch), carry = init();
    for (ulong done = 0; done < chunk.size; done += lanes * ITEMS) {
        Tile tile;
        scan_tile(&tile, &in, &chunk, done, lanes, scratch);
        Partial start = combine(combine(base, carry), tile.before);
        OUT results[ITEMS];
        UNROLL for (uint k = 0; k < ITEMS; k++)
            results[k] = finish(KEEPS_RISING ? combine(base, combine(carry, tile.items[k])) : combine(start, tile.items[k]), 0);
#if IS_STAGED
        store_staged(out, &rows, done, results, staged);
#else
        ulong own = done + (get_local_id(0) & (lanes - 1)) * ITEMS;
        store_items(out, chunk.first + own, items_left(&chunk, own), results);
#endif
        carry = combine(carry, tile.total);
    }
}
