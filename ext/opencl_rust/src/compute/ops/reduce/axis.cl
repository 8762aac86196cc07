/* What a reduction does with one axis, alone or as a stage of a kernel for rows. Both add in the same order. */

/* Where results go: to an array of OUT, or if an axis is dealt out among several parts, to one of partials. */
typedef struct {
    global void *slots;
    bool takes_partials;
    ulong length;
} Target;

INLINE void write_result(Target target, ulong slot, Partial own) {
    if (target.takes_partials) ((global Partial *)target.slots)[slot] = own;
    else ((global OUT *)target.slots)[slot] = finish(own, target.length);
}
