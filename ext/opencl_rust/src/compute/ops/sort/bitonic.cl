/* Sorts short rows. A row is filled up to 2 ** `bits` indices, and a tile holds as many rows as fit. */
KERNEL NAME(global const KEY *source, ulong offset, ulong rows, uint length, uint bits, global OUT *out) {
    local KEY keys[TILE];
    local ushort indices[TILE];
    uint id = get_local_id(0), width = 1 << bits;
    ulong first_row = (ulong)get_group_id(0) * (TILE >> bits);
    uint size = min((ulong)(TILE >> bits), rows - first_row) << bits;
    source += offset + first_row * length;
    out += first_row * length;
    for (uint i = id; i < size; i += GROUP) {
        uint index = i & (width - 1);
        keys[i] = index < length ? order(source[(i >> bits) * length + index]) : ONES;
        indices[i] = index;
    }
    sort_runs(keys, indices, size, width);
    for (uint i = id; i < size; i += GROUP) {
        uint index = i & (width - 1), start = (i >> bits) * length;
#ifdef INDEX
        if (index < length) out[start + index] = indices[i];
#else
        if (index < length) out[start + index] = source[start + indices[i]];
#endif
    }
}
