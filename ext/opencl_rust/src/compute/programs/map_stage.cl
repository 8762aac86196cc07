/* A map as a stage: of `rows.cl`, or after a matrix product. */

/* One work-item computes the `count` elements from `i` on. In the GPU shape those are four at most. */
INLINE void map_run(ulong i, ulong count INPUTS) {
#if !SERIAL
    if (count == 4 && is_aligned && i % 4 == 0) {
        LOCATE(i);
        ROW(r);
        HOLD(4);
        LOAD4(c);
        LANE(0, x, c), LANE(1, y, c + 1), LANE(2, z, c + 2), LANE(3, w, c + 3);
        STORE4(c);
        return;
    }
#endif
    LOCATE(i);
    while (count > 0) {
        ulong end = min(c + count, columns);
        ROW(r);
        count -= end - c;
#if !SERIAL
#pragma unroll 1
#endif
        for (; c < end; c++) {
            HOLD(1);
            COMPUTE(0, c);
            STORE(0, c);
        }
        r++, c = 0;
    }
}

/* The work-group computes the elements from `first` to `end`. */
INLINE void stage(ulong first, ulong end, local ulong *scratch INPUTS) {
#if SERIAL
    map_run(first, end - first PASS);
#else
    for (ulong i = first + 4 * get_local_id(0); i < end; i += 4 * GROUP) map_run(i, min(end - i, 4ul) PASS);
#endif
}
