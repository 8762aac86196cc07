
/* The GPU variant of stream compaction. The input is one row of flags, 0 or 1. The kernel `_totals` counts the set
 * flags of each chunk. The main kernel writes SELECT(index) for each set flag, at the exclusive prefix sum of the
 * flags. It writes no more than `capacity` elements, since another queue may have set more flags after they were
 * counted. */

DEFINE_GROUP_EXCLUSIVE_SCAN(group_scan, R, PLUS, 0)

#define TILE (GROUP_SIZE * ITEMS)

/* Loads the work-item's flags of the tile that begins `done` elements into the chunk, and returns how many are set. */
INLINE R load_flags(const Inputs *in, const Chunk *chunk, ulong done, Partial *flags) {
    done += get_local_id(0) * ITEMS;
    load_items(in, chunk->first + done, items_left(chunk, done), flags);
    R count = 0;
    UNROLL for (uint k = 0; k < ITEMS; k++) count += flags[k].value;
    return count;
}

KERNEL PASTE(NAME, _totals)(global R *totals, PARAMETERS(RowChunks, rows), PARAMETERS(Inputs, in)) {
    local R scratch[2 * GROUP_SIZE];
    UNPACK_PARAMETERS(RowChunks, rows);
    UNPACK_PARAMETERS(Inputs, in);
    Chunk chunk = find_chunk(&rows, 0);
    Partial flags[ITEMS];
    R count = 0;
    for (ulong done = 0; done < chunk.size; done += TILE) count += load_flags(&in, &chunk, done, flags);
    group_scan(count, scratch, &count);
    if (get_local_id(0) == 0) totals[get_group_id(0)] = count;
}

KERNEL NAME(global BITS *restrict out, ulong capacity, global const BITS *source, ulong offset, global const R *totals,
            PARAMETERS(RowChunks, rows), PARAMETERS(Inputs, in)) {
    local R scratch[2 * GROUP_SIZE];
    local ushort chosen[TILE];
    UNPACK_PARAMETERS(RowChunks, rows);
    UNPACK_PARAMETERS(Inputs, in);
    Chunk chunk = find_chunk(&rows, 0);
    uint id = get_local_id(0);
    R written = 0;
    for (ulong earlier = id; earlier < chunk.part; earlier += GROUP_SIZE) written += totals[earlier];
    group_scan(written, scratch, &written);
    for (ulong done = 0; done < chunk.size; done += TILE) {
        Partial flags[ITEMS];
        R count = load_flags(&in, &chunk, done, flags), before = group_scan(count, scratch, &count);
        /* The chosen indices are first listed in local memory, so that neighbouring work-items write neighbouring
         * elements. */
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if (flags[k].value) chosen[before++] = id * ITEMS + k;
        LOCAL_BARRIER;
#pragma unroll 4
        for (uint k = id, kept = min((ulong)count, sub_sat(capacity, (ulong)written)); k < kept; k += GROUP_SIZE)
            out[written + k] = SELECT(chunk.first + done + chosen[k]);
        written += count;
    }
}
