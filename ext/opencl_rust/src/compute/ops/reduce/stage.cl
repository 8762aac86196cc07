
/* A reduction of the last axis, as a stage of the fused row kernel `programs/rows.cl`. It writes the results from
 * `first` to `end`. */
INLINE void stage(ulong first, ulong end, local ulong *scratch, global void *out, ulong length, uint parallelism,
                  const Inputs *in) {
    Target target = {out, false, length};
#if IS_CPU_VARIANT
    reduce_rows(in, target, first, end, parallelism, 0, 1);
#else
    reduce_rows(in, target, first, end, min(parallelism, (uint)GROUP_SIZE), 0, 1, (local Partial *)scratch);
#endif
}
