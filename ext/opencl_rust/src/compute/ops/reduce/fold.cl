/* What a reduction does with its values, alone or as a stage of a kernel for rows. Both add in the same order. */

INLINE void deliver(Partial own, global void *target, ulong slot, ulong length, uint is_last) {
#if MEAN
    if (is_last) ((global OUT *)target)[slot] = (OUT)DIVIDED(own, length);
#else
    if (is_last) ((global OUT *)target)[slot] = (OUT)RESULT(own);
#endif
    else ((global Partial *)target)[slot] = own;
}

#if SERIAL

/* The values that a work-item loads at a time, as in `geometry.rs`. */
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

/* Takes the whole axes of `count` results from `first` on, or with one lane, the part of one axis for `slot`. */
INLINE void fold_item(global void *target, ulong first, ulong count, ulong start, ulong end, ulong slot, ulong length,
                      uint lanes, uint is_last INPUTS) {
    R values[BLOCK];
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
    if (lanes == 1) deliver(own, target, slot, length, is_last);
}

#endif
#else

#ifdef OPENCL_RUST_PTX
/* What the work-item has that lies so far behind this one in its warp. */
INLINE Partial from_later_lane(Partial own, uint distance) {
    union { R it; uint words[4]; } value = {own.value};
    union { EXTRA it; uint words[4]; } extra = {own.extra};
#define SHUFFLE(held)                                                     \
    _Pragma("unroll") for (uint k = 0; 4 * k < sizeof(held.it); k++)      \
        asm volatile("shfl.sync.down.b32 %0, %0, %1, 31, -1;" : "+r"(held.words[k]) : "r"(distance))
    SHUFFLE(value);
    SHUFFLE(extra);
    return partial(value.it, extra.it);
}
#endif

#define JOIN_HALVES {                                                                                      \
    if (lane >= step && lane < 2 * step) values[id] = own.value, extras[id] = own.extra;                   \
    SYNC;                                                                                                  \
    if (lane < step) own = combine(own, partial(values[id + step * apart], extras[id + step * apart]));    \
}

/* Joins the partials of the `lanes` work-items that share a result, and lie `apart`. Lane 0 gets the whole. */
INLINE Partial join_lanes(Partial own, uint lane, uint lanes, uint apart, local R *values, local EXTRA *extras) {
    uint id = get_local_id(0), step = lanes / 2;
#if defined(OPENCL_RUST_PTX) && GROUP >= 32
    /* Inside a warp, the same additions need no barrier. */
    for (; step * apart >= 32; step /= 2) JOIN_HALVES
#pragma unroll 1
    for (; step; step /= 2) own = combine(own, from_later_lane(own, step * apart));
#else
    /* PoCL copies all later code for each barrier that may be skipped, so this loop always makes a round. */
    do JOIN_HALVES while (step /= 2);
#endif
    return own;
}

#if !ACROSS

/* Finds the element `k` steps along the axis. Where an axis lies within one of the body's rows, that takes no division. */
#if IS_WITHIN_ROWS
#define SEEK(k) ulong column = c + (k)
#else
#define SEEK(k) LOCATE(start + (k)); ROW(r); ulong column = c
#endif
#define LOAD_ONE(into, k) { SEEK(k); HOLD(1); into = COMPUTE(0, column); }
#define LOAD_FOUR(into, k) {                                                                                    \
    SEEK(k); LOAD4(column); HOLD(4);                                                                            \
    into = FOUR(LANE(0, x, column), LANE(1, y, column + 1), LANE(2, z, column + 2), LANE(3, w, column + 3));    \
}

/* The share of one of so many `workers` in the axis that begins at element `start`. */
INLINE Partial fold_share(ulong start, ulong length, ulong worker, ulong workers INPUTS) {
#if IS_WITHIN_ROWS
    LOCATE(start);
    ROW(r);
#endif
    Partial own = NOTHING;
    ulong first = 4 * worker, gap = 4 * workers;
    R4 four = FOUR((R)0, (R)0, (R)0, (R)0);
    if (is_aligned && start % 4 == 0) {
#if defined(OPENCL_RUST_PTX) && IS_UNROLLED
        /* With no branch between them, four loads are on their way at once. Rusticl compiles this wrongly. */
#pragma unroll 1
        for (; first + 3 * gap + 4 <= length; first += 4 * gap) {
            R4 fours[4];
#pragma unroll
            for (uint k = 0; k < 4; k++) LOAD_FOUR(fours[k], first + k * gap);
#pragma unroll
            for (uint k = 0; k < 4; k++) own = combine(own, lift4(fours[k], first + k * gap, 1));
        }
#endif
#pragma unroll 1
        for (; first + 4 <= length; first += gap) {
            LOAD_FOUR(four, first);
            own = combine(own, lift4(four, first, 1));
        }
    }
#pragma unroll 1
    for (; first + 4 <= length; first += gap) {
#if IS_STAGE
        /* A program of several stages is built much sooner with one copy of the body here. */
#pragma unroll 1
#else
#pragma unroll
#endif
        for (uint k = 0; k < 4; k++) {
            four.x = four.y, four.y = four.z, four.z = four.w;
            LOAD_ONE(four.w, first + k);
        }
        own = combine(own, lift4(four, first, 1));
    }
#pragma unroll 1
    for (ulong step = length / 4 * 4 + worker; step < length; step += workers) {
        LOAD_ONE(four.x, step);
        own = combine(own, LIFT(four.x, step));
    }
    return own;
}

#endif
#endif
