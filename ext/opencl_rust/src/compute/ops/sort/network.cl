/* Stable sorts of a tile of keys in local memory, which `bitonic.cl` and `tournament.cl` share. */

#if IS_CPU_VARIANT
#define MAX_RANKED 128

/* A rank sort: each key's position is the number of keys that precede it. On a CPU that is quicker than a network's
 * swaps, since it compares 16 keys at a time. Equal keys keep their order. */
INLINE void sort_by_ranks(local KEY *keys, local ushort *indices, long count) {
    KEY given[MAX_RANKED];
    ushort given_indices[MAX_RANKED];
    int ranks[MAX_RANKED];
    VECTORIZE_SHORT_LOOP for (long i = 0; i < count; i++) given[i] = keys[i], given_indices[i] = indices[i];
    for (long first = 0; first < count; first += 16) {
        PASTE(KEY, 16) sixteen = vload16(0, given + first);
        int16 before = 0, offsets = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (long j = 0; j < first; j++) before -= convert_int16(sixteen >= given[j]);
        for (int j = 0; j < 16; j++) before -= convert_int16(sixteen == given[first + j]) & (offsets > j);
        for (long j = first; j < count; j++) before -= convert_int16(sixteen > given[j]);
        vstore16(before, 0, ranks + first);
    }
    for (long i = 0; i < count; i++) keys[ranks[i]] = given[i], indices[ranks[i]] = given_indices[i];
}
#endif

/* Sorts the first `size` keys of a tile with a bitonic network, in separate runs of `width`, a power of two. The
 * `indices` move with the keys and break ties, which makes the sort stable. */
INLINE void sort_runs(local KEY *keys, local ushort *indices, uint size, uint width) {
#if IS_CPU_VARIANT
    if (width >= 16 && width <= MAX_RANKED) {
        for (uint first = 0; first < size; first += width) sort_by_ranks(keys + first, indices + first, width);
        return;
    }
#endif
    LOCAL_BARRIER;
    /* A single loop goes through every step (`gap`) of every stage (`run`) of the network. */
    for (uint run = 2, gap = 1; run <= width; gap = gap > 1 ? gap / 2 : run, run = gap == run ? 2 * run : run) {
        for (uint pair = get_local_id(0); pair < size / 2; pair += GROUP_SIZE) {
            uint low = 2 * pair - (pair & (gap - 1)), high = low + gap;
            KEY low_key = keys[low], high_key = keys[high];
            ushort low_index = indices[low], high_index = indices[high];
            bool is_above = (low_key > high_key) | ((low_key == high_key) & (low_index > high_index));
            bool swaps = is_above == ((low & (width - 1) & run) == 0);
            keys[low] = swaps ? high_key : low_key, keys[high] = swaps ? low_key : high_key;
            indices[low] = swaps ? high_index : low_index, indices[high] = swaps ? low_index : high_index;
        }
        LOCAL_BARRIER;
    }
}

