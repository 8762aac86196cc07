
/* One team for each small system does all its steps, with the LU between them. A work-item takes whole columns. */

/* One step of the elimination. Column `j` is only read until the others have their multipliers. */
INLINE void eliminate_column(const Team *team, const Work *work, local NUMBER *multipliers, int j, int size, int columns) {
    local NUMBER *own = column_of(work, j);
    int pivot = j;
    PART best = -1;
    for (int row = j; row < size; row++) {
        PART candidate = as_candidate(own[row]);
        if (candidate > best) pivot = row, best = candidate;
    }
    NUMBER top = own[j], diagonal = own[pivot];
    SHARE_IN(*team, row, j + 1, size) multipliers[row] = below_pivot(row == pivot ? top : own[row], diagonal);
    if (team->lane == 0) work->pivots[j] = pivot;
    TEAM_SYNC;
    SHARE_IN(*team, column, 0, columns) {
        local NUMBER *restrict other = column_of(work, column);
        NUMBER factor = other[pivot];
        other[pivot] = other[j], other[j] = factor;
        if (column < j) continue;
        SHORT_LOOP for (int row = j + 1; row < size; row++)
            other[row] = column == j ? multipliers[row] : multiply_add(-multipliers[row], factor, other[row]);
    }
    TEAM_SYNC;
}

/* Turns a column into the x for which U x is that. */
INLINE void back_substitute(const Work *work, local NUMBER *restrict x, int size) {
    for (int j = size - 1; j >= 0; j--) {
        local const NUMBER *upper = column_of(work, j);
        NUMBER known = x[j] = over(x[j], upper[j]);
        SHORT_LOOP for (int row = 0; row < j; row++) x[row] = multiply_add(-upper[row], known, x[row]);
    }
}

KERNEL NAME(PARAMETERS(Systems, systems), PARAMETERS(Teams, teams)) {
    local NUMBER room[ROOM];
    RECEIVE(Systems, systems);
    RECEIVE(Teams, teams);
    int size = systems.counts.size, probes = systems.counts.probes, columns = size + probes + systems.counts.sides;
    EACH_TEAM(team, teams, room) {
        /* As `Counts::room` has it. With an odd pitch, neighbouring columns begin in different banks. */
        local NUMBER *multipliers = team.room + (size | 1) * columns;
        local PART *squares = (local PART *)(multipliers + size);
        local int *scales = (local int *)(squares + size + probes);
        const Work work = {team.number, team.room, size | 1, scales, scales + 2 * size, scales + size, squares, 0};

        SHARE_IN(team, row, 0, size) find_row_scale(&systems, &work, row);
        TEAM_SYNC;
        SHARE_IN(team, column, 0, columns) load_column(&systems, &work, column);
        TEAM_SYNC;
        int j = 0;
        do eliminate_column(&team, &work, multipliers, j, size, columns);
        while (++j < size);
        SHARE_IN(team, column, size, columns) back_substitute(&work, column_of(&work, column), size);
        TEAM_SYNC;
        SHARE_IN(team, line, 0, probes ? size + probes : 0) add_squares(&systems, &work, line);
        TEAM_SYNC;

        int width = team.exists ? solution_width(&systems) : 0;
        SHARE_IN(team, index, 0, size * width) store_solution(&systems, &work, index / width, index % width);
        if (team.exists && team.lane == 0) {
            if (systems.counts.wanted == WANTS_DETERMINANT) store_determinant(&systems, &work);
            else judge(&systems, &work);
        }
    }
}
