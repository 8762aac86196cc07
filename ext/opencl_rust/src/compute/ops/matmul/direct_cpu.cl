
/* The CPU shape of `direct.cl`. It walks along rows or down columns, whichever are contiguous. */

#define MAX_LANES 16

/* Deals the first `dealt` products of a row out to the MAX_LANES `sums`. */
INLINE void add_runs(NUMBER *sums, global const STORED *row, long step, Lines right, long dealt) {
#if !IS_COMPLEX
#if IS_HALF
#define READ_LANES(from) vload_half16(0, from)
#else
#define READ_LANES(from) PASTE(convert_, PASTE(NUMBER, 16))(vload16(0, from))
#endif
    if (step == 1 && right.along == 1) {
        PASTE(NUMBER, 16) wide = 0;
        for (long k = 0; k < dealt; k += MAX_LANES) wide = multiply_add(READ_LANES(row + k), READ_LANES(right.first + k), wide);
        vstore16(wide, 0, sums);
        return;
    }
#endif
    for (int lane = 0; lane < MAX_LANES; lane++) sums[lane] = ZERO;
    for (long k = 0; k < dealt; k += MAX_LANES)
        for (int lane = 0; lane < MAX_LANES; lane++)
            ADD(sums[lane], READ(row, (k + lane) * step), READ(right.first, (k + lane) * right.along));
}

/* The first `dealt` products go to the lanes, and the others are added last. */
INLINE NUMBER sum_of_row(const Tile *unit, int i, long dealt) {
    global const STORED *row = unit->left.first + i * unit->left.across;
    NUMBER sums[MAX_LANES], total = ZERO;
    if (dealt) {
        add_runs(sums, row, unit->left.along, unit->right, dealt);
        for (int lane = 0; lane < MAX_LANES; lane++) total += sums[lane];
    }
    for (long k = dealt; k < unit->depth; k++)
        ADD(total, READ(row, k * unit->left.along), READ(unit->right.first, k * unit->right.along));
    return total;
}

/* Adds so many columns of the left side, from `k` on and `apart`, each times its factor. They come from memory at once. */
INLINE void add_columns(NUMBER *restrict sums, const Tile *unit, long k, int count, long apart) {
    global const STORED *restrict column = unit->left.first + k * unit->left.along;
    NUMBER factors[4];
    for (int j = 0; j < count; j++) factors[j] = READ(unit->right.first, (k + j * apart) * unit->right.along);
    long height = unit->left.count, gap = apart * unit->left.along;
    for (long i = 0; i < height; i++) {
        NUMBER sum = sums[i];
        UNROLL for (int j = 0; j < 4; j++)
            if (j < count) ADD(sum, READ(column, j * gap + i), factors[j]);
        sums[i] = sum;
    }
}

/* The same sums as `sum_of_row` gives, for all rows at once. */
INLINE void sum_by_columns(NUMBER *restrict totals, const Tile *unit, long dealt) {
    NUMBER sums[UNIT_ROWS];
    int height = unit->left.count;
    for (int i = 0; i < height; i++) totals[i] = ZERO;
    for (int lane = 0; lane < LEAST(dealt, MAX_LANES); lane++) {
        for (int i = 0; i < height; i++) sums[i] = ZERO;
        long k = lane;
        for (; k + 3 * MAX_LANES < dealt; k += 4 * MAX_LANES) add_columns(sums, unit, k, 4, MAX_LANES);
        for (; k < dealt; k += MAX_LANES) add_columns(sums, unit, k, 1, 0);
        for (int i = 0; i < height; i++) totals[i] += sums[i];
    }
    for (long k = dealt; k < unit->depth; k++) add_columns(totals, unit, k, 1, 0);
}

/* `lanes` is 1 or MAX_LANES. */
KERNEL NAME(PARAMETERS(Product, product), ulong units, uint lanes) {
    RECEIVE(Product, product);
    NUMBER totals[UNIT_ROWS];
    EACH(number, units) {
        Tile unit = find_tile(&product, number, UNIT_ROWS, 1);
        long dealt = lanes > 1 ? unit.depth / MAX_LANES * MAX_LANES : 0;
        if (unit.left.across == 1 && unit.left.count >= MAX_LANES) sum_by_columns(totals, &unit, dealt);
        else for (int i = 0; i < unit.left.count; i++) totals[i] = sum_of_row(&unit, i, dealt);
        store_unit(&product.target, &unit, totals);
    }
}
