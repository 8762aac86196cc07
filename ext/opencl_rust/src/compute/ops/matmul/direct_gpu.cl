/* The GPU shape of `direct.cl`, whose UNIT_ROWS is 4. */

/* Adds the products of four rows and four indices of K. With a RUN of 4, the runs are aligned and whole. */
INLINE void add_block(NUMBER *sums, global const STORED *a, long across, long along, int height,
                      global const STORED *b, long b_step) {
    NUMBER block[4][4];
    UNROLL for (int line = 0; line < 4; line++) {
        UNROLL for (int index = 0; index < 4; index += RUN) {
            int i = LEFT_IS_K_CONTIGUOUS ? line : index, k = LEFT_IS_K_CONTIGUOUS ? index : line;
            read_run(&block[line][index], a + min(i, height - 1) * across + k * along, RUN);
        }
    }
    UNROLL for (int k = 0; k < 4; k++) {
        NUMBER factor = READ(b, k * b_step);
        UNROLL for (int i = 0; i < 4; i++) ADD(sums[i], LEFT_IS_K_CONTIGUOUS ? block[i][k] : block[k][i], factor);
    }
}

/* Each lane is a work-item, and `lanes` is a power of two. Neighbouring work-items read neighbouring blocks. */
KERNEL NAME(PRODUCT, ulong units, uint lanes) {
    local NUMBER partials[4][GROUP];
    uint id = get_local_id(0), slots = GROUP / lanes;
    uint lane = LEFT_IS_K_CONTIGUOUS ? id % lanes : id / slots, slot = LEFT_IS_K_CONTIGUOUS ? id / lanes : id % slots;
    ulong wanted = GROUP_ID * slots + slot, unit = min(wanted, units - 1);
    FIND_UNIT(unit);
    NUMBER sums[4] = {ZERO, ZERO, ZERO, ZERO};
    long k = 4 * lane;
#pragma unroll 2
    for (; k + 4 <= length; k += 4 * lanes)
        add_block(sums, a + k * left_along, left_across, left_along, height, b + k * right_along, right_along);
    for (; k < length; k++)
        UNROLL for (int i = 0; i < 4; i++)
            ADD(sums[i], READ(a, min(i, height - 1) * left_across + k * left_along), READ(b, k * right_along));

    for (uint apart = lanes / 2; apart; apart /= 2) {
        if (lane >= apart && lane < 2 * apart)
            UNROLL for (int i = 0; i < 4; i++) partials[i][id] = sums[i];
        SYNC;
        if (lane < apart)
            UNROLL for (int i = 0; i < 4; i++) sums[i] += partials[i][id + apart * (LEFT_IS_K_CONTIGUOUS ? 1 : slots)];
    }
    if (lane == 0 && wanted < units) {
        UNROLL for (int i = 0; i < 4; i++)
            if (i < height) DELIVER(c, i * out_down, sums[i]);
#pragma unroll 1
        for (int i = 0; i < height; i++) EPILOGUE(c + i * out_down, 1);
    }
}
