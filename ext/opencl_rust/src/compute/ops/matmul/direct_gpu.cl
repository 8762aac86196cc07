
/* The GPU shape of `direct.cl`, whose UNIT_ROWS is 4. */

/* Adds the products of four rows and the four indices of K from `k` on. A side whose RUN is 4 has runs that are aligned
 * and whole. */
INLINE void add_block(NUMBER *sums, const Tile *unit, long k) {
    Lines left = unit->left, right = unit->right;
    NUMBER block[4][4], factors[4];
    UNROLL for (int line = 0; line < 4; line++) {
        UNROLL for (int index = 0; index < 4; index += LEFT_RUN) {
            int row = min(LEFT_IS_K_CONTIGUOUS ? line : index, left.count - 1), step = LEFT_IS_K_CONTIGUOUS ? index : line;
            read_run(&block[line][index], left.first + row * left.across + (k + step) * left.along, LEFT_RUN);
        }
    }
    UNROLL for (int step = 0; step < 4; step += RIGHT_RUN)
        read_run(&factors[step], right.first + (k + step) * right.along, RIGHT_RUN);
    UNROLL for (int step = 0; step < 4; step++)
        UNROLL for (int i = 0; i < 4; i++) ADD(sums[i], LEFT_IS_K_CONTIGUOUS ? block[i][step] : block[step][i], factors[step]);
}

/* One lane's sums. The lanes take turns at the blocks of K. */
INLINE void add_share(NUMBER *sums, const Tile *unit, uint lane, uint lanes) {
    Lines left = unit->left, right = unit->right;
    long k = 4 * lane;
    /* With no branch between them, the loads of BLOCKS blocks are on their way at once. */
#pragma unroll 1
    for (; BLOCKS > 1 && k + (BLOCKS - 1) * 4 * lanes + 4 <= unit->depth; k += BLOCKS * 4 * lanes)
        UNROLL for (int block = 0; block < BLOCKS; block++) add_block(sums, unit, k + block * 4 * lanes);
#pragma unroll 1
    for (; k + 4 <= unit->depth; k += 4 * lanes) add_block(sums, unit, k);
#pragma unroll 1
    for (; k < unit->depth; k++)
        UNROLL for (int i = 0; i < 4; i++)
            ADD(sums[i], READ(left.first, min(i, left.count - 1) * left.across + k * left.along), READ(right.first, k * right.along));
}

/* Each lane is a work-item, and `lanes` is a power of two. Neighbouring work-items read neighbouring blocks. */
KERNEL NAME(PARAMETERS(Product, product), ulong units, uint lanes) {
    local NUMBER partials[4][GROUP];
    RECEIVE(Product, product);
    uint id = get_local_id(0), slots = GROUP / lanes;
    uint lane = LEFT_IS_K_CONTIGUOUS ? id % lanes : id / slots, slot = LEFT_IS_K_CONTIGUOUS ? id / lanes : id % slots;
    ulong number = GROUP_ID * slots + slot;
    Tile unit = find_tile(&product, min(number, units - 1), UNIT_ROWS, 1);
    /* Strides that the compiler knows save registers. */
    if (LEFT_RUN == 4 && LEFT_IS_K_CONTIGUOUS) unit.left.along = 1;
    if (RIGHT_RUN == 4) unit.right.along = 1;
    NUMBER sums[4] = {ZERO, ZERO, ZERO, ZERO};
    add_share(sums, &unit, lane, lanes);
    for (uint apart = lanes / 2; apart; apart /= 2) {
        if (lane >= apart && lane < 2 * apart)
            UNROLL for (int i = 0; i < 4; i++) partials[i][id] = sums[i];
        SYNC;
        if (lane < apart)
            UNROLL for (int i = 0; i < 4; i++) sums[i] += partials[i][id + apart * (LEFT_IS_K_CONTIGUOUS ? 1 : slots)];
    }
    if (lane == 0 && number < units) store_unit(&product.target, &unit, sums);
}
