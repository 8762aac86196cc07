/* Running totals along the middle axis of the shape (outer, length, inner), where one work-item walks `share` steps
 * of WIDTH neighbouring lanes. The first kernel totals each of those `parts`. The host has the totals scanned into
 * `ends`, and the second kernel starts from those.
 *
 * With KEEPS_RISING, a sum that the rest of its part does not lower is held to where the next part starts, which was
 * added up in another order. */

#define WIDTH (SERIAL ? 64 : 1)
#define SIZES ulong outer, ulong length, ulong inner, ulong parts, ulong share

INLINE void walk(global OUT *restrict out, global R *totals, global const R *ends, bool is_last, SIZES INPUTS) {
    ulong blocks = quotient_up(inner, WIDTH);
    EACH(item, outer * parts * blocks) {
        ulong segment = quotient(item, blocks), left = (item - segment * blocks) * WIDTH;
        ulong slab = quotient(segment, parts), part = segment - slab * parts;
        ulong slot = segment * inner + left, end = min((part + 1) * share, length);
        uint width = SERIAL ? min((ulong)WIDTH, inner - left) : 1;
        R own[WIDTH], base[WIDTH], total[WIDTH], next[WIDTH];
        for (uint k = 0; k < width; k++) {
            own[k] = IDENTITY;
            base[k] = is_last && part ? ends[slot - inner + k] : (R)(IDENTITY);
#if KEEPS_RISING
            total[k] = is_last && parts > 1 ? totals[slot + k] : 0;
            next[k] = is_last && parts > 1 ? ends[slot + k] : INFINITY;
#endif
        }
#if !SERIAL
#pragma unroll 4
#endif
        for (ulong step = part * share; step < end; step++) {
            ulong i = (slab * length + step) * inner + left;
            for (uint k = 0; k < width; k++) {
                own[k] = JOIN(own[k], element(i + k PASS));
                R sum = part ? JOIN(base[k], own[k]) : own[k];
#if KEEPS_RISING
                sum = (own[k] <= total[k]) & (sum > next[k]) ? next[k] : sum;
#endif
                if (is_last) out[i + k] = (OUT)sum;
            }
        }
        if (!is_last)
            for (uint k = 0; k < width; k++) totals[slot + k] = own[k];
    }
}

KERNEL PASTE(NAME, _totals)(global OUT *out, global R *totals, global const R *ends, SIZES INPUTS) {
    walk(out, totals, ends, false, outer, length, inner, parts, share PASS);
}

KERNEL NAME(global OUT *out, global R *totals, global const R *ends, SIZES INPUTS) {
    walk(out, totals, ends, true, outer, length, inner, parts, share PASS);
}
