/* Runs independent maps (elementwise kernels) in one launch. The first work-groups take the first map, the next take
 * the second, and so on. Each work-group takes one TILE of elements.
 *
 * The host defines STAGES as STAGE(0) STAGE(1) and so on, and COUNTS as the parameters `count0`, `count1` and so on:
 * how many elements each map has. `stage_N`, `Inputs_N` and STAGE_INPUTS_N are generated for each map. */

#define TILE (4ul * GROUP_SIZE)
/* Runs this map and returns if the work-group's tile lies in it, and otherwise skips the map's tiles. */
#define STAGE(number)                                                    \
    if (first < count##number) {                                         \
        const Inputs_##number in = STAGE_INPUTS_##number;                \
        stage_##number(first, min(first + TILE, count##number), 0, &in); \
        return;                                                          \
    }                                                                    \
    first -= (count##number + TILE - 1) / TILE * TILE;

KERNEL NAME(COUNTS STAGE_PARAMETERS) {
    ulong first = get_group_id(0) * TILE;
    STAGES
}
