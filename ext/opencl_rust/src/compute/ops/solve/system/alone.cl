
/* What `steps.cl` needs where the working copy lies in local memory, and one work-item takes a whole line. */

#define SPACE local
#define INDEX int
#define EACH_ALONG(i, count) SHORT_LOOP for (int i = 0; i < (count); i++)
#define LEADS_LINE true
#define line_max(value, scratch) (value)
#define line_sum(value, scratch) (value)
