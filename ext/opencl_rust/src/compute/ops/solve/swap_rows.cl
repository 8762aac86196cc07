/* Makes the swaps that `lu.cl` has made in a panel in each of the `others` columns beside it. A work-group takes
 * COLUMNS of them. It first works out where each element ends up, so that no move has to wait for another. */

#define MOVES (2 * PANEL)
#define NOWHERE (-1)

KERNEL NAME(MATRIX(a), global const int *restrict pivots, uint size, uint first, uint width, ulong others) {
    local int partners[PANEL], sources[MOVES], targets[MOVES];
    local NUMBER held[COLUMNS][MOVES];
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
}
