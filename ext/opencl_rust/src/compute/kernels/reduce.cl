/* Reductions over values of type R. A partial result is a value and one extra word: the rounding error
 * of a float sum, the high half of a 128-bit sum, or the place of an extreme. The host reads partials as two
 * 64-bit slots. */

#if defined(FLOAT_SUM)
#define EXTRA R
#else
#define EXTRA ulong
#endif

typedef struct {
    R value __attribute__((aligned(8)));
    EXTRA extra __attribute__((aligned(8)));
} Partial;

Partial partial(R value, EXTRA extra) {
    Partial made = {value, extra};
    return made;
}

#define NOWHERE ULONG_MAX

#if defined(FLOAT_SUM)
#define NOTHING partial(0, 0)
#define LIFT(value, place) partial(value, 0)
#define FOUR(a, b, c, d, place) LIFT(((a) + (b)) + ((c) + (d)), place)
#define RESULT(it) (isfinite(it.value) ? it.value + it.extra : it.value)
/* Knuth's two-sum: `error` is exactly what the addition rounded away. */
Partial combine(Partial a, Partial b) {
    R sum = a.value + b.value, part = sum - a.value;
    R error = (a.value - (sum - part)) + (b.value - part);
    return partial(sum, a.extra + (b.extra + error));
}
#elif defined(WIDE_SUM)
#define NOTHING partial(0, 0)
Partial lift(R value, ulong place) { return partial(value, (R)-1 < 0 ? value >> 63 : 0); }
#define LIFT lift
Partial combine(Partial a, Partial b) {
    ulong low = (ulong)a.value + (ulong)b.value;
    return partial((R)low, a.extra + b.extra + (low < (ulong)a.value));
}
/* WIDE_SUM is the float type that a mean is divided in. */
WIDE_SUM to_float(Partial it) {
    bool negative = (long)it.extra < 0;
    ulong low = negative ? -(ulong)it.value : (ulong)it.value, high = negative ? ~it.extra + !low : it.extra;
    WIDE_SUM size = (WIDE_SUM)high * 0x1p64f + (WIDE_SUM)low;
    return negative ? -size : size;
}
#define RESULT to_float
#elif defined(PLACE_OF)
#define NOTHING partial(0, NOWHERE)
Partial lift(R value, ulong place) { return partial(value, value == value ? place : NOWHERE); }
#define LIFT lift
Partial combine(Partial a, Partial b) {
    bool better = b.value PLACE_OF a.value || (b.value == a.value && b.extra < a.extra);
    bool wins = b.extra != NOWHERE && (a.extra == NOWHERE || better);
    return partial(wins ? b.value : a.value, wins ? b.extra : a.extra);
}
#else
#define NOTHING partial(IDENTITY, 0)
#define LIFT(value, place) partial(value, 0)
Partial combine(Partial a, Partial b) { return partial(JOIN(a.value, b.value), 0); }
#endif

#ifndef FOUR
#define FOUR(a, b, c, d, place) \
    combine(combine(LIFT(a, place), LIFT(b, place + 1)), combine(LIFT(c, place + 2), LIFT(d, place + 3)))
#endif
#ifndef RESULT
#define RESULT(it) it.value
#endif

#ifndef OUT

/* One partial for each work-group. */
KERNEL NAME(global Partial *partials, ulong count, ulong quads INPUTS) {
    local R values[GROUP];
    local EXTRA extras[GROUP];
    Partial own = NOTHING;
#pragma unroll 4
    EACH(quad, quads) {
        LOAD4(quad);
        ulong i = 4 * quad;
        own = combine(own, FOUR(LANE(x, i), LANE(y, i + 1), LANE(z, i + 2), LANE(w, i + 3), i));
    }
    EACH(rest, count - 4 * quads) {
        ulong i = 4 * quads + rest;
        own = combine(own, LIFT(AT(i), i));
    }
    uint id = get_local_id(0);
#if !SERIAL
    for (uint step = GROUP / 2; step; step /= 2) {
        if (id >= step && id < 2 * step) values[id] = own.value, extras[id] = own.extra;
        SYNC;
        if (id < step) own = combine(own, partial(values[id + step], extras[id + step]));
    }
#endif
    if (id == 0) partials[get_group_id(0)] = own;
}

#else

#define FINISHED(it) (OUT)(MEAN ? RESULT(it) / length : RESULT(it))

/* The input has the shape (outer, length, inner). Each result's axis is dealt out among `parts` partials.
 * With one part there is nothing left to combine, and `target` is the result itself. */
KERNEL NAME(global void *target, ulong count, ulong length, ulong inner, ulong parts INPUTS) {
    EACH(item, count) {
        ulong start = item / (parts * inner) * length * inner + item % inner;
        Partial own = NOTHING;
        for (ulong step = item / inner % parts; step < length; step += parts)
            own = combine(own, LIFT(AT(start + step * inner), step));
        if (parts == 1) ((global OUT *)target)[item] = FINISHED(own);
        else ((global Partial *)target)[item] = own;
    }
}

KERNEL PASTE(NAME, _finish)(global OUT *out, global const Partial *partials, ulong count, ulong length, ulong inner,
                            ulong parts) {
    EACH(item, count) {
        ulong start = item / inner * parts * inner + item % inner;
        Partial own = NOTHING;
        for (ulong part = 0; part < parts; part++) own = combine(own, partials[start + part * inner]);
        out[item] = FINISHED(own);
    }
}

#endif
