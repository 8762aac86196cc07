
/* Running totals along the middle axis of the shape (outer, length, inner), where one work-item walks `share` steps
 * of WIDTH neighbouring lanes. The first kernel totals each of those `parts`. The host has the same kernels scan the
 * totals into `ends`, and the second kernel starts from those.
 *
 * With KEEPS_RISING, a sum that the rest of its part does not lower is held to where the next part starts, which was
 * added up in another order. */

#define WIDTH (SERIAL ? 64 : 1)

typedef struct {
    /* If it `is_of_totals`, it scans the partials of `source` into partials. */
    global const Partial *source;
    global void *out;
    global Partial *totals;
    global const Partial *ends;
} Buffers;

/* One part of up to WIDTH lanes. The last pass writes the running totals, and the first only the part's own. */
INLINE void walk_part(const Inputs *in, const Walk *walk, Buffers buffers, ulong item, bool is_last, bool is_of_totals) {
    ulong blocks = quotient_up(walk->inner, WIDTH), segment = quotient(item, blocks);
    ulong left = (item - segment * blocks) * WIDTH, slot = segment * walk->inner + left;
    ulong outer = quotient(segment, walk->parts), part = segment - outer * walk->parts;
    uint width = SERIAL ? min((ulong)WIDTH, walk->inner - left) : 1;
    Partial own[WIDTH], base[WIDTH];
#if KEEPS_RISING
    R total[WIDTH], next[WIDTH];
#endif
    for (uint k = 0; k < width; k++) {
        own[k] = init();
        base[k] = is_last && part ? buffers.ends[slot - walk->inner + k] : init();
#if KEEPS_RISING
        total[k] = is_last && walk->parts > 1 ? buffers.totals[slot + k].value : 0;
        next[k] = is_last && walk->parts > 1 ? buffers.ends[slot + k].value : INFINITY;
#endif
    }
#if !SERIAL
#pragma unroll 4
#endif
    for (ulong step = part * walk->share; step < min((part + 1) * walk->share, walk->length); step++) {
        ulong index = (outer * walk->length + step) * walk->inner + left;
        for (uint k = 0; k < width; k++) {
            own[k] = combine(own[k], is_of_totals ? buffers.source[index + k] : lift(element(in, index + k), 0));
            Partial sum = combine(base[k], own[k]);
#if KEEPS_RISING
            sum.value = (own[k].value <= total[k]) & (sum.value > next[k]) ? next[k] : sum.value;
#endif
            if (is_last && is_of_totals) ((global Partial *)buffers.out)[index + k] = sum;
            else if (is_last) ((global OUT *)buffers.out)[index + k] = finish(sum, 0);
        }
    }
    if (!is_last)
        for (uint k = 0; k < width; k++) buffers.totals[slot + k] = own[k];
}

#define DEFINE_PASS(name, is_last)                                                                              \
    KERNEL name(global const Partial *source, global void *restrict out, global Partial *totals,                \
                global const Partial *ends, PARAMETERS(Walk, walk), PARAMETERS(Inputs, in)) {                   \
        RECEIVE(Walk, walk);                                                                                    \
        RECEIVE(Inputs, in);                                                                                    \
        Buffers buffers = {source, out, totals, ends};                                                          \
        EACH(item, walk.outer * walk.parts * quotient_up(walk.inner, WIDTH)) {                                  \
            if (walk.is_of_totals) walk_part(&in, &walk, buffers, item, is_last, true);                         \
            else walk_part(&in, &walk, buffers, item, is_last, false);                                          \
        }                                                                                                       \
    }

DEFINE_PASS(PASTE(NAME, _totals), false)
DEFINE_PASS(NAME, true)
