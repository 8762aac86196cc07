/* Applies the row swaps of one LU panel to the `other_columns` columns outside the panel (LAPACK's `laswp`). A
 * work-group takes COLUMNS of those columns. It first composes the swaps into one permutation, so that all moves are
 * independent.
 *
 * With UPDATES, it then eliminates the panel from the columns after it: a triangular solve for their rows of U, and the
 * update of the trailing matrix. */

#define MOVES (2 * PANEL)
#define NOWHERE (-1)

KERNEL NAME(MATRIX(a), global const int *restrict pivots, uint size, uint first, uint width, ulong other_columns) {
    local int partners[PANEL], sources[MOVES], targets[MOVES];
    local NUMBER buffer[COLUMNS][MOVES];
#if UPDATES
    local NUMBER l11[PANEL][PANEL];
#endif
    ulong groups_across = (other_columns + COLUMNS - 1) / COLUMNS, batch = fast_div(GROUP_ID, groups_across);
    ulong start = (GROUP_ID - batch * groups_across) * COLUMNS;
    uint count = MIN_OF(other_columns - start, COLUMNS) * MOVES;
    SEEK_MATRIX(a, batch);
    SHARE(j, width) partners[j] = pivots[batch * size + first + j];
    LOCAL_BARRIER;
    /* The targets of the moves are the panel's own rows, then the rows below that were swapped with them, each once. */
    SHARE(move, MOVES) {
        uint slot = move % PANEL;
        bool is_partner = move >= PANEL, is_needed = slot < width;
        int target = is_partner && is_needed ? partners[slot] : first + slot, source = target;
        if (is_partner && target < first + width) is_needed = false;
        for (uint j = width; j-- > 0;) {
            if (is_partner && j < slot && partners[j] == target) is_needed = false;
            source = source == first + j ? partners[j] : source == partners[j] ? first + j : source;
        }
        targets[move] = is_needed && source != target ? target : NOWHERE;
        sources[move] = source;
    }
    LOCAL_BARRIER;
#define EACH_MOVE(work)                                                   \
    SHARE(index, count) {                                                 \
        uint move = index % MOVES, c = index / MOVES;                     \
        ulong column = start + c < first ? start + c : start + c + width; \
        if (targets[move] != NOWHERE) work;                               \
    }
    EACH_MOVE(buffer[c][move] = AT(a, sources[move], column));
    GLOBAL_BARRIER;
    EACH_MOVE(AT(a, targets[move], column) = buffer[c][move]);
#if UPDATES
    /* The work-group's columns from `begin` to `end` lie after the panel. Their first rows become rows of U. */
    uint end = count / MOVES, begin = clamp((long)first - (long)start, 0L, (long)end);
#define TRAILING(row, c) AT(a, row, start + (c) + width)
    GLOBAL_BARRIER;
    SHARE(index, PANEL * PANEL) {
        uint j = index / PANEL, i = index % PANEL;
        l11[j][i] = i < width && j < i ? AT(a, first + i, first + j) : ZERO;
    }
    SHARE(index, COLUMNS * PANEL) {
        uint c = index / PANEL, i = index % PANEL;
        buffer[c][i] = c >= begin && c < end && i < width ? TRAILING(first + i, c) : ZERO;
    }
    GLOBAL_BARRIER;
    SHARE(c, end) if (c >= begin) {
        NUMBER upper[PANEL];
        UNROLL for (uint i = 0; i < PANEL; i++) {
            upper[i] = buffer[c][i];
            UNROLL for (uint j = 0; j < PANEL; j++)
                if (j < i) upper[i] = multiply_add(-l11[j][i], upper[j], upper[i]);
            if (i < width) TRAILING(first + i, c) = buffer[c][i] = upper[i];
        }
    }
    LOCAL_BARRIER;
    /* Only the last panel is narrower than PANEL, and no row lies below that one. */
    for (uint row = first + width + get_local_id(0); row < size && begin < end; row += GROUP_SIZE) {
        NUMBER lower[PANEL], values[COLUMNS];
        UNROLL for (uint j = 0; j < PANEL; j++) lower[j] = AT(a, row, first + j);
        UNROLL for (uint c = 0; c < COLUMNS; c++) values[c] = TRAILING(row, clamp(c, begin, end - 1));
        UNROLL for (uint c = 0; c < COLUMNS; c++) {
            NUMBER sum = ZERO;
            UNROLL for (uint j = 0; j < PANEL; j++) sum = multiply_add(lower[j], buffer[c][j], sum);
            if (c >= begin && c < end) TRAILING(row, c) = values[c] - sum;
        }
    }
#endif
}
