
/* Solves small systems in local memory in one launch, with one sub-group of work-items for each system: equilibration,
 * LU with partial pivoting, back substitution and the condition check. A work-item takes whole columns. */

/* Step `j` of Gaussian elimination with partial pivoting, over all `columns` of the working copy. Column `j` is not
 * written until all its multipliers have been computed. */
INLINE void eliminate_column(const Subgroup *subgroup, const Workspace *work, local NUMBER *multipliers, int j,
                             int size, int columns) {
    local NUMBER *column_j = column_of(work, j);
    int pivot = j;
    PART best = -1;
    for (int row = j; row < size; row++) {
        PART candidate = pivot_magnitude(column_j[row]);
        if (candidate > best) pivot = row, best = candidate;
    }
    NUMBER top = column_j[j], diagonal = column_j[pivot];
    SHARE_IN(*subgroup, row, j + 1, size)
        multipliers[row] = lu_multiplier(row == pivot ? top : column_j[row], diagonal);
    if (subgroup->member == 0) work->pivots[j] = pivot;
    SUBGROUP_SYNC;
    SHARE_IN(*subgroup, column, 0, columns) {
        local NUMBER *restrict target = column_of(work, column);
        NUMBER factor = target[pivot];
        target[pivot] = target[j], target[j] = factor;
        if (column < j) continue;
        VECTORIZE_SHORT_LOOP for (int row = j + 1; row < size; row++)
            target[row] = column == j ? multipliers[row] : multiply_add(-multipliers[row], factor, target[row]);
    }
    SUBGROUP_SYNC;
}

/* Overwrites the column `x` with `inverse(U) x`. */
INLINE void back_substitute(const Workspace *work, local NUMBER *restrict x, int size) {
    for (int j = size - 1; j >= 0; j--) {
        local const NUMBER *upper = column_of(work, j);
        NUMBER known = x[j] = divide(x[j], upper[j]);
        VECTORIZE_SHORT_LOOP for (int row = 0; row < j; row++) x[row] = multiply_add(-upper[row], known, x[row]);
    }
}

KERNEL NAME(PARAMETERS(Systems, systems), PARAMETERS(Subgroups, subgroups)) {
    local NUMBER memory[LOCAL_ELEMENTS];
    UNPACK_PARAMETERS(Systems, systems);
    UNPACK_PARAMETERS(Subgroups, subgroups);
    int size = systems.counts.size, probes = systems.counts.probes, columns = size + probes + systems.counts.rhs_count;
    EACH_SUBGROUP(subgroup, subgroups, memory) {
        /* This layout must fit `Counts::local_elements`. With an odd pitch, neighbouring columns begin in different
         * banks. */
        local NUMBER *multipliers = subgroup.memory + (size | 1) * columns;
        local PART *squares = (local PART *)(multipliers + size);
        local int *scales = (local int *)(squares + size + probes);
        const Workspace work =
            {subgroup.batch, subgroup.memory, size | 1, scales, scales + 2 * size, scales + size, squares, 0};

        SHARE_IN(subgroup, row, 0, size) find_row_scale(&systems, &work, row);
        SUBGROUP_SYNC;
        SHARE_IN(subgroup, column, 0, columns) load_column(&systems, &work, column);
        SUBGROUP_SYNC;
        int j = 0;
        do eliminate_column(&subgroup, &work, multipliers, j, size, columns);
        while (++j < size);
        SHARE_IN(subgroup, column, size, columns) back_substitute(&work, column_of(&work, column), size);
        SUBGROUP_SYNC;
        SHARE_IN(subgroup, line, 0, probes ? size + probes : 0) sum_squares(&systems, &work, line);
        SUBGROUP_SYNC;

        int width = subgroup.is_active ? solution_width(&systems) : 0;
        SHARE_IN(subgroup, index, 0, size * width) store_solution(&systems, &work, index / width, index % width);
        if (subgroup.is_active && subgroup.member == 0) {
            if (systems.counts.output == OUTPUT_DETERMINANT) store_determinant(&systems, &work);
            else check_condition(&systems, &work);
        }
    }
}
