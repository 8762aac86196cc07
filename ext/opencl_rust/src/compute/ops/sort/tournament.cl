
/* One round. A work-group sorts a tile of one row's candidates, and writes the indices of its best. In the first round
 * every element is a candidate, and later those are `listed`. A `flip` of all ones makes the largest best. */
KERNEL NAME(global const KEY *source, ulong offset, ulong flip, global const INDEX *listed, global INDEX *out,
            PARAMETERS(Round, round)) {
    local KEY keys[TILE];
    local ushort indices[TILE];
    RECEIVE(Round, round);
    ulong row = get_group_id(0) / round.tiles, tile = get_group_id(0) % round.tiles, first = tile * TILE;
    uint count = min((ulong)TILE, round.candidates - first), width = 2u << (31 - clz(max(count, 2u) - 1));
    bool is_first = round.candidates == round.length;
    source += offset + row * round.length;
    listed += row * round.candidates + first;
    for (uint i = get_local_id(0); i < width; i += GROUP) {
        keys[i] = i < count ? flipped(order(source[is_first ? first + i : listed[i]]), flip) : ONES;
        indices[i] = i;
    }
    sort_runs(keys, indices, width, width);
    for (uint i = get_local_id(0); i < min(round.kept, count); i += GROUP)
        out[row * round.survivors + tile * round.kept + i] = is_first ? first + indices[i] : listed[indices[i]];
}
