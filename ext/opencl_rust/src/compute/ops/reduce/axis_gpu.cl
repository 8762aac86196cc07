
/* Each of the first `step` lanes takes in the partial of the lane that is so many further on. */
INLINE Partial combine_halves(Partial own, uint lane, uint step, uint apart, local Partial *partials) {
    uint id = get_local_id(0);
    if (lane >= step && lane < 2 * step) partials[id] = own;
    SYNC;
    return lane < step ? combine(own, partials[(id + step * apart) % GROUP]) : own;
}

/* Combines the partials of the `lanes` work-items that share a result, and lie `apart`. Lane 0 gets the whole. */
INLINE Partial combine_lanes(Partial own, uint lane, uint lanes, uint apart, local Partial *partials) {
    uint step = lanes / 2;
#if HAS_WARPS
    /* Inside a warp, the same additions need no barrier. */
    for (; step * apart >= 32; step /= 2) own = combine_halves(own, lane, step, apart, partials);
#pragma unroll 1
    for (; step; step /= 2) own = combine(own, from_work_item(own, get_local_id(0) + step * apart));
#else
    /* PoCL copies all later code for each barrier that may be skipped, so this loop always makes a round. */
    do own = combine_halves(own, lane, step, apart, partials);
    while (step /= 2);
#endif
    return own;
}

/* One result's axis, whose elements are neighbours. With IS_WITHIN_ROWS it lies in one of the body's rows, and finding
 * an element takes no division. */
typedef struct {
    ulong start;
    Row row;
    ulong column;
} Axis;

INLINE Axis find_axis(const Inputs *in, ulong start) {
    Position at = locate(in, start);
    return (Axis){start, find_row(in, at.row), at.column};
}

INLINE R load_one(const Inputs *in, const Axis *axis, ulong step) {
    return IS_WITHIN_ROWS ? compute(in, axis->row, axis->column + step).result0 : element(in, axis->start + step);
}

INLINE R4 load_aligned(const Inputs *in, const Axis *axis, ulong step) {
    return IS_WITHIN_ROWS ? four_in_row(in, axis->row, axis->column + step) : aligned_four(in, axis->start + step);
}

/* Up to four elements from `step` on, and padding after the axis's end. No load is behind a branch. */
INLINE R4 load_padded(const Inputs *in, const Axis *axis, ulong step, ulong length) {
    uint last = min(length - step, 4ul) - 1;
    R4 four = FOUR((R)0, (R)0, (R)0, (R)0);
#if IS_BRIEF
    /* A program of several stages is built much sooner with one copy of the body here. */
#pragma unroll 1
#else
#pragma unroll
#endif
    for (uint k = 0; k < 4; k++) four = FOUR(four.y, four.z, four.w, load_one(in, axis, step + min(k, last)));
    R pad = padding(four.x);
    return FOUR(four.x, last >= 1 ? four.y : pad, last >= 2 ? four.z : pad, last >= 3 ? four.w : pad);
}

/* The partial of one of so many `workers`, which take turns at the fours of one result's axis. */
INLINE Partial reduce_share(const Inputs *in, ulong length, ulong result, ulong worker, ulong workers) {
    Axis axis = find_axis(in, result * length);
    Partial own = init();
    ulong step = 4 * worker, gap = 4 * workers;
    if (in->is_aligned && axis.start % 4 == 0) {
#if defined(OPENCL_RUST_PTX) && LOADS > 1
        /* With no branch between them, LOADS vectors are on their way at once. Rusticl compiles this wrongly. */
#pragma unroll 1
        for (; step + (LOADS - 1) * gap + 4 <= length; step += LOADS * gap) {
            R4 fours[LOADS];
            UNROLL for (uint k = 0; k < LOADS; k++) fours[k] = load_aligned(in, &axis, step + k * gap);
            UNROLL for (uint k = 0; k < LOADS; k++) own = combine(own, lift_four(fours[k], step + k * gap, 1));
        }
#endif
#pragma unroll 1
        for (; step + 4 <= length; step += gap) own = combine(own, lift_four(load_aligned(in, &axis, step), step, 1));
    }
#pragma unroll 1
    for (; step < length; step += gap) own = combine(own, lift_four(load_padded(in, &axis, step, length), step, 1));
    return own;
}

/* Axes of four elements at most. A work-item takes four of those at a time, so that enough loads are on their way. */
INLINE void reduce_tiny_rows(const Inputs *in, Target target, ulong first, ulong end) {
#pragma unroll 1
    for (first += get_local_id(0); first < end; first += 4 * GROUP) {
        R4 fours[4];
        UNROLL for (uint k = 0; k < 4; k++) {
            Axis axis = find_axis(in, min(first + k * GROUP, end - 1) * TINY_LENGTH);
            fours[k] = load_padded(in, &axis, 0, TINY_LENGTH);
        }
        UNROLL for (uint k = 0; k < 4; k++)
            if (first + k * GROUP < end) write_result(target, first + k * GROUP, combine(init(), lift_four(fours[k], 0, 1)));
    }
}

/* The work-group writes one part of the results from `first` to `end`. Each has `lanes` neighbouring work-items. */
INLINE void reduce_rows(const Inputs *in, Target target, ulong first, ulong end, uint lanes, ulong part, ulong parts,
                        local Partial *partials) {
#if TINY_LENGTH
    reduce_tiny_rows(in, target, first, end);
#else
    uint bits = 31 - clz(lanes), lane = get_local_id(0) & (lanes - 1);
    do {
        ulong result = first + (get_local_id(0) >> bits);
        Partial own = init();
        if (result < end) own = reduce_share(in, target.length, result, part * lanes + lane, parts * lanes);
        own = combine_lanes(own, lane, lanes, 1, partials);
        if (lane == 0 && result < end) write_result(target, result * parts + part, own);
        if (!HAS_WARPS || lanes > 32) SYNC;
    } while ((first += GROUP >> bits) < end);
#endif
}
