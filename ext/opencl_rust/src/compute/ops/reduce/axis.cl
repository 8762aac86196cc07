/* The reduction of a contiguous axis, which `axis_cpu.cl` or `axis_gpu.cl` completes. Both the reduction's own
 * kernel and its stage in a fused row kernel use this code, so that they add in the same order. A lane is the
 * elements that make one result. A Partial is the accumulator of the reducer: see `reducers/common.cl`. */

/* Where results go: to an array of OUT, or if each lane is split into several parts, to an array of partials. */
typedef struct {
    global void *slots;
    bool takes_partials;
    ulong length;
} Target;

INLINE void write_result(Target target, ulong slot, Partial partial) {
    if (target.takes_partials) ((global Partial *)target.slots)[slot] = partial;
    else ((global OUT *)target.slots)[slot] = finish(partial, target.length);
}
