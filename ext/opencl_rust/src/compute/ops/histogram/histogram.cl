/* Counts how often each bin number occurs among the input values. Negative values are skipped. The first LOCAL_BINS
 * bins are privatized: each work-group counts them in local memory, and adds its counts to the global counters at
 * the end, so that work-items do not all contend for the same few counters. */

#define LOCAL_BINS 4096

INLINE void count_bin(int bin, local uint *local_counts, global uint *counts) {
    if (bin >= LOCAL_BINS) atomic_inc(&counts[bin]);
#if IS_CPU_VARIANT
    else if (bin >= 0) local_counts[bin]++;
#else
    else if (bin >= 0) atomic_inc(&local_counts[bin]);
#endif
}

KERNEL NAME(global uint *counts, uint bins, ulong count, PARAMETERS(Inputs, in)) {
    UNPACK_PARAMETERS(Inputs, in);
    local uint local_counts[LOCAL_BINS];
    uint id = get_local_id(0), local_bins = min(bins, (uint)LOCAL_BINS);
    for (uint bin = id; bin < local_bins; bin += GROUP_SIZE) local_counts[bin] = 0;
    LOCAL_BARRIER;
    FOR_EACH_INDEX(i, count / 4) {
        int4 four = four_elements(&in, 4 * i);
        count_bin(four.x, local_counts, counts), count_bin(four.y, local_counts, counts);
        count_bin(four.z, local_counts, counts), count_bin(four.w, local_counts, counts);
    }
    FOR_EACH_INDEX(i, count % 4) count_bin(element(&in, count - 1 - i), local_counts, counts);
    LOCAL_BARRIER;
    for (uint bin = id; bin < local_bins; bin += GROUP_SIZE)
        if (local_counts[bin]) atomic_add(&counts[bin], local_counts[bin]);
}
