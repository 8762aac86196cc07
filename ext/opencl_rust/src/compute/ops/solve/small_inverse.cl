/* Inverts each row-major matrix as it is. It sets the flag `doubt` unless that is plainly as good as scaling it first. */

/* The largest elements of all rows and columns lie within this factor of each other, and within RANGE of 1. */
#define SPREAD 8
#define RANGE 0x1p40f
/* The most that one rounding may change the inverse, as a share of its size. */
#define MOST_ERROR 0x1p-10f

KERNEL NAME(global const NUMBER *all, ulong offset, global NUMBER *inverses, global uchar *flags, uint doubt,
            uint size, ulong batches) {
    EACH_ITEM(batch, batches) {
        Factors own;
        load(&own, all + offset + batch * size * size, size, 1, size);
        PART most = 0, least = INFINITY, of_inverse = 0;
        EACH_INDEX(i) if (i < size) {
            PART of_row = 0, of_column = 0;
            EACH_INDEX(j) if (j < size) {
                of_row = fmax(of_row, as_candidate(own.at[i][j]));
                of_column = fmax(of_column, as_candidate(own.at[j][i]));
            }
            most = fmax(most, of_row);
            least = fmin(least, fmin(of_row, of_column));
        }
        factor(&own, size);
        EACH_INDEX(j) if (j < size) {
            NUMBER x[SMALL];
            EACH_INDEX(i) x[i] = from_real(own.sources[i] == j);
            substitute(&own, x, size);
            EACH_INDEX(i) if (i < size) {
                inverses[(batch * size + i) * size + j] = x[i];
                of_inverse = fmax(of_inverse, as_candidate(x[i]));
            }
        }
        bool is_even = most <= SPREAD * least && most < RANGE && least * RANGE > 1;
        if (!(is_even && (size * most) * (size * of_inverse) * PART_EPSILON < MOST_ERROR)) flags[doubt] = 1;
    }
}
