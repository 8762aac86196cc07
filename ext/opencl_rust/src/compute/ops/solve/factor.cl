/* What the kernels that factor and solve share. They work on blocks of at most SIDE by SIDE, or on panels of at most
 * PANEL columns, and leave the rest to the product. */

#define MATRIX(name) global NUMBER *name, long name##_offset, long name##_batch, long name##_down, long name##_across
#define FIND_MATRIX(name, batch) name += name##_offset + (long)(batch) * name##_batch
#define AT(name, row, column) name[(long)(row) * name##_down + (long)(column) * name##_across]
