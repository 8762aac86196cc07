
/* Resizes one axis with a box filter. Each new pixel is the mean of the old pixels under a window around its centre,
 * weighted by their overlap with the window. The window is as wide as a new or an old pixel, whichever is wider: so
 * enlarging interpolates linearly, and shrinking averages areas.
 *
 * Positions are counted in units that make every edge an integer: an old pixel is `2 * length` units wide, and a new
 * pixel `2 * old`. For `old` = 3 and `length` = 2:
 *
 *   old pixels   [0, 4)  [4, 8)  [8, 12)
 *   new pixel 0  [0, 6) = 4/6 of old pixel 0 + 2/6 of old pixel 1 */

#if READS_HALVES
#define READ_PIXEL(from) opencl_rust_load_half(from)
#else
#define READ_PIXEL(from) ((NUMBER)*(from))
#endif

/* Writes one part of the sum for new pixel `index` of a line of `pixels`: at most MAX_TAPS old pixels. It does so
 * for `count` inner elements, which lie `stride` apart. */
INLINE void resample(const Resampling *sizes, global const PIXEL *restrict pixels, global NUMBER *restrict out,
                     long index,
                     long part, uint count, ulong stride) {
    long width = 2 * sizes->length, radius = max(sizes->old, sizes->length);
    long start = (2 * index + 1) * sizes->old - radius, end = start + 2 * radius;
    long tap = fast_div(start + width, width) - 1 + part * MAX_TAPS, last = tap + MAX_TAPS - 1;
    NUMBER sums[RUN];
    for (uint k = 0; k < (RUN == 4 ? 4 : count); k++) sums[k] = ZERO;
    for (long edge = tap * width; edge < end && tap <= last; tap++, edge += width) {
        PART weight = OVER((PART)(uint)(MIN_OF(edge + width, end) - MAX_OF(edge, start)), (PART)(uint)(2 * radius));
        /* Beyond its ends, a line repeats its first and its last pixel. */
        global const PIXEL *from = pixels + MAX_OF(0, MIN_OF(tap, (long)sizes->old - 1)) * sizes->inner;
        for (uint k = 0; k < (RUN == 4 ? 4 : count); k++)
            sums[k] += READ_PIXEL(from + (k < count ? k : 0) * stride) * weight;
    }
    for (uint k = 0; k < (RUN == 4 ? 4 : count); k++)
        if (k < count) out[k * stride] = sums[k];
}

/* A work-item takes up to RUN inner elements of one part of one new pixel. In the GPU variant, neighbouring
 * work-items take neighbouring elements. In the CPU variant, each takes a contiguous run. */
KERNEL NAME(global const PIXEL *restrict pixels, ulong offset, global NUMBER *restrict out,
            PARAMETERS(Resampling, sizes)) {
    UNPACK_PARAMETERS(Resampling, sizes);
    FOR_EACH_INDEX(item, sizes.outer * sizes.length * sizes.parts * sizes.runs) {
        ulong slot = sizes.runs == 1 ? item : fast_div(item, sizes.runs), run = item - slot * sizes.runs;
        ulong pixel = sizes.parts == 1 ? slot : fast_div(slot, sizes.parts), line = fast_div(pixel, sizes.length);
        ulong first = IS_CPU_VARIANT ? run * RUN : run, stride = IS_CPU_VARIANT ? 1 : sizes.runs, remaining = sizes.inner - first;
        uint count = IS_CPU_VARIANT ? MIN_OF(remaining, RUN)
                            : 1 + (remaining > stride) + (remaining > 2 * stride) + (remaining > 3 * stride);
        resample(&sizes, pixels + offset + line * sizes.old * sizes.inner + first, out + slot * sizes.inner + first,
                 pixel - line * sizes.length, slot - pixel * sizes.parts, count, stride);
    }
}
