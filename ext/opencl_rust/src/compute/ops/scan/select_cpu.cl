
/* The CPU variant of stream compaction. The input is one row of flags, 0 or 1. The kernel `_totals` counts the set
 * flags of each chunk. The main kernel writes SELECT(index) for each set flag, after the output of the earlier
 * chunks. It writes no more than `capacity` elements, since another queue may have set more flags after they were
 * counted. */

#define BLOCK 256

KERNEL PASTE(NAME, _totals)(global R *totals, PARAMETERS(RowChunks, rows), PARAMETERS(Inputs, in)) {
    UNPACK_PARAMETERS(RowChunks, rows);
    UNPACK_PARAMETERS(Inputs, in);
    Chunk chunk = find_chunk(&rows, 0);
    R flags[BLOCK], total = 0;
    for (ulong done = 0; done < chunk.size; done += BLOCK) {
        uint count = min(chunk.size - done, (ulong)BLOCK);
        load_elements(&in, chunk.first + done, count, flags);
        total += lift_block(flags, count, 0).value;
    }
    totals[get_group_id(0)] = total;
}

KERNEL NAME(global BITS *restrict out, ulong capacity, global const BITS *source, ulong offset, global const R *totals,
            PARAMETERS(RowChunks, rows), PARAMETERS(Inputs, in)) {
    UNPACK_PARAMETERS(RowChunks, rows);
    UNPACK_PARAMETERS(Inputs, in);
    Chunk chunk = find_chunk(&rows, 0);
    ulong written = 0;
    for (ulong earlier = 0; earlier < chunk.part; earlier++) written += totals[earlier];
    R flags[BLOCK];
    uint chosen[BLOCK];
    for (ulong done = 0; done < chunk.size; done += BLOCK) {
        uint count = min(chunk.size - done, (ulong)BLOCK), kept = 0;
        load_elements(&in, chunk.first + done, count, flags);
        /* A branch on each flag would be mispredicted half the time. */
        for (uint k = 0; k < count; k++) chosen[kept] = k, kept += flags[k];
        kept = min((ulong)kept, sub_sat(capacity, written));
        for (ulong k = 0; k < kept; k++) out[written + k] = SELECT(chunk.first + done + chosen[k]);
        written += kept;
    }
}
