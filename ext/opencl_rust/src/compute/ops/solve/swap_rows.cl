/* Makes the swaps that `lu.cl` has made in a panel in each of the `others` columns beside it. A work-group takes
 * COLUMNS of them. It first works out where each element ends up, so that no move has to wait for another.
 *
 * With UPDATES, it then takes the panel out of the columns after it. */

#define MOVES (2 * PANEL)
#define NOWHERE (-1)

KERNEL NAME(MATRIX(a), global const int *restrict pivots, uint size, uint first, uint width, ulong others) {
    local int partners[PANEL], sources[MOVES], targets[MOVES];
    local NUMBER held[COLUMNS][MOVES];
#if UPDATES
    local NUMBER corner[PANEL][PANEL];
#endif
    ulong groups_across = (others + COLUMNS - 1) / COLUMNS, batch = quotient(GROUP_ID, groups_across);
    ulong start = (GROUP_ID - batch * groups_across) * COLUMNS;
    uint count = LEAST(others - start, COLUMNS) * MOVES;
    FIND_MATRIX(a, batch);
    SHARE(j, width) partners[j] = pivots[batch * size + first + j];
    SYNC;
    /* The targets are the panel's own rows, and then the rows below them that they were swapped with, each once. */
    SHARE(move, MOVES) {
        uint own = move % PANEL;
        bool is_partner = move >= PANEL, is_wanted = own < width;
        int target = is_partner && is_wanted ? partners[own] : first + own, source = target;
        if (is_partner && target < first + width) is_wanted = false;
        for (uint j = width; j-- > 0;) {
            if (is_partner && j < own && partners[j] == target) is_wanted = false;
            source = source == first + j ? partners[j] : source == partners[j] ? first + j : source;
        }
        targets[move] = is_wanted && source != target ? target : NOWHERE;
        sources[move] = source;
    }
    SYNC;
#define EACH_MOVE(work)                                                                        \
    SHARE(index, count) {                                                                      \
        uint move = index % MOVES, own = index / MOVES;                                        \
        ulong column = start + own < first ? start + own : start + own + width;                \
        if (targets[move] != NOWHERE) work;                                                    \
    }
    EACH_MOVE(held[own][move] = AT(a, sources[move], column));
    SYNC_GLOBAL;
    EACH_MOVE(AT(a, targets[move], column) = held[own][move]);
#if UPDATES
    /* These of its columns come after the panel. Their first rows become those of U. */
    uint end = count / MOVES, begin = clamp((long)first - (long)start, 0L, (long)end);
#define LATER(row, own) AT(a, row, start + (own) + width)
    SYNC_GLOBAL;
    SHARE(index, PANEL * PANEL) {
        uint j = index / PANEL, i = index % PANEL;
        corner[j][i] = i < width && j < i ? AT(a, first + i, first + j) : ZERO;
    }
    SHARE(index, COLUMNS * PANEL) {
        uint own = index / PANEL, i = index % PANEL;
        held[own][i] = own >= begin && own < end && i < width ? LATER(first + i, own) : ZERO;
    }
    SYNC_GLOBAL;
    SHARE(own, end) if (own >= begin) {
        NUMBER upper[PANEL];
        UNROLL for (uint i = 0; i < PANEL; i++) {
            upper[i] = held[own][i];
            UNROLL for (uint j = 0; j < PANEL; j++)
                if (j < i) upper[i] = multiply_add(-corner[j][i], upper[j], upper[i]);
            if (i < width) LATER(first + i, own) = held[own][i] = upper[i];
        }
    }
    SYNC;
    /* Only the last panel is narrow, and no row lies below it. */
    for (uint row = first + width + get_local_id(0); row < size && begin < end; row += GROUP) {
        NUMBER lower[PANEL], values[COLUMNS];
        UNROLL for (uint j = 0; j < PANEL; j++) lower[j] = AT(a, row, first + j);
        UNROLL for (uint own = 0; own < COLUMNS; own++) values[own] = LATER(row, clamp(own, begin, end - 1));
        UNROLL for (uint own = 0; own < COLUMNS; own++) {
            NUMBER sum = ZERO;
            UNROLL for (uint j = 0; j < PANEL; j++) sum = multiply_add(lower[j], held[own][j], sum);
            if (own >= begin && own < end) LATER(row, own) = values[own] - sum;
        }
    }
#endif
}
