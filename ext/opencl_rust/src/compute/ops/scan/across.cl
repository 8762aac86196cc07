
/* Inclusive scans along the middle axis of the shape (outer, length, inner), by reduce-then-scan. A lane is the
 * `length` elements of one scan. Each lane is cut into `parts` of `part_length` steps, and one work-item walks one
 * part of WIDTH neighbouring lanes. The kernel `_totals` reduces each part. The host has the same two kernels scan
 * those totals into `ends`, and the main kernel starts each part from the end of the part before it.
 *
 * IS_MONOTONIC keeps the float sums of non-negative values from falling between parts. The next part starts from a
 * total that was added in another order, and may be slightly smaller. So a sum is capped at that start, unless the
 * rest of its part lowers it. */

#define WIDTH (IS_CPU_VARIANT ? 64 : 1)

typedef struct {
    /* With `is_of_totals` the input is the partials in `source`, and `out` receives partials too. */
    global const Partial *source;
    global void *out;
    global Partial *totals;
    global const Partial *ends;
} Buffers;

/* Walks one part of up to WIDTH lanes. The last pass writes the running totals, and the first only the part's total. */
INLINE void walk_part(const Inputs *in, const Walk *walk, Buffers buffers, ulong item, bool is_last,
                      bool is_of_totals) {
    ulong blocks = ceil_div(walk->inner, WIDTH), segment = fast_div(item, blocks);
    ulong left = (item - segment * blocks) * WIDTH, slot = segment * walk->inner + left;
    ulong outer = fast_div(segment, walk->parts), part = segment - outer * walk->parts;
    uint width = IS_CPU_VARIANT ? min((ulong)WIDTH, walk->inner - left) : 1;
    Partial running[WIDTH], base[WIDTH];
#if IS_MONOTONIC
    R total[WIDTH], next[WIDTH];
#endif
    for (uint k = 0; k < width; k++) {
        running[k] = init();
        base[k] = is_last && part ? buffers.ends[slot - walk->inner + k] : init();
#if IS_MONOTONIC
        total[k] = is_last && walk->parts > 1 ? buffers.totals[slot + k].value : 0;
        next[k] = is_last && walk->parts > 1 ? buffers.ends[slot + k].value : INFINITY;
#endif
    }
#if !IS_CPU_VARIANT
#pragma unroll 4
#endif
    for (ulong step = part * walk->part_length; step < min((part + 1) * walk->part_length, walk->length); step++) {
        ulong index = (outer * walk->length + step) * walk->inner + left;
        for (uint k = 0; k < width; k++) {
            running[k] = combine(running[k], is_of_totals ? buffers.source[index + k]
                                                          : lift(element(in, index + k), 0));
            Partial sum = combine(base[k], running[k]);
#if IS_MONOTONIC
            sum.value = (running[k].value <= total[k]) & (sum.value > next[k]) ? next[k] : sum.value;
#endif
            if (is_last && is_of_totals) ((global Partial *)buffers.out)[index + k] = sum;
            else if (is_last) ((global OUT *)buffers.out)[index + k] = finish(sum, 0);
        }
    }
    if (!is_last)
        for (uint k = 0; k < width; k++) buffers.totals[slot + k] = running[k];
}

#define DEFINE_PASS(name, is_last)                                                               \
    KERNEL name(global const Partial *source, global void *restrict out, global Partial *totals, \
                global const Partial *ends, PARAMETERS(Walk, walk), PARAMETERS(Inputs, in)) {    \
        UNPACK_PARAMETERS(Walk, walk);                                                           \
        UNPACK_PARAMETERS(Inputs, in);                                                           \
        Buffers buffers = {source, out, totals, ends};                                           \
        FOR_EACH_INDEX(item, walk.outer * walk.parts * ceil_div(walk.inner, WIDTH)) {            \
            if (walk.is_of_totals) walk_part(&in, &walk, buffers, item, is_last, true);          \
            else walk_part(&in, &walk, buffers, item, is_last, false);                           \
        }                                                                                        \
    }

DEFINE_PASS(PASTE(NAME, _totals), false)
DEFINE_PASS(NAME, true)
