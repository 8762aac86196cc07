/* LU factorization of a panel with partial pivoting (LAPACK's `getf2`), for at most GROUP_SIZE rows. Each work-item
 * keeps one row in registers.
 *
 * No row moves until the end: a swap only exchanges the `position` of two rows. After each step, every row is rotated
 * left by one element, so that the next column comes first and no register needs a run-time index. */

/* Packs a pivot candidate into an integer key for `atomic_max`: the leading 21 bits of the magnitude, then the inverted
 * work-item id, so that the first work-item wins a tie. The chosen pivot is within a thousandth of the largest
 * candidate, and any nonzero magnitude beats zero. */
INLINE uint pivot_key(NUMBER value, uint id) {
    PART size = pivot_magnitude(value);
#if IS_DOUBLE
    uint leading = as_ulong(size) >> 42;
#else
    uint leading = as_uint(size) >> 10;
#endif
    return (leading + (size > 0) + 1) << 10 | (1023 - id);
}

INLINE void offer_key(local uint *max_key, uint key) {
#if defined(OPENCL_RUST_PTX) && GROUP_SIZE >= 32
    /* A warp finds its maximum by shuffles, and then makes a single atomic call. */
    UNROLL for (uint step = 16; step; step /= 2) {
        uint other;
        asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(key), "r"(step));
        key = max(key, other);
    }
    if (get_local_id(0) % 32) return;
#endif
    atomic_max(max_key, key);
}

KERNEL NAME(MATRIX(a), global int *pivots, uint size, uint first, uint width) {
    local NUMBER pivot_row[PANEL];
    local uint max_keys[PANEL], vacated;
    SEEK_MATRIX(a, GROUP_ID);
    a = &AT(a, first, first);
    pivots += GROUP_ID * size + first;
    uint id = get_local_id(0), rows = size - first, position = id;
    NUMBER row[PANEL];
    UNROLL for (uint k = 0; k < PANEL; k++) row[k] = PANEL_AT(min(id, rows - 1), min(k, width - 1));
    SHARE(j, PANEL) max_keys[j] = 0;
    LOCAL_BARRIER;
    for (uint j = 0; j < width; j++) {
        offer_key(&max_keys[j], position >= j && id < rows ? pivot_key(row[0], id) : 0);
        LOCAL_BARRIER;
        bool is_pivot = id == 1023 - max_keys[j] % 1024;
        if (is_pivot) {
            UNROLL for (uint k = 0; k < PANEL; k++) pivot_row[k] = row[k];
            pivots[j] = first + position;
            vacated = position;
        }
        LOCAL_BARRIER;
        position = is_pivot ? j : position == j ? vacated : position;
        NUMBER multiplier = position > j ? lu_multiplier(row[0], pivot_row[0]) : row[0];
        UNROLL for (uint k = 1; k < PANEL; k++)
            row[k - 1] = position > j && j + k < width ? multiply_add(-multiplier, pivot_row[k], row[k]) : row[k];
        row[PANEL - 1] = multiplier;
    }
    GLOBAL_BARRIER;
    UNROLL for (uint k = 0; k < PANEL; k++)
        if (id < rows && k + width >= PANEL) PANEL_AT(position, k + width - PANEL) = row[k];
}
