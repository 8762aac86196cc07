/* What the two kernels of the Householder reduction of a Hermitian matrix A to tridiagonal form share.
 *
 * Step `j` applies the reflector `I - v v^H` from both sides. That subtracts `v w^H + w v^H` from A, where
 * `w = A v - (v^H A v / 2) v`. This rank-2 update is deferred to step `j + 1`, so that each step reads the matrix only
 * once. No element of A may be much larger than 1. */

#define STEP_PARAMETERS MATRIX(a), MATRIX(work), global PART *diagonal, global PART *subdiagonal, uint size, uint j

/* The columns of the `work` matrix, which starts as zeros. The reflector of each step keeps a column of its own. */
#define A_TIMES_V COLUMN(work, 0)
#define PREVIOUS_W COLUMN(work, 1)
#define PHASES COLUMN(work, 2)
#define PREVIOUS_V COLUMN(work, 3 + j)
#define NEW_V COLUMN(work, 4 + j)

/* Returns an element after the rank-2 update, given the v and w of its row and the v and w of its column. */
INLINE NUMBER rank2_updated(NUMBER old, NUMBER v, NUMBER w, NUMBER column_v, NUMBER column_w) {
    return multiply_add(v, -conjugate(column_w), multiply_add(w, -conjugate(column_v), old));
}

