/* Sorts short rows in local memory, with a bitonic network. A row is filled up to 2 ** `bits` places, and a tile holds
 * as many rows as fit. Equal keys are told apart by their first places, which makes it stable. */

KERNEL NAME(global const KEY *source, ulong offset, ulong rows, uint length, uint bits, global OUT *out) {
    local KEY keys[TILE];
    local ushort places[TILE];
    uint id = get_local_id(0), width = 1 << bits;
    ulong first_row = (ulong)get_group_id(0) * (TILE >> bits);
    uint size = min((ulong)(TILE >> bits), rows - first_row) << bits;
    source += offset + first_row * length;
    out += first_row * length;
    for (uint i = id; i < size; i += GROUP) {
        uint place = i & (width - 1);
        keys[i] = place < length ? order(source[(i >> bits) * length + place]) : ONES;
        places[i] = place;
    }
    SYNC;
    /* One loop takes every step of every stage. */
    for (uint run = 2, gap = 1; run <= width; gap = gap > 1 ? gap / 2 : run, run = gap == run ? 2 * run : run) {
        for (uint pair = id; pair < size / 2; pair += GROUP) {
            uint low = 2 * pair - (pair & (gap - 1)), high = low + gap;
            KEY low_key = keys[low], high_key = keys[high];
            ushort low_place = places[low], high_place = places[high];
            bool is_above = (low_key > high_key) | ((low_key == high_key) & (low_place > high_place));
            bool swaps = is_above == ((low & (width - 1) & run) == 0);
            keys[low] = swaps ? high_key : low_key, keys[high] = swaps ? low_key : high_key;
            places[low] = swaps ? high_place : low_place, places[high] = swaps ? low_place : high_place;
        }
        SYNC;
    }
    for (uint i = id; i < size; i += GROUP) {
        uint place = i & (width - 1), start = (i >> bits) * length;
#ifdef INDEX
        if (place < length) out[start + place] = places[i];
#else
        if (place < length) out[start + place] = source[start + places[i]];
#endif
    }
}
