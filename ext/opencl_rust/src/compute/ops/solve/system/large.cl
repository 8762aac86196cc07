
/* The steps of systems whose LU takes launches of its own. A work-group takes one of the `lines` of a system. Each step
 * is a kernel, since PoCL compiles barriers wrongly that lie behind a choice among them. */

#if SERIAL
#define EACH_LINE(item, count) EACH(item, count)
#else
#define EACH_LINE(item, count) ulong item = GROUP_ID;
#endif

/* Defines a kernel that does `step` with `systems`, `work` and `line`. */
#define DEFINE_STEP(suffix, step)                                                                                  \
    KERNEL PASTE(NAME, suffix)(PARAMETERS(Systems, systems), MATRIX(copy), global int *scales, global int *pivots, \
                               global PART *squares, ulong count, ulong lines) {                                   \
        local PART scratch[GROUP];                                                                                 \
        RECEIVE(Systems, systems);                                                                                 \
        long size = systems.counts.size, columns = size + systems.counts.probes + systems.counts.sides;            \
        EACH_LINE(item, count * lines) {                                                                           \
            ulong number = quotient(item, lines), line = item - number * lines;                                    \
            global int *own = scales + number * (size + columns);                                                  \
            const Work work = {number, copy + copy_offset + (long)number * copy_batch, copy_across, own,           \
                               own + size, pivots + number * size,                                                 \
                               squares + number * (size + systems.counts.probes), scratch};                        \
            step;                                                                                                  \
        }                                                                                                          \
    }

INLINE void store_row(const Systems *systems, const Work *work, int row) {
    if (systems->counts.wanted == WANTS_DETERMINANT && LEADS_LINE) store_determinant(systems, work);
    for (long column = get_local_id(0); column < solution_width(systems); column += GROUP) store_solution(systems, work, row, column);
}

DEFINE_STEP(_scale_rows, find_row_scale(&systems, &work, line))
DEFINE_STEP(_load, load_column(&systems, &work, line))
DEFINE_STEP(_add_squares, add_squares(&systems, &work, line))
DEFINE_STEP(_judge, judge(&systems, &work))
DEFINE_STEP(_store, store_row(&systems, &work, line))
