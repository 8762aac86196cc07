
/* One round of a top-k tournament: each tile of a row's candidates keeps its best few.
 *
 * Candidates describes one tile. In the first round every element is a candidate, and in later rounds their indices
 * are `listed`. The smallest keys are best, and a `flip` of all ones reverses that. */
typedef struct {
    global const KEY *row;
    global const INDEX *listed;
    ulong first, flip;
    bool is_first;
} Candidates;

INLINE ulong index_of(const Candidates *tile, ulong i) { return tile->is_first ? tile->first + i : tile->listed[i]; }

INLINE KEY key_of(const Candidates *tile, ulong i) { return flipped(to_key(tile->row[index_of(tile, i)]), tile->flip); }

#if IS_CPU_VARIANT

/* Leaves the `kept` best keys in order in `keys`, and their positions in the tile in `positions`, by insertion.
 * After the first few, most runs of 16 keys have none that beats the worst kept key, and are skipped. */
INLINE void find_best(const Candidates *tile, local KEY *keys, local ushort *positions, long count, long kept) {
    long filled = 0;
    for (long start = 0; start < count; start += 16) {
        if (filled == kept && tile->is_first && start + 16 <= count) {
            KEY min_key = ONES;
            for (long i = 0; i < 16; i++)
                min_key = min(min_key, flipped(to_key(tile->row[tile->first + start + i]), tile->flip));
            if (min_key >= keys[kept - 1]) continue;
        }
        for (long i = start; i < min(start + 16, count); i++) {
            KEY key = key_of(tile, i);
            if (filled == kept && key >= keys[kept - 1]) continue;
            long slot = filled < kept ? filled++ : kept - 1;
            for (; slot > 0 && keys[slot - 1] > key; slot--)
                keys[slot] = keys[slot - 1], positions[slot] = positions[slot - 1];
            keys[slot] = key, positions[slot] = i;
        }
    }
}

#else

/* Sorts the whole tile, padded to a power of two, so that the best keys and their `positions` in the tile come
 * first. */
INLINE void find_best(const Candidates *tile, local KEY *keys, local ushort *positions, uint count, uint kept) {
    uint width = 2u << (31 - clz(max(count, 2u) - 1));
    for (uint i = get_local_id(0); i < width; i += GROUP_SIZE)
        keys[i] = i < count ? key_of(tile, i) : ONES, positions[i] = i;
    sort_runs(keys, positions, width, width);
}

#endif

/* A work-group takes one tile of one row's candidates, and writes the row indices of the best `round.kept`. */
KERNEL NAME(global const KEY *source, ulong offset, ulong flip, global const INDEX *listed, global INDEX *out,
            PARAMETERS(Round, round)) {
    local KEY keys[CAPACITY];
    local ushort positions[CAPACITY];
    UNPACK_PARAMETERS(Round, round);
    ulong row = get_group_id(0) / round.tiles, number = get_group_id(0) % round.tiles, first = number * TILE;
    uint count = min((ulong)TILE, round.candidates - first);
    const Candidates tile = {source + offset + row * round.length, listed + row * round.candidates + first, first, flip,
                             round.candidates == round.length};
    find_best(&tile, keys, positions, count, round.kept);
    for (uint i = get_local_id(0); i < min(round.kept, count); i += GROUP_SIZE)
        out[row * round.winners + number * round.kept + i] = index_of(&tile, positions[i]);
}
