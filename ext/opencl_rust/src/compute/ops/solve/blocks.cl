/* What the factorization and solver kernels share. They work on blocks of at most BLOCK_SIZE by BLOCK_SIZE, or on
 * panels of at most PANEL columns. Matrix products do the rest of the work. */

/* MATRIX declares the parameters of a batch of matrices, with strides between matrices, rows (down) and columns
 * (across). SEEK_MATRIX moves the pointer to one matrix of the batch, and AT then addresses an element. */
#define MATRIX(name) global NUMBER *name, long name##_offset, long name##_batch, long name##_down, long name##_across
#define SEEK_MATRIX(name, batch) name += name##_offset + (long)(batch) * name##_batch
#define AT(name, row, column) name[(long)(row) * name##_down + (long)(column) * name##_across]
/* A pointer to a column of a column-major matrix. */
#define COLUMN(name, column) (name + (long)(column) * name##_across)

#if IS_DOUBLE
#define PART_MIN DBL_MIN
#define PART_EPSILON DBL_EPSILON
#else
#define PART_MIN FLT_MIN
#define PART_EPSILON FLT_EPSILON
#endif

/* A column whose sum of squares is below this counts as zero, since such squares have lost digits to underflow. */
#define TINY (PART_MIN / PART_EPSILON)

/* The loop of a kernel that `launch_per_item` launches. On a GPU each work-item takes exactly one item, because the
 * launch may be cut into slices. */
#if IS_CPU_VARIANT
#define EACH_ITEM FOR_EACH_INDEX
#else
#define EACH_ITEM(i, count) for (ulong i = get_global_id(0); i < (count); i = (count))
#endif

/* The magnitude by which a pivot is chosen. NaN counts as the largest, so that it reaches the result. */
INLINE PART pivot_magnitude(NUMBER value) { return isnan(magnitude(value)) ? (PART)INFINITY : magnitude(value); }

/* Returns the element of L for a `value` below `pivot`. Below a zero pivot there are only zeros, which stay. */
INLINE NUMBER lu_multiplier(NUMBER value, NUMBER pivot) { return magnitude(pivot) == 0 ? value : divide(value, pivot); }
