
/* The CPU variant of `direct.cl`. It walks the left operand along its rows or down its columns, whichever are
 * contiguous. */

#define MAX_SLICES 16

/* Deals the first `sliced_k` products of a row out to the MAX_SLICES `sums`: product k goes to
 * `sums[k % MAX_SLICES]`. */
INLINE void sum_slices(NUMBER *sums, global const STORED *row, long step, Lines right, long sliced_k) {
#if !IS_COMPLEX
#if IS_HALF
#define READ_VECTOR(from) vload_half16(0, from)
#else
#define READ_VECTOR(from) PASTE(convert_, PASTE(NUMBER, 16))(vload16(0, from))
#endif
    if (step == 1 && right.along == 1) {
        PASTE(NUMBER, 16) vector_sums = 0;
        for (long k = 0; k < sliced_k; k += MAX_SLICES)
            vector_sums = multiply_add(READ_VECTOR(row + k), READ_VECTOR(right.first + k), vector_sums);
        vstore16(vector_sums, 0, sums);
        return;
    }
#endif
    for (int slice = 0; slice < MAX_SLICES; slice++) sums[slice] = ZERO;
    for (long k = 0; k < sliced_k; k += MAX_SLICES)
        for (int slice = 0; slice < MAX_SLICES; slice++)
            ACCUMULATE(sums[slice], READ(row, (k + slice) * step), READ(right.first, (k + slice) * right.along));
}

/* Returns the dot product for row `i`. The first `sliced_k` products are summed in slices, and the rest are added
 * last. */
INLINE NUMBER sum_of_row(const Tile *tile, int i, long sliced_k) {
    global const STORED *row = tile->left.first + i * tile->left.across;
    NUMBER sums[MAX_SLICES], total = ZERO;
    if (sliced_k) {
        sum_slices(sums, row, tile->left.along, tile->right, sliced_k);
        for (int slice = 0; slice < MAX_SLICES; slice++) total += sums[slice];
    }
    for (long k = sliced_k; k < tile->depth; k++)
        ACCUMULATE(total, READ(row, k * tile->left.along), READ(tile->right.first, k * tile->right.along));
    return total;
}

/* Adds `count` columns of the left operand to `sums`, each times its element of the right operand (`axpy`). The columns
 * start at `k` and are `k_step` apart. Taking up to four at a time lets them stream from memory together. */
INLINE void add_columns(NUMBER *restrict sums, const Tile *tile, long k, int count, long k_step) {
    global const STORED *restrict column = tile->left.first + k * tile->left.along;
    NUMBER factors[4];
    for (int j = 0; j < count; j++) factors[j] = READ(tile->right.first, (k + j * k_step) * tile->right.along);
    long height = tile->left.count, gap = k_step * tile->left.along;
    for (long i = 0; i < height; i++) {
        NUMBER sum = sums[i];
        UNROLL for (int j = 0; j < 4; j++)
            if (j < count) ACCUMULATE(sum, READ(column, j * gap + i), factors[j]);
        sums[i] = sum;
    }
}

/* Computes the same sums as `sum_of_row`, in the same order, for all rows of a tile with contiguous columns. */
INLINE void sum_by_columns(NUMBER *restrict totals, const Tile *tile, long sliced_k) {
    NUMBER sums[TILE_ROWS];
    int height = tile->left.count;
    for (int i = 0; i < height; i++) totals[i] = ZERO;
    for (int slice = 0; slice < MIN_OF(sliced_k, MAX_SLICES); slice++) {
        for (int i = 0; i < height; i++) sums[i] = ZERO;
        long k = slice;
        for (; k + 3 * MAX_SLICES < sliced_k; k += 4 * MAX_SLICES) add_columns(sums, tile, k, 4, MAX_SLICES);
        for (; k < sliced_k; k += MAX_SLICES) add_columns(sums, tile, k, 1, 0);
        for (int i = 0; i < height; i++) totals[i] += sums[i];
    }
    for (long k = sliced_k; k < tile->depth; k++) add_columns(totals, tile, k, 1, 0);
}

/* `slices` is 1 or MAX_SLICES. */
KERNEL NAME(PARAMETERS(Product, product), ulong tiles, uint slices) {
    UNPACK_PARAMETERS(Product, product);
    NUMBER totals[TILE_ROWS];
    FOR_EACH_INDEX(number, tiles) {
        Tile tile = find_tile(&product, number, TILE_ROWS, 1);
        long sliced_k = slices > 1 ? tile.depth / MAX_SLICES * MAX_SLICES : 0;
        if (tile.left.across == 1 && tile.left.count >= MAX_SLICES) sum_by_columns(totals, &tile, sliced_k);
        else for (int i = 0; i < tile.left.count; i++) totals[i] = sum_of_row(&tile, i, sliced_k);
        store_tile(&product.target, &tile, totals);
    }
}
