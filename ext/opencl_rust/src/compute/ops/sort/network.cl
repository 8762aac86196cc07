#if SERIAL
#define MAX_RANKED 128

/* A CPU counts the keys that come before each one sooner than it swaps them, since it compares a vector at a time. */
INLINE void sort_by_ranks(local KEY *keys, local ushort *indices, long count) {
    KEY own_keys[MAX_RANKED];
    uint own_indices[MAX_RANKED], ranks[MAX_RANKED];
    SHORT_LOOP for (long i = 0; i < count; i++) own_keys[i] = keys[i], own_indices[i] = indices[i];
    for (long first = 0; first < count; first += 8) {
        PASTE(KEY, 8) eight = vload8(0, own_keys + first);
        uint8 places = vload8(0, own_indices + first);
        int8 before = 0;
        for (long j = 0; j < count; j++)
            before -= convert_int8(eight > own_keys[j]) | (convert_int8(eight == own_keys[j]) & (places > own_indices[j]));
        vstore8(as_uint8(before), 0, ranks + first);
    }
    for (long i = 0; i < count; i++) keys[ranks[i]] = own_keys[i], indices[ranks[i]] = own_indices[i];
}
#endif

/* Sorts the first `size` keys of a tile in local memory with a bitonic network, in runs of `width`, a power of two.
 * Their `indices` move with them, and tell equal keys apart, which makes it stable. */
INLINE void sort_runs(local KEY *keys, local ushort *indices, uint size, uint width) {
#if SERIAL
    if (width >= 8 && width <= MAX_RANKED) {
        for (uint first = 0; first < size; first += width) sort_by_ranks(keys + first, indices + first, width);
        return;
    }
#endif
    SYNC;
    /* One loop takes every step of every stage. */
    for (uint run = 2, gap = 1; run <= width; gap = gap > 1 ? gap / 2 : run, run = gap == run ? 2 * run : run) {
        for (uint pair = get_local_id(0); pair < size / 2; pair += GROUP) {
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
}

