/* Sorts short rows in local memory, with a bitonic network. A row is filled up to 2 ** `bits` indices, and a tile holds
 * as many rows as fit. Equal keys are told apart by their first indices, which makes it stable. */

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
    SYNC;
    /* One loop takes every step of every stage. */
    for (uint run = 2, gap = 1; run <= width; gap = gap > 1 ? gap / 2 : run, run = gap == run ? 2 * run : run) {
        for (uint pair = id; pair < size / 2; pair += GROUP) {
            uint low = 2 * pair - (pair & (gap - 1)), high = low + gap;
            KEY low_key = keys[low], high_key = keys[high];
            ushort low_place = indices[low], high_place = indices[high];
            bool is_above = (low_key > high_key) | ((low_key == high_key) & (low_place > high_place));
            bool swaps = is_above == ((low & (width - 1) & run) == 0);
            keys[low] = swaps ? high_key : low_key, keys[high] = swaps ? low_key : high_key;
            indices[low] = swaps ? high_place : low_place, indices[high] = swaps ? low_place : high_place;
        }
        SYNC;
    }
    for (uint i = id; i < size; i += GROUP) {
        uint index = i & (width - 1), start = (i >> bits) * length;
#ifdef INDEX
        if (index < length) out[start + index] = indices[i];
#else
        if (index < length) out[start + index] = source[start + indices[i]];
#endif
    }
}
