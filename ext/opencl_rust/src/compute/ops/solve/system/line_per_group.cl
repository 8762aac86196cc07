
/* Configures `steps.cl` for a working copy in global memory, where a work-group shares each row or column (a line). */

#define SPACE global
#define INDEX long
#define EACH_IN_LINE(i, count) for (int i = get_local_id(0); i < (count); i += GROUP_SIZE)
#define IS_LINE_LEADER (get_local_id(0) == 0)

/* Defines `name(value, scratch)`, an all-reduce: every work-item gets the values of the whole work-group, combined by
 * `combine`. */
#define DEFINE_ALL_REDUCE(name, combine)                                             \
    INLINE PART name(PART value, local PART *scratch) {                              \
        uint id = get_local_id(0);                                                   \
        for (uint step = 1; step < GROUP_SIZE; step *= 2) {                          \
            LOCAL_BARRIER;                                                           \
            scratch[id] = value;                                                     \
            LOCAL_BARRIER;                                                           \
            value = combine(scratch[id & ~step], scratch[(id | step) % GROUP_SIZE]); \
        }                                                                            \
        return value;                                                                \
    }

DEFINE_ALL_REDUCE(line_max, MAX_OF)
DEFINE_ALL_REDUCE(line_sum, PLUS)
