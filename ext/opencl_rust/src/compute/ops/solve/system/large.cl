
/* The steps of systems whose LU takes launches of its own. One kernel does them all, since each more would take as long
 * to build. A work-group takes one of the `lines` of a system. */

/* As `Step` in `launch.rs`. */
#define FIND_ROW_SCALES 0
#define LOAD_COLUMNS 1
#define ADD_SQUARES 2
#define FINISH 3

KERNEL NAME(PARAMETERS(Systems, systems), MATRIX(copy), global int *scales, global int *pivots, global PART *squares,
            ulong count, ulong lines, uint step) {
    local PART scratch[GROUP];
    RECEIVE(Systems, systems);
    long size = systems.counts.size, columns = size + systems.counts.probes + systems.counts.sides;
#if SERIAL
    EACH(item, count * lines)
#else
    ulong item = GROUP_ID;
#endif
    {
        ulong number = quotient(item, lines), line = item - number * lines;
        global int *own = scales + number * (size + columns);
        const Work work = {number, copy + copy_offset + (long)number * copy_batch, copy_across, own, own + size,
                           pivots + number * size, squares + number * (size + systems.counts.probes), scratch};
        if (step == FIND_ROW_SCALES) {
            find_row_scale(&systems, &work, line);
        } else if (step == LOAD_COLUMNS) {
            load_column(&systems, &work, line);
        } else if (step == ADD_SQUARES) {
            add_squares(&systems, &work, line);
        } else if (systems.counts.wanted == WANTS_DETERMINANT) {
            if (LEADS_LINE) store_determinant(&systems, &work);
        } else if (line == 0) {
            judge(&systems, &work);
        } else {
            for (long column = get_local_id(0); column < solution_width(&systems); column += GROUP)
                store_solution(&systems, &work, line - 1, column);
        }
    }
}
