/* What the kernels that factor and solve share. They work on blocks of at most SIDE by SIDE, or on panels of at most
 * PANEL columns, and leave the rest to the product. */

#define MATRIX(name) global NUMBER *name, long name##_offset, long name##_batch, long name##_down, long name##_across
#define FIND_MATRIX(name, batch) name += name##_offset + (long)(batch) * name##_batch
#define AT(name, row, column) name[(long)(row) * name##_down + (long)(column) * name##_across]
/* For a workspace, whose columns are contiguous. */
#define COLUMN(name, column) (name + (long)(column) * name##_across)

#if IS_DOUBLE
#define PART_MIN DBL_MIN
#define PART_EPSILON DBL_EPSILON
#else
#define PART_MIN FLT_MIN
#define PART_EPSILON FLT_EPSILON
#endif

/* A column whose squares sum to less counts as zeros, since those squares have lost digits. */
#define TINY (PART_MIN / PART_EPSILON)

/* `EACH` for `launch_each`, where a GPU may get the items in slices. */
#if SERIAL
#define EACH_ITEM EACH
#else
#define EACH_ITEM(i, count) for (ulong i = get_global_id(0); i < (count); i = (count))
#endif

/* The size by which a pivot is chosen. NaN wins, so that it reaches the result. */
INLINE PART as_candidate(NUMBER value) { return isnan(magnitude(value)) ? (PART)INFINITY : magnitude(value); }

/* An element of L. Below a pivot of zero there are only zeros. */
INLINE NUMBER below_pivot(NUMBER value, NUMBER pivot) { return magnitude(pivot) == 0 ? value : over(value, pivot); }
