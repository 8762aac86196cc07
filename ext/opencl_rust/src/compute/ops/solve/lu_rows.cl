/* What `lu.cl` does, for a panel of at most GROUP rows. Each work-item keeps one in its registers.
 *
 * No row moves until the end: a swap only changes the `place` of two. After each step a row is turned by one element,
 * so that the next column comes first and no register needs an index. */

KERNEL NAME(MATRIX(a), global int *pivots, uint size, uint first, uint width) {
    local NUMBER pivot_row[PANEL];
    local PART sizes[GROUP], finalists[FINALISTS];
    local uint candidates[FINALISTS], vacated;
    FIND_MATRIX(a, GROUP_ID);
    a = &AT(a, first, first);
    pivots += GROUP_ID * size + first;
    uint id = get_local_id(0), rows = size - first, place = id;
    NUMBER own[PANEL];
    UNROLL for (uint k = 0; k < PANEL; k++) own[k] = OWN(min(id, rows - 1), min(k, width - 1));
    for (uint j = 0; j < width; j++) {
        sizes[id] = place >= j && id < rows ? as_candidate(own[0]) : -1;
        SYNC;
        if (id < FINALISTS) {
            candidates[id] = largest(sizes, id, GROUP, FINALISTS);
            finalists[id] = sizes[candidates[id]];
        }
        SYNC;
        bool is_pivot = id == candidates[largest(finalists, 0, FINALISTS, 1)];
        if (is_pivot) {
            UNROLL for (uint k = 0; k < PANEL; k++) pivot_row[k] = own[k];
            pivots[j] = first + place;
            vacated = place;
        }
        SYNC;
        place = is_pivot ? j : place == j ? vacated : place;
        NUMBER lower = place > j ? below_pivot(own[0], pivot_row[0]) : own[0];
        UNROLL for (uint k = 1; k < PANEL; k++)
            own[k - 1] = place > j && j + k < width ? multiply_add(-lower, pivot_row[k], own[k]) : own[k];
        own[PANEL - 1] = lower;
    }
    SYNC_GLOBAL;
    UNROLL for (uint k = 0; k < PANEL; k++)
        if (id < rows && k + width >= PANEL) OWN(place, k + width - PANEL) = own[k];
}
