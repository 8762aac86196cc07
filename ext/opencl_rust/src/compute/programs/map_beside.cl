/* A map as a stage of `side_by_side.cl`. The work-group computes the `count` elements from `first` on: four for each of
 * its work-items at most. */
INLINE void stage(ulong first, ulong count INPUTS) {
    uint id = get_local_id(0);
    if (is_aligned && count == 4 * GROUP) {
        LOCATE(first + 4 * id);
        ROW(r);
        HOLD(4);
        LOAD4(c);
        LANE(0, x, c), LANE(1, y, c + 1), LANE(2, z, c + 2), LANE(3, w, c + 3);
        STORE4(c);
        return;
    }
    /* Without vectors, neighbouring work-items take neighbouring elements. */
#pragma unroll 1
    for (uint k = id; k < count; k += GROUP) {
        LOCATE(first + k);
        ROW(r);
        HOLD(1);
        COMPUTE(0, c);
        STORE(0, c);
    }
}
