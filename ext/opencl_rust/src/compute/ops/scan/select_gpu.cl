
/* One row of 0 and 1, where each 1 writes SELECT(its index) where their running sum says. `out` has `room` for those
 * that the first pass counted, and another queue may have set more since. */

DEFINE_GROUP_SCAN(group_scan, R, PLUS, 0)

#define TILE (GROUP * ITEMS)

/* Loads the work-item's flags of the tile that begins after `done` elements, and counts them. */
INLINE R load_flags(const Inputs *in, const Chunk *chunk, ulong done, Partial *flags) {
    done += get_local_id(0) * ITEMS;
    load_items(in, chunk->first + done, items_left(chunk, done), flags);
    R count = 0;
    UNROLL for (uint k = 0; k < ITEMS; k++) count += flags[k].value;
    return count;
}

KERNEL PASTE(NAME, _totals)(global R *totals, PARAMETERS(Rows, rows), PARAMETERS(Inputs, in)) {
    local R scratch[2 * GROUP];
    RECEIVE(Rows, rows);
    RECEIVE(Inputs, in);
    Chunk chunk = find_chunk(&rows, 0);
    Partial flags[ITEMS];
    R count = 0;
    for (ulong done = 0; done < chunk.size; done += TILE) count += load_flags(&in, &chunk, done, flags);
    group_scan(count, scratch, &count);
    if (get_local_id(0) == 0) totals[get_group_id(0)] = count;
}

KERNEL NAME(global BITS *restrict out, ulong room, global const BITS *source, ulong offset, global const R *totals,
            PARAMETERS(Rows, rows), PARAMETERS(Inputs, in)) {
    local R scratch[2 * GROUP];
    local ushort chosen[TILE];
    RECEIVE(Rows, rows);
    RECEIVE(Inputs, in);
    Chunk chunk = find_chunk(&rows, 0);
    uint id = get_local_id(0);
    R written = 0;
    for (ulong earlier = id; earlier < chunk.part; earlier += GROUP) written += totals[earlier];
    group_scan(written, scratch, &written);
    for (ulong done = 0; done < chunk.size; done += TILE) {
        Partial flags[ITEMS];
        R count = load_flags(&in, &chunk, done, flags), before = group_scan(count, scratch, &count);
        /* The indices are listed first, so that neighbouring work-items write neighbouring elements. */
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if (flags[k].value) chosen[before++] = id * ITEMS + k;
        SYNC;
#pragma unroll 4
        for (uint k = id, kept = min((ulong)count, sub_sat(room, (ulong)written)); k < kept; k += GROUP)
            out[written + k] = SELECT(chunk.first + done + chosen[k]);
        written += count;
    }
}
