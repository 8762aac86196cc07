/* Shared by every template. SERIAL is 1 for the CPU shape, where a work-group is one work-item that
 * walks a contiguous share, and 0 for the GPU shape, where neighbours take neighbouring elements. */

#if SERIAL
#define GROUP 1
#define EACH(i, count)                                                                        \
    for (ulong share_ = ((count) + get_global_size(0) - 1) / get_global_size(0),              \
               i = get_global_id(0) * share_, end_ = min(i + share_, (ulong)(count));         \
         i < end_; i++)
#else
#define GROUP 256
#define EACH(i, count) for (ulong i = get_global_id(0); i < (count); i += get_global_size(0))
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

/* Defines `T name(T value, local T *scratch, T *total)`: the sum of the values of the work-items before
 * this one. All work-items of a group call it, with room for 2 * GROUP values. */
#define DEFINE_GROUP_SCAN(name, T)                                                            \
    T name(T value, local T *scratch, T *total) {                                             \
        uint id = get_local_id(0), side = 0;                                                  \
        SYNC;                                                                                 \
        scratch[id] = value;                                                                  \
        SYNC;                                                                                 \
        _Pragma("unroll") for (uint step = 1; step < GROUP; step *= 2) {                      \
            if (id >= step) value += scratch[side + id - step];                               \
            side ^= GROUP;                                                                    \
            scratch[side + id] = value;                                                       \
            SYNC;                                                                             \
        }                                                                                     \
        *total = scratch[side + GROUP - 1];                                                   \
        return id ? scratch[side + id - 1] : 0;                                               \
    }
