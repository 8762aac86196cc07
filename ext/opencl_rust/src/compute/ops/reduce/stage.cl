
/* A reduction of the last axis, as a stage of `rows.cl`. It gives the results from `first` to `end`. */
INLINE void stage(ulong first, ulong end, local ulong *scratch, global void *out, ulong length, uint lanes,
                  const Inputs *in) {
    Target target = {out, false, length};
#if SERIAL
    reduce_rows(in, target, first, end, lanes, 0, 1);
#else
    reduce_rows(in, target, first, end, min(lanes, (uint)GROUP), 0, 1, (local Partial *)scratch);
#endif
}
