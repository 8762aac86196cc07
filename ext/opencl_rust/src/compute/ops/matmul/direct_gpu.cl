
/* The GPU variant of `direct.cl`. TILE_ROWS is 4. */

/* Adds the products of four rows and the four indices of K from `k` on. LEFT_RUN and RIGHT_RUN are the elements per
 * load. They are 4 only for an operand whose runs of four are aligned and whole. */
INLINE void add_block(NUMBER *sums, const Tile *tile, long k) {
    Lines left = tile->left, right = tile->right;
    NUMBER block[4][4], factors[4];
    UNROLL for (int line = 0; line < 4; line++) {
        UNROLL for (int index = 0; index < 4; index += LEFT_RUN) {
            int row = min(LEFT_IS_K_CONTIGUOUS ? line : index, left.count - 1);
            int step = LEFT_IS_K_CONTIGUOUS ? index : line;
            read_run(&block[line][index], left.first + row * left.across + (k + step) * left.along, LEFT_RUN);
        }
    }
    UNROLL for (int step = 0; step < 4; step += RIGHT_RUN)
        read_run(&factors[step], right.first + (k + step) * right.along, RIGHT_RUN);
    UNROLL for (int step = 0; step < 4; step++)
        UNROLL for (int i = 0; i < 4; i++)
            ACCUMULATE(sums[i], LEFT_IS_K_CONTIGUOUS ? block[i][step] : block[step][i], factors[step]);
}

/* Computes the sums of one slice. The slices take the blocks of four indices of K in turn. */
INLINE void sum_slice(NUMBER *sums, const Tile *tile, uint slice, uint slices) {
    Lines left = tile->left, right = tile->right;
    long k = 4 * slice;
    /* With no branch between them, the loads of BLOCKS blocks are in flight at once. */
#pragma unroll 1
    for (; BLOCKS > 1 && k + (BLOCKS - 1) * 4 * slices + 4 <= tile->depth; k += BLOCKS * 4 * slices)
        UNROLL for (int block = 0; block < BLOCKS; block++) add_block(sums, tile, k + block * 4 * slices);
#pragma unroll 1
    for (; k + 4 <= tile->depth; k += 4 * slices) add_block(sums, tile, k);
#pragma unroll 1
    for (; k < tile->depth; k++)
        UNROLL for (int i = 0; i < 4; i++)
            ACCUMULATE(sums[i], READ(left.first, min(i, left.count - 1) * left.across + k * left.along),
                       READ(right.first, k * right.along));
}

/* Each slice is a work-item, and `slices` is a power of two. A work-group takes `slots` tiles, and its work-items are
 * arranged so that neighbours read neighbouring memory. A tree reduction then adds up the slices of each tile. */
KERNEL NAME(PARAMETERS(Product, product), ulong tiles, uint slices) {
    local NUMBER partials[4][GROUP_SIZE];
    UNPACK_PARAMETERS(Product, product);
    uint id = get_local_id(0), slots = GROUP_SIZE / slices;
    uint slice = LEFT_IS_K_CONTIGUOUS ? id % slices : id / slots;
    uint slot = LEFT_IS_K_CONTIGUOUS ? id / slices : id % slots;
    ulong number = GROUP_ID * slots + slot;
    Tile tile = find_tile(&product, min(number, tiles - 1), TILE_ROWS, 1);
    /* Strides that are known at compile time save registers. */
    if (LEFT_RUN == 4 && LEFT_IS_K_CONTIGUOUS) tile.left.along = 1;
    if (RIGHT_RUN == 4) tile.right.along = 1;
    NUMBER sums[4] = {ZERO, ZERO, ZERO, ZERO};
    sum_slice(sums, &tile, slice, slices);
    for (uint distance = slices / 2; distance; distance /= 2) {
        if (slice >= distance && slice < 2 * distance)
            UNROLL for (int i = 0; i < 4; i++) partials[i][id] = sums[i];
        LOCAL_BARRIER;
        if (slice < distance)
            UNROLL for (int i = 0; i < 4; i++)
                sums[i] += partials[i][id + distance * (LEFT_IS_K_CONTIGUOUS ? 1 : slots)];
    }
    if (slice == 0 && number < tiles) store_tile(&product.target, &tile, sums);
}
