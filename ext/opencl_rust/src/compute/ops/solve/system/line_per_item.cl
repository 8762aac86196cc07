
/* Configures `steps.cl` for a working copy in local memory, where one work-item takes a whole row or column (a line).
 * Reductions over a line are then trivial. */

#define SPACE local
#define INDEX int
#define EACH_IN_LINE(i, count) VECTORIZE_SHORT_LOOP for (int i = 0; i < (count); i++)
#define IS_LINE_LEADER true
#define line_max(value, scratch) (value)
#define line_sum(value, scratch) (value)
