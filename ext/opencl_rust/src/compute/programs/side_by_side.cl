/* Maps that need nothing of each other, in one launch. The first work-groups take the first map, and so on.
 *
 * STAGES lists the maps as STAGE(number), and COUNTS declares how many elements each has. */

#define TILE (4ul * GROUP)
#define STAGE(number)                                                                 \
    if (first < count##number) {                                                      \
        stage_##number(first, min(count##number - first, TILE) PASS_##number);        \
        return;                                                                       \
    }                                                                                 \
    first -= (count##number + TILE - 1) / TILE * TILE;

KERNEL NAME(COUNTS STAGE_INPUTS) {
    ulong first = get_group_id(0) * TILE;
    STAGES
}
