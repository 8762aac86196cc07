
/* The kernels that reduce the middle axis of the shape (outer, length, inner). IS_ACROSS is 1 if `inner` is more than 1.
 * The first leaves each result, or a partial for each of its parts. The second combines the parts. */

#if IS_ACROSS

/* One part of the axis, for the `width` neighbouring results from `left` on. It loads `lanes` steps at a time, and keeps
 * a partial for each of their elements, so that its compiler can make vectors of those. */
INLINE void reduce_columns(const Inputs *in, const Sizes *sizes, Target target, ulong outer, ulong left, ulong part) {
    R values[BLOCK];
    Partial own[BLOCK];
    uint width = min((ulong)BLOCK, sizes->inner - left), lanes = sizes->lanes;
    ulong share = quotient_up(sizes->length, sizes->parts), end = min((part + 1) * share, sizes->length);
    for (uint k = 0; k < lanes * width; k++) own[k] = init();
    for (ulong step = part * share; step < end; step += lanes) {
        ulong count = min((ulong)lanes, end - step) * width;
        load_run(in, (outer * sizes->length + step) * sizes->inner + left, count, values);
        for (ulong k = 0; k < count; k++) own[k] = combine(own[k], lift(values[k], step + (uint)k / width));
    }
    for (uint lane = 1; lane < lanes; lane++)
        for (uint k = 0; k < width; k++) own[k] = combine(own[k], own[lane * width + k]);
    for (uint k = 0; k < width; k++) write_result(target, (outer * sizes->inner + left + k) * sizes->parts + part, own[k]);
}

#endif

KERNEL NAME(global void *out, PARAMETERS(Sizes, sizes), PARAMETERS(Inputs, in)) {
    RECEIVE(Sizes, sizes);
    RECEIVE(Inputs, in);
    Target target = {out, sizes.writes_partials, sizes.length};
#if IS_ACROSS
    ulong blocks = quotient_up(sizes.inner, BLOCK);
    EACH(item, sizes.results / sizes.inner * blocks * sizes.parts) {
        ulong block = quotient(item, sizes.parts), outer = quotient(block, blocks);
        reduce_columns(&in, &sizes, target, outer, (block - outer * blocks) * BLOCK, item - block * sizes.parts);
    }
#else
    EACH(item, quotient_up(sizes.results, sizes.band) * sizes.parts) {
        ulong first = item / sizes.parts * sizes.band, end = min(first + sizes.band, sizes.results);
        reduce_rows(&in, target, first, end, sizes.lanes, item % sizes.parts, sizes.parts);
    }
#endif
}

KERNEL PASTE(NAME, _finish)(global void *out, global const Partial *parts, PARAMETERS(Sizes, sizes)) {
    RECEIVE(Sizes, sizes);
    Target target = {out, false, sizes.length};
    EACH(result, sizes.results) {
        Partial own = init();
        for (ulong part = 0; part < sizes.parts; part++) own = combine(own, parts[result * sizes.parts + part]);
        write_result(target, result, own);
    }
}
