
/* The kernels before and after the blocked LU of systems that do not fit local memory. On a GPU, a work-group takes one
 * of the `lines` (rows or columns) of one system. Each step is a separate kernel, because PoCL miscompiles barriers
 * that lie behind a choice among the steps. */

#if IS_CPU_VARIANT
#define EACH_LINE(item, count) FOR_EACH_INDEX(item, count)
#else
#define EACH_LINE(item, count) ulong item = GROUP_ID;
#endif

/* Defines a kernel that runs the statement `step` for each line. The statement can use `systems`, `work` and `line`. */
#define DEFINE_STEP(suffix, step)                                                                                  \
    KERNEL PASTE(NAME, suffix)(PARAMETERS(Systems, systems), MATRIX(copy), global int *scales, global int *pivots, \
                               global PART *squares, ulong count, ulong lines) {                                   \
        local PART scratch[GROUP_SIZE];                                                                            \
        UNPACK_PARAMETERS(Systems, systems);                                                                       \
        long size = systems.counts.size, columns = size + systems.counts.probes + systems.counts.rhs_count;        \
        EACH_LINE(item, count * lines) {                                                                           \
            ulong batch = fast_div(item, lines), line = item - batch * lines;                                      \
            global int *row_scales = scales + batch * (size + columns);                                            \
            const Workspace work = {batch, copy + copy_offset + (long)batch * copy_batch, copy_across, row_scales, \
                               row_scales + size, pivots + batch * size,                                           \
                               squares + batch * (size + systems.counts.probes), scratch};                         \
            step;                                                                                                  \
        }                                                                                                          \
    }

/* Writes one row of the solution, or the determinant. */
INLINE void store_row(const Systems *systems, const Workspace *work, int row) {
    if (systems->counts.output == OUTPUT_DETERMINANT && IS_LINE_LEADER) store_determinant(systems, work);
    for (long column = get_local_id(0); column < solution_width(systems); column += GROUP_SIZE)
        store_solution(systems, work, row, column);
}

DEFINE_STEP(_scale_rows, find_row_scale(&systems, &work, line))
DEFINE_STEP(_load, load_column(&systems, &work, line))
DEFINE_STEP(_add_squares, sum_squares(&systems, &work, line))
DEFINE_STEP(_judge, check_condition(&systems, &work))
DEFINE_STEP(_store, store_row(&systems, &work, line))
