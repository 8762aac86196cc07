/* Reduces the middle axis of the shape (outer, length, inner), which gives `results` of type OUT. ACROSS is 1 if
 * `inner` is more than 1. Each result's axis is dealt out among `parts`. The first kernel leaves a partial for each
 * part, or the result itself if it `is_last`. The second kernel joins the parts. */

#define SIZES ulong results, ulong length, ulong inner, ulong parts, uint lanes, uint is_last

#if SERIAL

#if !ACROSS

/* An item is one part of a long axis, or the whole axes of `lanes` results. */
KERNEL NAME(global void *target, SIZES INPUTS) {
    ulong share = quotient_up(length, parts * BLOCK) * BLOCK;
    EACH(item, quotient_up(results, lanes) * parts) {
        ulong first = item / parts * lanes, count = min((ulong)lanes, results - first);
        ulong start = item % parts * share, end = min(start + share, length);
        fold_item(target, first, count, start, end, item, length, lanes, is_last PASS);
    }
}

#else

/* An item is one part of the axis, for up to BLOCK neighbouring results. It loads `lanes` steps at a time. */
KERNEL NAME(global void *target, SIZES INPUTS) {
    R values[BLOCK], joined[BLOCK];
    Partial own[BLOCK];
#if MAY_OVERFLOW
    R small[BLOCK];
#endif
    ulong blocks = quotient_up(inner, BLOCK), share = quotient_up(length, parts);
    EACH(item, results / inner * blocks * parts) {
        ulong outer = item / parts / blocks, left = item / parts % blocks * BLOCK, part = item % parts;
        ulong width = min((ulong)BLOCK, inner - left), end = min((part + 1) * share, length);
        for (ulong k = 0; k < lanes * width; k++) own[k] = NOTHING;
        for (ulong step = part * share; step < end;) {
#ifdef JOIN
            for (ulong k = 0; k < lanes * width; k++) joined[k] = IDENTITY;
#endif
#if MAY_OVERFLOW
            for (ulong k = 0; k < lanes * width; k++) small[k] = 0;
#endif
            for (uint round = 0; round < 16 && step < end; round++, step += lanes) {
                ulong count = min((ulong)lanes, end - step) * width;
                load_run(values, (outer * length + step) * inner + left, count PASS);
#if MAY_OVERFLOW
                for (ulong k = 0; k < count; k++) small[k] += values[k] * SHRINK;
#endif
#ifdef JOIN
                for (ulong k = 0; k < count; k++) joined[k] = JOIN(joined[k], values[k]);
#else
                for (ulong k = 0; k < count; k++) own[k] = combine(own[k], LIFT(values[k], step + k / width));
#endif
            }
#if MAY_OVERFLOW
            for (ulong k = 0; k < lanes * width; k++) own[k] = combine(own[k], lift_sum(joined[k], small[k]));
#elif defined(JOIN)
            for (ulong k = 0; k < lanes * width; k++) own[k] = combine(own[k], LIFT(joined[k], 0));
#endif
        }
        for (ulong k = 0; k < width; k++) {
            for (uint lane = 1; lane < lanes; lane++) own[k] = combine(own[k], own[lane * width + k]);
            deliver(own[k], target, (outer * inner + left + k) * parts + part, length, is_last);
        }
    }
}

#endif

KERNEL PASTE(NAME, _finish)(global void *target, global const Partial *partials, SIZES) {
    EACH(result, results) {
        Partial own = NOTHING;
        for (ulong part = 0; part < parts; part++) own = combine(own, partials[result * parts + part]);
        deliver(own, target, result, length, 1);
    }
}

#else

/* A work-group takes one part of GROUP / lanes results. Neighbouring work-items read neighbouring elements. */
KERNEL NAME(global void *target, SIZES INPUTS) {
    local R values[GROUP];
    local EXTRA extras[GROUP];
    uint id = get_local_id(0), width = GROUP / lanes;
    ulong band = quotient(GROUP_ID, parts), part = GROUP_ID - band * parts;
    uint lane = ACROSS ? id / width : id & (lanes - 1);
    ulong result = band * width + (ACROSS ? id & (width - 1) : id / lanes);
    ulong workers = parts * lanes, worker = part * lanes + lane;
    Partial own = NOTHING;
    if (result < results) {
#if ACROSS
        ulong outer = quotient(result, inner), start = outer * length * inner + (result - outer * inner);
        ulong step = worker, gap = workers * inner;
#pragma unroll 2
        for (; step + 3 * workers < length; step += 4 * workers) {
            ulong i = start + step * inner;
            R4 four = FOUR(element(i PASS), element(i + gap PASS), element(i + 2 * gap PASS), element(i + 3 * gap PASS));
            own = combine(own, lift4(four, step, workers));
        }
#pragma unroll 1
        for (; step < length; step += workers) own = combine(own, LIFT(element(start + step * inner PASS), step));
#else
        own = fold_share(result * length, length, worker, workers PASS);
#endif
    }
    own = join_lanes(own, lane, lanes, ACROSS ? width : 1, values, extras);
    if (lane == 0 && result < results) deliver(own, target, result * parts + part, length, is_last);
}

KERNEL PASTE(NAME, _finish)(global void *target, global const Partial *partials, SIZES) {
    local R values[GROUP];
    local EXTRA extras[GROUP];
    uint lane = get_local_id(0) & (lanes - 1);
    ulong result = quotient(get_global_id(0), lanes);
    Partial own = NOTHING;
    if (result < results)
        for (ulong part = lane; part < parts; part += lanes) own = combine(own, partials[result * parts + part]);
    own = join_lanes(own, lane, lanes, 1, values, extras);
    if (lane == 0 && result < results) deliver(own, target, result, length, 1);
}

#endif
