
/* The GPU variant of the kernels that reduce the middle axis of the shape (outer, length, inner). IS_ACROSS is 1 if
 * `inner` is more than 1, so that the elements of one result are strided. The first kernel writes each result, or a
 * partial for each part of its axis. The second, `_finish`, combines the parts. */

#if IS_ACROSS

/* Loads the element at `step` of the strided axis that begins at the element `start`. With STEPS_BY_ROWS, a step
 * skips a whole number of `rows` of the fused inputs, so finding the element takes no division. */
INLINE R load_across(const Inputs *in, ulong start, Position first, ulong step, ulong inner, ulong rows) {
    if (STEPS_BY_ROWS) return compute(in, find_row(in, first.row + step * rows), first.column).result0;
    return element(in, start + step * inner);
}

/* Returns the partial of one of the `workers` that share a `result`. They take the steps of its axis in turn. */
INLINE Partial reduce_column(const Inputs *in, const ReductionSizes *sizes, ulong result, ulong worker, ulong workers) {
    ulong length = sizes->length, inner = sizes->inner, rows = fast_div(inner, in->columns);
    ulong outer = fast_div(result, inner), start = outer * length * inner + (result - outer * inner);
    Position first = locate(in, start);
    Partial partial = init();
    ulong step = worker;
#pragma unroll 1
    for (; step + 7 * workers < length; step += 8 * workers) {
        R values[8];
        UNROLL for (uint k = 0; k < 8; k++) values[k] = load_across(in, start, first, step + k * workers, inner, rows);
        partial = combine(partial, lift_four(MAKE_R4(values[0], values[1], values[2], values[3]), step, workers));
        partial = combine(partial,
                          lift_four(MAKE_R4(values[4], values[5], values[6], values[7]), step + 4 * workers, workers));
    }
#pragma unroll 1
    for (; step < length; step += 2 * workers) {
        bool has_next = step + workers < length;
        R value = load_across(in, start, first, step, inner, rows);
        R next = load_across(in, start, first, has_next ? step + workers : step, inner, rows);
        partial = combine(partial, lift(value, step));
        if (has_next) partial = combine(partial, lift(next, step + workers));
    }
    return partial;
}

#endif

/* A work-group reduces one part of the axis for a band of results. `sizes.parallelism` of its work-items share each
 * result, and neighbouring work-items read neighbouring elements. */
KERNEL NAME(global void *out, PARAMETERS(ReductionSizes, sizes), PARAMETERS(Inputs, in)) {
    local Partial partials[GROUP_SIZE];
    UNPACK_PARAMETERS(ReductionSizes, sizes);
    UNPACK_PARAMETERS(Inputs, in);
    Target target = {out, sizes.writes_partials, sizes.length};
    ulong band = fast_div(GROUP_ID, sizes.parts), part = GROUP_ID - band * sizes.parts;
    ulong first = band * sizes.band, end = min(first + sizes.band, sizes.results);
#if IS_ACROSS
    uint width = GROUP_SIZE / sizes.parallelism, member = get_local_id(0) / width;
    ulong result = first + (get_local_id(0) & (width - 1));
    Partial partial = init();
    if (result < end)
        partial = reduce_column(&in, &sizes, result, part * sizes.parallelism + member,
                                sizes.parts * sizes.parallelism);
    partial = combine_subgroup(partial, member, sizes.parallelism, width, partials);
    if (member == 0 && result < end) write_result(target, result * sizes.parts + part, partial);
#else
    reduce_rows(&in, target, first, end, sizes.parallelism, part, sizes.parts, partials);
#endif
}

KERNEL PASTE(NAME, _finish)(global void *out, global const Partial *parts, PARAMETERS(ReductionSizes, sizes)) {
    local Partial partials[GROUP_SIZE];
    UNPACK_PARAMETERS(ReductionSizes, sizes);
    Target target = {out, false, sizes.length};
    uint member = get_local_id(0) & (sizes.parallelism - 1);
    ulong result = fast_div(get_global_id(0), sizes.parallelism);
    Partial partial = init();
    if (result < sizes.results)
        for (ulong part = member; part < sizes.parts; part += sizes.parallelism)
            partial = combine(partial, parts[result * sizes.parts + part]);
    partial = combine_subgroup(partial, member, sizes.parallelism, 1, partials);
    if (member == 0 && result < sizes.results) write_result(target, result, partial);
}
