/* Sorts short rows in local memory, with a bitonic network. Each row is padded to 2^`bits` keys that sort last, and
 * a work-group's tile holds as many rows as fit. With INDEX it writes the sorted elements' indices, and otherwise
 * the elements. */
KERNEL NAME(global const KEY *source, ulong offset, ulong rows, uint length, uint bits, global OUT *out) {
    local KEY keys[TILE];
    local ushort indices[TILE];
    uint id = get_local_id(0), width = 1 << bits;
    ulong first_row = (ulong)get_group_id(0) * (TILE >> bits);
    uint size = min((ulong)(TILE >> bits), rows - first_row) << bits;
    source += offset + first_row * length;
    out += first_row * length;
    for (uint i = id; i < size; i += GROUP_SIZE) {
        uint index = i & (width - 1);
        keys[i] = index < length ? to_key(source[(i >> bits) * length + index]) : ONES;
        indices[i] = index;
    }
    sort_runs(keys, indices, size, width);
    for (uint i = id; i < size; i += GROUP_SIZE) {
        uint index = i & (width - 1), start = (i >> bits) * length;
#ifdef INDEX
        if (index < length) out[start + index] = indices[i];
#else
        if (index < length) out[start + index] = source[start + indices[i]];
#endif
    }
}
