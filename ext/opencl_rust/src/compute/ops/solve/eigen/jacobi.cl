/* The cyclic Jacobi eigenvalue method in registers, with one work-item for each Hermitian matrix of `size` rows, at
 * most MAX_SIZE. It writes the eigenvalues to `values` in ascending order, and overwrites the matrix with the
 * eigenvectors. It reads only the lower triangle, and scales the matrix itself. A matrix with an element that is not
 * finite gives NaN. */

#define EACH_INDEX(i) UNROLL for (uint i = 0; i < MAX_SIZE; i++)

/* Convergence is quadratic, so five sweeps are nearly always enough. */
#define MAX_SWEEPS 16

/* Applies a Givens rotation to the pair `x`, `y`. */
#define ROTATE(x, y, cosine, sine)                         \
    {                                                      \
        NUMBER old_x = x;                                  \
        x = old_x * cosine - multiply(y, conjugate(sine)); \
        y = y * cosine + multiply(old_x, sine);            \
    }

KERNEL NAME(MATRIX(all), global PART *values, uint size, ulong batches) {
    EACH_ITEM(batch, batches) {
        global NUMBER *a = all + all_offset + (long)batch * all_batch;
        long a_down = all_down, a_across = all_across;
        NUMBER matrix[MAX_SIZE][MAX_SIZE], vectors[MAX_SIZE][MAX_SIZE];
        PART diagonal[MAX_SIZE];
        PART largest = 0;
        bool is_finite = true;
        EACH_INDEX(i) EACH_INDEX(j) if (j <= i) {
            matrix[i][j] = i >= size ? ZERO : i == j ? from_real(real_part(AT(a, i, i))) : AT(a, i, j);
            PART half_size = magnitude(matrix[i][j] / 2);
            largest = fmax(largest, half_size);
            is_finite &= isfinite(half_size) != 0;
        }
        int exponent = largest > 0 && is_finite ? ilogb(largest) : 0;
        EACH_INDEX(i) EACH_INDEX(j) {
            vectors[i][j] = from_real(i == j);
            if (j <= i) matrix[i][j] = times_pow2(matrix[i][j], -exponent), matrix[j][i] = conjugate(matrix[i][j]);
        }
        EACH_INDEX(i) diagonal[i] = is_finite ? real_part(matrix[i][i]) : 0;
        bool has_rotated = is_finite;
        for (uint sweep = 0; sweep < MAX_SWEEPS && has_rotated; sweep++) {
            has_rotated = false;
            EACH_INDEX(p) EACH_INDEX(q) if (q > p) {
                PART off_diagonal = magnitude(matrix[p][q]);
                if (off_diagonal <= TINY + PART_EPSILON / 4 * fmin(fabs(diagonal[p]), fabs(diagonal[q]))) continue;
                has_rotated = true;
                PART gap = (diagonal[q] - diagonal[p]) / 2;
                PART tangent = copysign(off_diagonal, gap) / (fabs(gap) + hypot(gap, off_diagonal));
                PART cosine = 1 / sqrt(1 + tangent * tangent);
                NUMBER sine = divide_by_real(matrix[p][q], off_diagonal) * (tangent * cosine);
                diagonal[p] -= tangent * off_diagonal, diagonal[q] += tangent * off_diagonal;
                matrix[p][q] = matrix[q][p] = ZERO;
                EACH_INDEX(k) {
                    ROTATE(vectors[k][p], vectors[k][q], cosine, sine);
                    if (k == p || k == q) continue;
                    ROTATE(matrix[k][p], matrix[k][q], cosine, sine);
                    matrix[p][k] = conjugate(matrix[k][p]), matrix[q][k] = conjugate(matrix[k][q]);
                }
            }
        }
        EACH_INDEX(j) if (j < size) {
            uint rank = 0;
            EACH_INDEX(k) rank += k < size && (k < j ? diagonal[k] <= diagonal[j] : diagonal[k] < diagonal[j]);
            values[batch * size + rank] = is_finite ? ldexp(diagonal[j], exponent) : NAN;
            EACH_INDEX(i) if (i < size) AT(a, i, rank) = is_finite ? vectors[i][j] : from_real(NAN);
        }
    }
}
