/* Running totals along the middle axis of the shape (outer, length, inner), where one work-item walks `share` steps
 * of WIDTH neighbouring lanes. The first kernel totals each of those `parts`. The host has the totals scanned, and
 * the second kernel starts from them. */

#define WIDTH (SERIAL ? 64 : 1)
#define SIZES ulong outer, ulong length, ulong inner, ulong parts, ulong share

INLINE void walk(global OUT *restrict out, global R *totals, bool is_last, SIZES INPUTS) {
    ulong blocks = quotient_up(inner, WIDTH);
    EACH(item, outer * parts * blocks) {
        ulong stretch = quotient(item, blocks), left = (item - stretch * blocks) * WIDTH;
        ulong slab = quotient(stretch, parts), part = stretch - slab * parts;
        ulong slot = stretch * inner + left, end = min((part + 1) * share, length);
        uint width = SERIAL ? min((ulong)WIDTH, inner - left) : 1;
        R own[WIDTH];
        for (uint k = 0; k < width; k++) own[k] = is_last && part ? totals[slot - inner + k] : (R)(IDENTITY);
#if !SERIAL
#pragma unroll 4
#endif
        for (ulong step = part * share; step < end; step++) {
            ulong i = (slab * length + step) * inner + left;
            for (uint k = 0; k < width; k++) {
                own[k] = JOIN(own[k], element(i + k PASS));
                if (is_last) out[i + k] = (OUT)own[k];
            }
        }
        if (!is_last)
            for (uint k = 0; k < width; k++) totals[slot + k] = own[k];
    }
}

KERNEL PASTE(NAME, _totals)(global OUT *out, global R *totals, SIZES INPUTS) {
    walk(out, totals, false, outer, length, inner, parts, share PASS);
}

KERNEL NAME(global OUT *out, global R *totals, SIZES INPUTS) {
    walk(out, totals, true, outer, length, inner, parts, share PASS);
}
