/* Counts values, each of which is the number of a bin or negative. Up to LOCAL_BINS bins are counted in local
 * memory first, so that work-items do not all meet at the same few global counters. */

#define LOCAL_BINS 4096

INLINE void note(int bin, local uint *tally, global uint *counts) {
    if (bin >= LOCAL_BINS) atomic_inc(&counts[bin]);
#if SERIAL
    else if (bin >= 0) tally[bin]++;
#else
    else if (bin >= 0) atomic_inc(&tally[bin]);
#endif
}

KERNEL NAME(global uint *counts, uint bins, ulong count, PARAMETERS(Inputs, in)) {
    RECEIVE(Inputs, in);
    local uint tally[LOCAL_BINS];
    uint id = get_local_id(0), near = min(bins, (uint)LOCAL_BINS);
    for (uint bin = id; bin < near; bin += GROUP) tally[bin] = 0;
    SYNC;
    EACH(i, count / 4) {
        int4 four = four_from(&in, 4 * i);
        note(four.x, tally, counts), note(four.y, tally, counts), note(four.z, tally, counts), note(four.w, tally, counts);
    }
    EACH(i, count % 4) note(element(&in, count - 1 - i), tally, counts);
    SYNC;
    for (uint bin = id; bin < near; bin += GROUP)
        if (tally[bin]) atomic_add(&counts[bin], tally[bin]);
}
