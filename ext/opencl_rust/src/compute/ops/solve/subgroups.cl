
/* Divides a work-group into sub-groups of work-items, each of which keeps one small matrix in local memory. These are
 * plain ranges of local ids, not OpenCL's built-in sub-groups, so they synchronize by the work-group's barrier. In the
 * CPU variant a sub-group is a single work-item, which takes one matrix after another. */

typedef struct {
    /* The work-item's index in the sub-group, and the number of work-items in the sub-group. */
    uint member, items;
    /* The index of the sub-group's matrix. A sub-group past the end of the batch is not active: it repeats the last
     * matrix, so that it reaches every barrier, and writes no results. */
    ulong batch;
    bool is_active;
    local NUMBER *memory;
} Subgroup;

#if IS_CPU_VARIANT
#define SUBGROUP_SYNC
#define EACH_SUBGROUP(subgroup, subgroups, all_memory) \
    FOR_EACH_INDEX(batch_, (subgroups).matrices)       \
        for (Subgroup subgroup = {0, 1, batch_, true, all_memory}; subgroup.is_active; subgroup.is_active = false)
#else
#define SUBGROUP_SYNC LOCAL_BARRIER
#define EACH_SUBGROUP(subgroup, subgroups, all_memory) const Subgroup subgroup = find_subgroup(subgroups, all_memory);

INLINE Subgroup find_subgroup(Subgroups subgroups, local NUMBER *memory) {
    uint id = get_local_id(0), items = min(subgroups.items, (uint)GROUP_SIZE), slot = id / items;
    ulong batch = GROUP_ID * (GROUP_SIZE / items) + slot;
    return (Subgroup){id % items, items, min(batch, subgroups.matrices - 1), batch < subgroups.matrices,
                      memory + slot * subgroups.local_elements};
}
#endif

/* A loop from `first` to `end - 1`, whose indices the work-items of a sub-group take in turn. */
#define SHARE_IN(subgroup, i, first, end)                                       \
    for (int i = (first) + (IS_CPU_VARIANT ? 0 : (subgroup).member); i < (end); \
         i += IS_CPU_VARIANT ? 1 : (subgroup).items)
