/* Maps that need nothing of each other, in one launch. The first work-groups take the first map, and so on.
 *
 * STAGES lists the maps as STAGE(number), and COUNTS declares how many elements each has. */

#define TILE (4ul * GROUP)
#define STAGE(number)                                                                           \
    if (first < count##number) {                                                                \
        const Inputs_##number in = STAGE_INPUTS_##number;                                       \
        stage_##number(first, min(first + TILE, count##number), 0, &in);                        \
        return;                                                                                 \
    }                                                                                           \
    first -= (count##number + TILE - 1) / TILE * TILE;

KERNEL NAME(COUNTS STAGE_PARAMETERS) {
    ulong first = get_group_id(0) * TILE;
    STAGES
}
