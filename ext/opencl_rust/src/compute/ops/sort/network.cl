/* Sorts the first `size` keys of a tile in local memory with a bitonic network, in runs of `width`, a power of two.
 * Their `indices` move with them, and tell equal keys apart, which makes it stable. */
INLINE void sort_runs(local KEY *keys, local ushort *indices, uint size, uint width) {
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

