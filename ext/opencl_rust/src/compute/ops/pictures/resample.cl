
/* Each new pixel is the mean over a window about its centre, as wide as a new or an old pixel, whichever is wider. An old
 * pixel is `2 * length` units wide here, so that all edges are whole. */

#if READS_HALVES
#define READ_PIXEL(from) opencl_rust_load_half(from)
#else
#define READ_PIXEL(from) ((NUMBER)*(from))
#endif

/* Writes one part of new pixel `index` of a line of `pixels`, for `count` inner elements that lie `apart`. */
INLINE void resample(const Resampling *sizes, global const PIXEL *restrict pixels, global NUMBER *restrict out, long index,
                     long part, uint count, ulong apart) {
    long width = 2 * sizes->length, reach = max(sizes->old, sizes->length);
    long start = (2 * index + 1) * sizes->old - reach, end = start + 2 * reach;
    long tap = quotient(start + width, width) - 1 + part * MAX_TAPS, last = tap + MAX_TAPS - 1;
    NUMBER sums[RUN];
    for (uint k = 0; k < (RUN == 4 ? 4 : count); k++) sums[k] = ZERO;
    for (long edge = tap * width; edge < end && tap <= last; tap++, edge += width) {
        PART weight = OVER((PART)(uint)(LEAST(edge + width, end) - MOST(edge, start)), (PART)(uint)(2 * reach));
        /* Beyond its ends, a line repeats its first and its last pixel. */
        global const PIXEL *from = pixels + MOST(0, LEAST(tap, (long)sizes->old - 1)) * sizes->inner;
        for (uint k = 0; k < (RUN == 4 ? 4 : count); k++) sums[k] += READ_PIXEL(from + (k < count ? k : 0) * apart) * weight;
    }
    for (uint k = 0; k < (RUN == 4 ? 4 : count); k++)
        if (k < count) out[k * apart] = sums[k];
}

/* In the GPU shape, neighbouring work-items take neighbouring elements. In the CPU shape, each takes a run of them. */
KERNEL NAME(global const PIXEL *restrict pixels, ulong offset, global NUMBER *restrict out, PARAMETERS(Resampling, sizes)) {
    RECEIVE(Resampling, sizes);
    EACH(item, sizes.outer * sizes.length * sizes.parts * sizes.runs) {
        ulong slot = sizes.runs == 1 ? item : quotient(item, sizes.runs), run = item - slot * sizes.runs;
        ulong pixel = sizes.parts == 1 ? slot : quotient(slot, sizes.parts), line = quotient(pixel, sizes.length);
        ulong first = SERIAL ? run * RUN : run, apart = SERIAL ? 1 : sizes.runs, left = sizes.inner - first;
        uint count = SERIAL ? LEAST(left, RUN) : 1 + (left > apart) + (left > 2 * apart) + (left > 3 * apart);
        resample(&sizes, pixels + offset + line * sizes.old * sizes.inner + first, out + slot * sizes.inner + first,
                 pixel - line * sizes.length, slot - pixel * sizes.parts, count, apart);
    }
}
