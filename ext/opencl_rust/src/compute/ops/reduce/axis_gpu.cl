
/* The GPU variant of the reduction of contiguous lanes. A lane is the elements that make one result. */

/* One level of a tree reduction through local memory. Each of the first `step` members of a sub-group combines its
 * partial with that of the member `step` further on. A sub-group here is the work-items of a work-group that share
 * one result, and a member's neighbour is `stride` work-items away. */
INLINE Partial combine_halves(Partial partial, uint member, uint step, uint stride, local Partial *partials) {
    uint id = get_local_id(0);
    if (member >= step && member < 2 * step) partials[id] = partial;
    LOCAL_BARRIER;
    return member < step ? combine(partial, partials[(id + step * stride) % GROUP_SIZE]) : partial;
}

/* Tree reduction of the partials of a sub-group, whose members are `stride` work-items apart. Member 0 gets the
 * total. */
INLINE Partial combine_subgroup(Partial partial, uint member, uint subgroup_size, uint stride,
                                local Partial *partials) {
    uint step = subgroup_size / 2;
#if HAS_WARPS
    /* The levels that stay inside a warp use shuffles, which add in the same order and need no barrier. */
    for (; step * stride >= 32; step /= 2) partial = combine_halves(partial, member, step, stride, partials);
#pragma unroll 1
    for (; step; step /= 2) partial = combine(partial, from_work_item(partial, get_local_id(0) + step * stride));
#else
    /* PoCL duplicates all later code for each barrier that may be skipped, so this loop always runs at least once. */
    do partial = combine_halves(partial, member, step, stride, partials);
    while (step /= 2);
#endif
    return partial;
}

/* The position of one contiguous lane among the input values. With IS_WITHIN_ROWS the lane lies inside one row of
 * the fused inputs, so finding an element takes no division. */
typedef struct {
    ulong start;
    Row row;
    ulong column;
} Lane;

INLINE Lane find_lane(const Inputs *in, ulong start) {
    Position at = locate(in, start);
    return (Lane){start, find_row(in, at.row), at.column};
}

INLINE R load_one(const Inputs *in, const Lane *lane, ulong step) {
    return IS_WITHIN_ROWS ? compute(in, lane->row, lane->column + step).result0 : element(in, lane->start + step);
}

INLINE R4 load_aligned(const Inputs *in, const Lane *lane, ulong step) {
    return IS_WITHIN_ROWS ? four_in_row(in, lane->row, lane->column + step) : aligned_four(in, lane->start + step);
}

/* Loads up to four elements from `step` on, with the reducer's padding past the lane's end. No load is behind a
 * branch. */
INLINE R4 load_padded(const Inputs *in, const Lane *lane, ulong step, ulong length) {
    uint last = min(length - step, 4ul) - 1;
    R4 four = MAKE_R4((R)0, (R)0, (R)0, (R)0);
#if IS_COMPACT
    /* A program of several stages builds much faster with a single copy of the fused inputs' code here. */
#pragma unroll 1
#else
#pragma unroll
#endif
    for (uint k = 0; k < 4; k++) four = MAKE_R4(four.y, four.z, four.w, load_one(in, lane, step + min(k, last)));
    R pad = padding(four.x);
    return MAKE_R4(four.x, last >= 1 ? four.y : pad, last >= 2 ? four.z : pad, last >= 3 ? four.w : pad);
}

/* Returns the partial of one of the `workers` that share the lane of `result`. They take the lane's vectors of four
 * in turn, so that their loads coalesce. */
INLINE Partial reduce_share(const Inputs *in, ulong length, ulong result, ulong worker, ulong workers) {
    Lane lane = find_lane(in, result * length);
    Partial partial = init();
    ulong step = 4 * worker, worker_stride = 4 * workers;
    if (in->is_aligned && lane.start % 4 == 0) {
#if defined(OPENCL_RUST_PTX) && LOADS > 1
        /* With no branch between the loads, LOADS vectors are in flight at once. Rusticl miscompiles this loop. */
#pragma unroll 1
        for (; step + (LOADS - 1) * worker_stride + 4 <= length; step += LOADS * worker_stride) {
            R4 fours[LOADS];
            UNROLL for (uint k = 0; k < LOADS; k++) fours[k] = load_aligned(in, &lane, step + k * worker_stride);
            UNROLL for (uint k = 0; k < LOADS; k++)
                partial = combine(partial, lift_four(fours[k], step + k * worker_stride, 1));
        }
#endif
#pragma unroll 1
        for (; step + 4 <= length; step += worker_stride)
            partial = combine(partial, lift_four(load_aligned(in, &lane, step), step, 1));
    }
#pragma unroll 1
    for (; step < length; step += worker_stride)
        partial = combine(partial, lift_four(load_padded(in, &lane, step, length), step, 1));
    return partial;
}

/* Reduces lanes of at most four elements. A work-item takes four lanes at a time, so that enough loads are in
 * flight. */
INLINE void reduce_tiny_rows(const Inputs *in, Target target, ulong first, ulong end) {
#pragma unroll 1
    for (first += get_local_id(0); first < end; first += 4 * GROUP_SIZE) {
        R4 fours[4];
        UNROLL for (uint k = 0; k < 4; k++) {
            Lane lane = find_lane(in, min(first + k * GROUP_SIZE, end - 1) * TINY_LENGTH);
            fours[k] = load_padded(in, &lane, 0, TINY_LENGTH);
        }
        UNROLL for (uint k = 0; k < 4; k++)
            if (first + k * GROUP_SIZE < end)
                write_result(target, first + k * GROUP_SIZE, combine(init(), lift_four(fours[k], 0, 1)));
    }
}

/* The work-group reduces this `part` of the lanes of the results from `first` to `end`. Each result gets a sub-group
 * of `subgroup_size` neighbouring work-items. */
INLINE void reduce_rows(const Inputs *in, Target target, ulong first, ulong end, uint subgroup_size, ulong part,
                        ulong parts, local Partial *partials) {
#if TINY_LENGTH
    reduce_tiny_rows(in, target, first, end);
#else
    uint bits = 31 - clz(subgroup_size), member = get_local_id(0) & (subgroup_size - 1);
    do {
        ulong result = first + (get_local_id(0) >> bits);
        Partial partial = init();
        if (result < end)
            partial = reduce_share(in, target.length, result, part * subgroup_size + member, parts * subgroup_size);
        partial = combine_subgroup(partial, member, subgroup_size, 1, partials);
        if (member == 0 && result < end) write_result(target, result * parts + part, partial);
        if (!HAS_WARPS || subgroup_size > 32) LOCAL_BARRIER;
    } while ((first += GROUP_SIZE >> bits) < end);
#endif
}
