/* The product for vectors, a few columns and small matrices, which read each element so seldom that tiles would not
 * pay. A unit of work is UNIT_ROWS rows of one column of one job. K is dealt out to `lanes` partial sums in the
 * same way however the operands lie in memory, so the rounding is the same too. */

#define FIND_UNIT(unit)                                                                   \
    ulong units_down = (rows + UNIT_ROWS - 1) / UNIT_ROWS;                                \
    ulong band = quotient(unit, columns), job = quotient(band, units_down);               \
    long column = unit - band * columns, top = (band - job * units_down) * UNIT_ROWS;     \
    int height = LEAST(rows - top, UNIT_ROWS);                                            \
    FIND_JOB(job);                                                                        \
    a += top * left_across;                                                               \
    b += column * right_across;                                                           \
    c += top * out_down + column * out_across

#define ADD(sum, left, right)                                                             \
    sum = multiply_add(conjugate_if(LEFT_IS_CONJUGATE, left), conjugate_if(RIGHT_IS_CONJUGATE, right), sum)
