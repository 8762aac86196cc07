/* Step `j` of making a Hermitian matrix A of `size` tridiagonal. A reflection with the vector v, from both sides, takes
 * `v w' + w v'` from A, where w is `A v - (v' A v / 2) v`. That update is left to the next step, which then reads the
 * matrix only once. No element is much larger than 1. */

#define STEP MATRIX(a), MATRIX(notes), global PART *diagonal, global PART *below, uint size, uint j

/* The columns of `notes`, which begin as zeros. */
#define PRODUCT COLUMN(notes, 0)
#define LAST_W COLUMN(notes, 1)
#define PHASES COLUMN(notes, 2)
#define LAST_V COLUMN(notes, 3 + j)
#define NEW_V COLUMN(notes, 4 + j)

/* An element after the update, from the v and the w of its row and those of its column. */
INLINE NUMBER updated(NUMBER old, NUMBER v, NUMBER w, NUMBER own_v, NUMBER own_w) {
    return multiply_add(v, -conjugate(own_w), multiply_add(w, -conjugate(own_v), old));
}

