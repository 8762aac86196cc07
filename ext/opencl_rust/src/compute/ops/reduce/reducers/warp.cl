
/* On NVIDIA's GPUs, the work-items of a warp exchange a reduction's partial results, of the reducer's type
 * `Partial`, by shuffle instructions, with no barrier. */
#if defined(OPENCL_RUST_PTX) && GROUP_SIZE >= 32
#define HAS_WARPS 1

/* Returns the `partial` of another work-item of this warp: the one whose local id has the low five bits of `other`. */
INLINE Partial from_work_item(Partial partial, uint other) {
    union { Partial partial; uint words[(sizeof(Partial) + 3) / 4]; } held = {partial};
    UNROLL for (uint k = 0; 4 * k < sizeof(Partial); k++)
        asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(held.words[k]) : "r"(other));
    return held.partial;
}
#else
#define HAS_WARPS 0
#endif
