
/* The kernels that reduce the middle axis of the shape (outer, length, inner). IS_ACROSS is 1 if `inner` is more than 1.
 * The first leaves each result, or a partial for each of its parts. The second combines the parts. */

#if IS_ACROSS

/* The element at `step` of the axis that begins at element `start`. With STEPS_BY_ROWS each step passes so many of the
 * body's `rows`, and takes no division. */
INLINE R load_across(const Inputs *in, ulong start, Position first, ulong step, ulong inner, ulong rows) {
    if (STEPS_BY_ROWS) return compute(in, find_row(in, first.row + step * rows), first.column).result0;
    return element(in, start + step * inner);
}

/* The partial of one of so many `workers`, which take turns at the steps of one result's axis. */
INLINE Partial reduce_column(const Inputs *in, const Sizes *sizes, ulong result, ulong worker, ulong workers) {
    ulong length = sizes->length, inner = sizes->inner, rows = quotient(inner, in->columns);
    ulong outer = quotient(result, inner), start = outer * length * inner + (result - outer * inner);
    Position first = locate(in, start);
    Partial own = init();
    ulong step = worker;
#pragma unroll 1
    for (; step + 7 * workers < length; step += 8 * workers) {
        R values[8];
        UNROLL for (uint k = 0; k < 8; k++) values[k] = load_across(in, start, first, step + k * workers, inner, rows);
        own = combine(own, lift_four(FOUR(values[0], values[1], values[2], values[3]), step, workers));
        own = combine(own, lift_four(FOUR(values[4], values[5], values[6], values[7]), step + 4 * workers, workers));
    }
#pragma unroll 1
    for (; step < length; step += 2 * workers) {
        bool has_next = step + workers < length;
        R value = load_across(in, start, first, step, inner, rows);
        R next = load_across(in, start, first, has_next ? step + workers : step, inner, rows);
        own = combine(own, lift(value, step));
        if (has_next) own = combine(own, lift(next, step + workers));
    }
    return own;
}

#endif

/* A work-group takes one part of a band of results. Neighbouring work-items read neighbouring elements. */
KERNEL NAME(global void *out, PARAMETERS(Sizes, sizes), PARAMETERS(Inputs, in)) {
    local Partial partials[GROUP];
    RECEIVE(Sizes, sizes);
    RECEIVE(Inputs, in);
    Target target = {out, sizes.writes_partials, sizes.length};
    ulong band = quotient(GROUP_ID, sizes.parts), part = GROUP_ID - band * sizes.parts;
    ulong first = band * sizes.band, end = min(first + sizes.band, sizes.results);
#if IS_ACROSS
    uint width = GROUP / sizes.lanes, lane = get_local_id(0) / width;
    ulong result = first + (get_local_id(0) & (width - 1));
    Partial own = init();
    if (result < end) own = reduce_column(&in, &sizes, result, part * sizes.lanes + lane, sizes.parts * sizes.lanes);
    own = combine_lanes(own, lane, sizes.lanes, width, partials);
    if (lane == 0 && result < end) write_result(target, result * sizes.parts + part, own);
#else
    reduce_rows(&in, target, first, end, sizes.lanes, part, sizes.parts, partials);
#endif
}

KERNEL PASTE(NAME, _finish)(global void *out, global const Partial *parts, PARAMETERS(Sizes, sizes)) {
    local Partial partials[GROUP];
    RECEIVE(Sizes, sizes);
    Target target = {out, false, sizes.length};
    uint lane = get_local_id(0) & (sizes.lanes - 1);
    ulong result = quotient(get_global_id(0), sizes.lanes);
    Partial own = init();
    if (result < sizes.results)
        for (ulong part = lane; part < sizes.parts; part += sizes.lanes)
            own = combine(own, parts[result * sizes.parts + part]);
    own = combine_lanes(own, lane, sizes.lanes, 1, partials);
    if (lane == 0 && result < sizes.results) write_result(target, result, own);
}
