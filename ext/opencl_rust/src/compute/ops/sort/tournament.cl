
/* The candidates of one tile. In the first round every element is one, and later those are `listed`. A `flip` of all ones
 * makes the largest best. */
typedef struct {
    global const KEY *row;
    global const INDEX *listed;
    ulong first, flip;
    bool is_first;
} Candidates;

INLINE ulong index_of(const Candidates *tile, ulong i) { return tile->is_first ? tile->first + i : tile->listed[i]; }

INLINE KEY key_of(const Candidates *tile, ulong i) { return flipped(order(tile->row[index_of(tile, i)]), tile->flip); }

#if SERIAL

/* Keeps the best so far in order. After the first few, most runs of 16 have none that beats the last of those. */
INLINE void find_best(const Candidates *tile, local KEY *keys, local ushort *places, long count, long kept) {
    long filled = 0;
    for (long start = 0; start < count; start += 16) {
        if (filled == kept && tile->is_first && start + 16 <= count) {
            KEY least = ONES;
            for (long i = 0; i < 16; i++) least = min(least, flipped(order(tile->row[tile->first + start + i]), tile->flip));
            if (least >= keys[kept - 1]) continue;
        }
        for (long i = start; i < min(start + 16, count); i++) {
            KEY key = key_of(tile, i);
            if (filled == kept && key >= keys[kept - 1]) continue;
            long place = filled < kept ? filled++ : kept - 1;
            for (; place > 0 && keys[place - 1] > key; place--) keys[place] = keys[place - 1], places[place] = places[place - 1];
            keys[place] = key, places[place] = i;
        }
    }
}

#else

INLINE void find_best(const Candidates *tile, local KEY *keys, local ushort *places, uint count, uint kept) {
    uint width = 2u << (31 - clz(max(count, 2u) - 1));
    for (uint i = get_local_id(0); i < width; i += GROUP) keys[i] = i < count ? key_of(tile, i) : ONES, places[i] = i;
    sort_runs(keys, places, width, width);
}

#endif

/* One round. A work-group takes a tile of one row's candidates, and writes the indices of its best. */
KERNEL NAME(global const KEY *source, ulong offset, ulong flip, global const INDEX *listed, global INDEX *out,
            PARAMETERS(Round, round)) {
    local KEY keys[ROOM];
    local ushort places[ROOM];
    RECEIVE(Round, round);
    ulong row = get_group_id(0) / round.tiles, number = get_group_id(0) % round.tiles, first = number * TILE;
    uint count = min((ulong)TILE, round.candidates - first);
    const Candidates tile = {source + offset + row * round.length, listed + row * round.candidates + first, first, flip,
                             round.candidates == round.length};
    find_best(&tile, keys, places, count, round.kept);
    for (uint i = get_local_id(0); i < min(round.kept, count); i += GROUP)
        out[row * round.survivors + number * round.kept + i] = index_of(&tile, places[i]);
}
