
/* The CPU variant of the kernels that reduce the middle axis of the shape (outer, length, inner). IS_ACROSS is 1 if
 * `inner` is more than 1, so that the elements of one result are strided. The first kernel writes each result, or a
 * partial for each part of its axis. The second, `_finish`, combines the parts. */

#if IS_ACROSS

/* Reduces one `part` of the axis, for up to BLOCK neighbouring results from the inner index `left` on. It loads
 * `steps_per_block` steps at a time, and keeps a partial for each loaded element, so that the compiler can vectorize
 * the loop. */
INLINE void reduce_columns(const Inputs *in, const ReductionSizes *sizes, Target target, ulong outer, ulong left,
                           ulong part) {
    R values[BLOCK];
    Partial partials[BLOCK];
    uint width = min((ulong)BLOCK, sizes->inner - left), steps_per_block = sizes->parallelism;
    ulong part_length = ceil_div(sizes->length, sizes->parts), end = min((part + 1) * part_length, sizes->length);
    for (uint k = 0; k < steps_per_block * width; k++) partials[k] = init();
    for (ulong step = part * part_length; step < end; step += steps_per_block) {
        ulong count = min((ulong)steps_per_block, end - step) * width;
        load_elements(in, (outer * sizes->length + step) * sizes->inner + left, count, values);
        for (ulong k = 0; k < count; k++) partials[k] = combine(partials[k], lift(values[k], step + (uint)k / width));
    }
    for (uint row = 1; row < steps_per_block; row++)
        for (uint k = 0; k < width; k++) partials[k] = combine(partials[k], partials[row * width + k]);
    for (uint k = 0; k < width; k++)
        write_result(target, (outer * sizes->inner + left + k) * sizes->parts + part, partials[k]);
}

#endif

KERNEL NAME(global void *out, PARAMETERS(ReductionSizes, sizes), PARAMETERS(Inputs, in)) {
    UNPACK_PARAMETERS(ReductionSizes, sizes);
    UNPACK_PARAMETERS(Inputs, in);
    Target target = {out, sizes.writes_partials, sizes.length};
#if IS_ACROSS
    ulong blocks = ceil_div(sizes.inner, BLOCK);
    FOR_EACH_INDEX(item, sizes.results / sizes.inner * blocks * sizes.parts) {
        ulong block = fast_div(item, sizes.parts), outer = fast_div(block, blocks);
        reduce_columns(&in, &sizes, target, outer, (block - outer * blocks) * BLOCK, item - block * sizes.parts);
    }
#else
    FOR_EACH_INDEX(item, ceil_div(sizes.results, sizes.band) * sizes.parts) {
        ulong first = item / sizes.parts * sizes.band, end = min(first + sizes.band, sizes.results);
        reduce_rows(&in, target, first, end, sizes.parallelism, item % sizes.parts, sizes.parts);
    }
#endif
}

KERNEL PASTE(NAME, _finish)(global void *out, global const Partial *parts, PARAMETERS(ReductionSizes, sizes)) {
    UNPACK_PARAMETERS(ReductionSizes, sizes);
    Target target = {out, false, sizes.length};
    FOR_EACH_INDEX(result, sizes.results) {
        Partial partial = init();
        for (ulong part = 0; part < sizes.parts; part++) partial = combine(partial, parts[result * sizes.parts + part]);
        write_result(target, result, partial);
    }
}
