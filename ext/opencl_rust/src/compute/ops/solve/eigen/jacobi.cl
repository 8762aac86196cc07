/* One work-item for each Hermitian matrix of `size`, at most SMALL, makes it diagonal by Jacobi's rotations. It writes
 * the `values` in rising order, and their vectors over the matrix. It reads only the lower triangle, at any scale. One
 * that is not finite gives NaN. */

#define EACH_INDEX(i) UNROLL for (uint i = 0; i < SMALL; i++)

/* Each sweep doubles the digits, so five are nearly always enough. */
#define MOST_SWEEPS 16

#define ROTATE(x, y, cosine, sine)                            \
    {                                                         \
        NUMBER held = x;                                      \
        x = held * cosine - times(y, conjugate(sine));        \
        y = y * cosine + times(held, sine);                   \
    }

KERNEL NAME(MATRIX(all), global PART *values, uint size, ulong batches) {
    EACH_ITEM(batch, batches) {
        global NUMBER *a = all + all_offset + (long)batch * all_batch;
        long a_down = all_down, a_across = all_across;
        NUMBER own[SMALL][SMALL], vectors[SMALL][SMALL];
        PART diagonal[SMALL];
        PART largest = 0;
        bool is_finite = true;
        EACH_INDEX(i) EACH_INDEX(j) if (j <= i) {
            own[i][j] = i >= size ? ZERO : i == j ? from_real(real_part(AT(a, i, i))) : AT(a, i, j);
            PART half_size = magnitude(own[i][j] / 2);
            largest = fmax(largest, half_size);
            is_finite &= isfinite(half_size) != 0;
        }
        int exponent = largest > 0 && is_finite ? ilogb(largest) : 0;
        EACH_INDEX(i) EACH_INDEX(j) {
            vectors[i][j] = from_real(i == j);
            if (j <= i) own[i][j] = times_power(own[i][j], -exponent), own[j][i] = conjugate(own[i][j]);
        }
        EACH_INDEX(i) diagonal[i] = is_finite ? real_part(own[i][i]) : 0;
        bool has_turned = is_finite;
        for (uint sweep = 0; sweep < MOST_SWEEPS && has_turned; sweep++) {
            has_turned = false;
            EACH_INDEX(p) EACH_INDEX(q) if (q > p) {
                PART off = magnitude(own[p][q]);
                if (off <= TINY + PART_EPSILON / 4 * fmin(fabs(diagonal[p]), fabs(diagonal[q]))) continue;
                has_turned = true;
                PART gap = (diagonal[q] - diagonal[p]) / 2;
                PART tangent = copysign(off, gap) / (fabs(gap) + hypot(gap, off));
                PART cosine = 1 / sqrt(1 + tangent * tangent);
                NUMBER sine = over_real(own[p][q], off) * (tangent * cosine);
                diagonal[p] -= tangent * off, diagonal[q] += tangent * off;
                own[p][q] = own[q][p] = ZERO;
                EACH_INDEX(k) {
                    ROTATE(vectors[k][p], vectors[k][q], cosine, sine);
                    if (k == p || k == q) continue;
                    ROTATE(own[k][p], own[k][q], cosine, sine);
                    own[p][k] = conjugate(own[k][p]), own[q][k] = conjugate(own[k][q]);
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
