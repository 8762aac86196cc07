
/* What `steps.cl` needs where the working copy lies in global memory, and a work-group shares each line. */

#define SPACE global
#define INDEX long
#define EACH_ALONG(i, count) for (int i = get_local_id(0); i < (count); i += GROUP)
#define LEADS_LINE (get_local_id(0) == 0)

/* Defines `name(value, scratch)`, which gives every work-item the values of all, joined by `join`. */
#define DEFINE_LINE_JOIN(name, join)                                       \
    INLINE PART name(PART value, local PART *scratch) {                    \
        uint id = get_local_id(0);                                         \
        for (uint step = 1; step < GROUP; step *= 2) {                     \
            SYNC;                                                          \
            scratch[id] = value;                                           \
            SYNC;                                                          \
            value = join(scratch[id & ~step], scratch[(id | step) % GROUP]); \
        }                                                                  \
        return value;                                                      \
    }

DEFINE_LINE_JOIN(line_max, MOST)
DEFINE_LINE_JOIN(line_sum, PLUS)
