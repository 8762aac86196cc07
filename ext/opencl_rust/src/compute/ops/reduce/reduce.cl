/* Reduces the middle axis of the shape (outer, length, inner), which gives `results` of type OUT. ACROSS is 1 if
 * `inner` is more than 1. Each result's axis is dealt out among `parts`. The first kernel leaves a partial for each
 * part, or the result itself if it `is_last`. The second kernel joins the parts. */

#define SIZES ulong results, ulong length, ulong inner, ulong parts, uint lanes, uint is_last

INLINE void deliver(Partial own, global void *target, ulong slot, ulong length, uint is_last) {
#if MEAN
    if (is_last) ((global OUT *)target)[slot] = (OUT)DIVIDED(own, length);
#else
    if (is_last) ((global OUT *)target)[slot] = (OUT)RESULT(own);
#endif
    else ((global Partial *)target)[slot] = own;
}

#if SERIAL

/* The values that a work-item loads at a time, as in `ops/reduce/geometry.rs`. */
#define BLOCK 256

#if !ACROSS

/* What makes one of two values, or of two vectors. For the index of an extreme, that is the extreme. */
#if defined(JOIN) && !IS_COMPLEX
#define MERGE JOIN
#elif defined(ARG_OF)
#define MERGE(a, b) ((b ARG_OF a) | (a != a) ? b : a)
#endif

#ifdef MERGE
/* Merges `count` values, sixteen at a time. `total` is one that changes nothing. */
INLINE R merge_all(const R *values, ulong count, R total) {
    if (count >= 16) {
        PASTE(R, 16) wide = vload16(0, values);
        for (ulong k = 1; k < count / 16; k++) {
            PASTE(R, 16) next = vload16(k, values);
            wide = MERGE(wide, next);
        }
        PASTE(R, 8) eight = MERGE(wide.lo, wide.hi);
        total = lift4(MERGE(eight.lo, eight.hi), 0, 1).value;
    }
    for (ulong k = count / 16 * 16; k < count; k++) total = MERGE(total, values[k]);
    return total;
}
#endif

/* Joins `count` values, the first of which is at `index`. */
INLINE Partial fold(const R *values, ulong count, ulong index) {
#ifdef ARG_OF
    R best = merge_all(values, count, values[0]);
    for (ulong k = 0; k < count; k++)
        if (values[k] == best) return LIFT(values[k], index + k);
    return NOTHING;
#else
#ifdef MERGE
    R merged = merge_all(values, count, IDENTITY);
#if MAY_OVERFLOW
    if (IS_FINITE(merged))
#endif
        return LIFT(merged, index);
#endif
    Partial own = NOTHING;
    for (ulong k = 0; k < count; k++) own = combine(own, LIFT(values[k], index + k));
    return own;
#endif
}

/* An item is one part of a long axis, or the whole axes of `lanes` results. */
KERNEL NAME(global void *target, SIZES INPUTS) {
    R values[BLOCK];
    ulong share = quotient_up(length, parts * BLOCK) * BLOCK;
    EACH(item, quotient_up(results, lanes) * parts) {
        ulong first = item / parts * lanes, count = min((ulong)lanes, results - first);
        ulong start = item % parts * share, end = min(start + share, length);
        Partial own = NOTHING;
        for (ulong step = start; step < end; step += BLOCK) {
            ulong along = min((ulong)BLOCK, end - step);
            load_run(values, first * length + step, along * count PASS);
            for (ulong k = 0; k < count; k++) {
                Partial folded = fold(values + k * along, along, step);
                if (lanes > 1) deliver(folded, target, first + k, length, is_last);
                else own = combine(own, folded);
            }
        }
        if (lanes == 1) deliver(own, target, item, length, is_last);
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

/* Joins the partials of the `lanes` work-items that share a result, and lie `apart`. Lane 0 gets the whole. */
INLINE Partial join_lanes(Partial own, uint lane, uint lanes, uint apart, local R *values, local EXTRA *extras) {
    uint id = get_local_id(0);
    for (uint step = lanes / 2; step > 0; step /= 2) {
        if (lane >= step && lane < 2 * step) values[id] = own.value, extras[id] = own.extra;
        SYNC;
        if (lane < step) own = combine(own, partial(values[id + step * apart], extras[id + step * apart]));
    }
    return own;
}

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
#else
        ulong start = result * length, step = length / 4 * 4 + worker;
        ulong first = 4 * worker, gap = 4 * workers;
#ifdef OPENCL_RUST_PTX
        /* With no branch between them, four loads are on their way at once. Rusticl compiles this wrongly. */
        if (is_aligned && start % 4 == 0) {
#pragma unroll 1
            for (; first + 3 * gap + 4 <= length; first += 4 * gap) {
                R4 fours[4];
#pragma unroll
                for (uint k = 0; k < 4; k++) fours[k] = aligned_four(start + first + k * gap PASS);
#pragma unroll
                for (uint k = 0; k < 4; k++) own = combine(own, lift4(fours[k], first + k * gap, 1));
            }
        }
#endif
#pragma unroll 2
        for (; first + 4 <= length; first += gap) own = combine(own, lift4(four_from(start + first PASS), first, 1));
#endif
#pragma unroll 1
        for (; step < length; step += workers) own = combine(own, LIFT(element(start + step * inner PASS), step));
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
