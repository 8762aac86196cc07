/* A reduction of the last axis, as a stage of `rows.cl`. It gives the results from `first` to `end`. */

INLINE void stage(ulong first, ulong end, local ulong *scratch, global void *target, ulong length, uint lanes INPUTS) {
#if SERIAL
    for (; first < end; first += lanes)
        fold_item(target, first, min((ulong)lanes, end - first), 0, length, first, length, lanes, 1 PASS);
#else
    lanes = min(lanes, (uint)GROUP);
    uint bits = 31 - clz(lanes), lane = get_local_id(0) & (lanes - 1);
    do {
        ulong result = first + (get_local_id(0) >> bits);
        Partial own = NOTHING;
        if (result < end) own = fold_share(result * length, length, lane, lanes PASS);
        own = join_lanes(own, lane, lanes, 1, (local R *)scratch, (local EXTRA *)(scratch + GROUP));
        if (lane == 0 && result < end) deliver(own, target, result, length, 1);
        SYNC;
    } while ((first += GROUP >> bits) < end);
#endif
}
