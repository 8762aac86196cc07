/* A map (fused elementwise operations) as one stage of a shared launch: in `rows.cl`, in `side_by_side.cl`, or as
 * the epilogue of a matrix product. Elements are named by flat, row-major index.
 *
 * `Inputs`, `find_row`, `compute`, `store` and their `_four` forms are generated for the fused operations, and
 * `locate` turns a flat index into a row and a column. */

/* Computes and stores the four elements from `index` on. It requires `in->is_aligned`, and an `index` that is a
 * multiple of 4. */
INLINE void map_four(const Inputs *in, ulong index) {
    Position at = locate(in, index);
    Row row = find_row(in, at.row);
    store_four(in, row, at.column, compute_four(in, row, at.column));
}

/* One work-item computes and stores the `count` elements from `index` on. In the GPU variant `count` is at most 4. */
INLINE void map_run(const Inputs *in, ulong index, ulong count) {
    if (!IS_CPU_VARIANT && count == 4 && in->is_aligned && index % 4 == 0) {
        map_four(in, index);
        return;
    }
    for (Position at = locate(in, index); count > 0; at.row++, at.column = 0) {
        long end = min(at.column + count, in->columns);
        Row row = find_row(in, at.row);
        count -= end - at.column;
        VECTORIZE_ROW_LOOP for (long column = at.column; column < end; column++) store(in, row, column, compute(in, row, column));
    }
}

/* The whole work-group computes and stores the elements from `first` up to `end`. Every kind of stage takes
 * `scratch`, which a map does not use. */
INLINE void stage(ulong first, ulong end, local ulong *scratch, const Inputs *in) {
#if IS_CPU_VARIANT
    map_run(in, first, end - first);
#else
    uint id = get_local_id(0);
    if (in->is_aligned && first % 4 == 0) {
#pragma unroll 1
        for (ulong index = first + 4 * id; index + 4 <= end; index += 4 * GROUP_SIZE) map_four(in, index);
        first = end / 4 * 4;
    }
#if GROUP_SIZE > 256
    /* A wide work-group has its compute unit to itself, so each work-item needs several loads in flight. */
#pragma unroll 1
    for (; first + 4 * GROUP_SIZE <= end; first += 4 * GROUP_SIZE) {
        Position positions[4];
        Results results[4];
        UNROLL for (uint k = 0; k < 4; k++) positions[k] = locate(in, first + k * GROUP_SIZE + id);
        UNROLL for (uint k = 0; k < 4; k++) results[k] = compute(in, find_row(in, positions[k].row), positions[k].column);
        UNROLL for (uint k = 0; k < 4; k++) store(in, find_row(in, positions[k].row), positions[k].column, results[k]);
    }
#endif
    if (first + id >= end) return;
    /* Without vectors, neighbouring work-items take neighbouring elements. Adding `step` avoids a division for each. */
    Position at = locate(in, first + id), step = locate(in, GROUP_SIZE);
#pragma unroll 1
    for (ulong index = first + id; index < end; index += GROUP_SIZE) {
        Row row = find_row(in, at.row);
        store(in, row, at.column, compute(in, row, at.column));
        at.row += step.row, at.column += step.column;
        if (RANK > 1 && at.column >= in->columns) at.row++, at.column -= in->columns;
    }
#endif
}
