#if SERIAL
#define MAX_RANKED 128

/* A CPU counts the keys that come before each one sooner than it swaps them, since it compares 16 at a time. An equal
 * key comes before one if it lies before it. */
INLINE void sort_by_ranks(local KEY *keys, local ushort *indices, long count) {
    KEY given[MAX_RANKED];
    ushort given_indices[MAX_RANKED];
    int ranks[MAX_RANKED];
    SHORT_LOOP for (long i = 0; i < count; i++) given[i] = keys[i], given_indices[i] = indices[i];
    for (long first = 0; first < count; first += 16) {
        PASTE(KEY, 16) own = vload16(0, given + first);
        int16 before = 0, lanes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (long j = 0; j < first; j++) before -= convert_int16(own >= given[j]);
        for (int j = 0; j < 16; j++) before -= convert_int16(own == given[first + j]) & (lanes > j);
        for (long j = first; j < count; j++) before -= convert_int16(own > given[j]);
        vstore16(before, 0, ranks + first);
    }
    for (long i = 0; i < count; i++) keys[ranks[i]] = given[i], indices[ranks[i]] = given_indices[i];
}
#endif

/* Sorts the first `size` keys of a tile in local memory with a bitonic network, in runs of `width`, a power of two.
 * Their `indices` move with them, and tell equal keys apart, which makes it stable. */
INLINE void sort_runs(local KEY *keys, local ushort *indices, uint size, uint width) {
#if SERIAL
    if (width >= 16 && width <= MAX_RANKED) {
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

