/* One work-item for each matrix of `size`, at most SMALL, does in registers what `lu.cl` and `substitute.cl` do. The
 * right sides follow the matrix, up to column `columns`. Beyond its size, it counts as the identity. */

#define EACH_INDEX(i) UNROLL for (uint i = 0; i < SMALL; i++)

KERNEL NAME(MATRIX(all), global int *pivots, uint size, uint columns, ulong batches) {
    EACH_ITEM(batch, batches) {
        global NUMBER *a = all + all_offset + (long)batch * all_batch;
        long a_down = all_down, a_across = all_across;
        NUMBER own[SMALL][SMALL], x[SMALL];
        uint sources[SMALL];
        EACH_INDEX(i) {
            sources[i] = i;
            EACH_INDEX(j) own[i][j] = i < size && j < size ? AT(a, i, j) : from_real(i == j);
        }
        EACH_INDEX(j) {
            uint pivot = j;
            PART best = -1;
            EACH_INDEX(i) {
                /* NaN wins, so that it reaches the result. */
                PART own_size = isnan(magnitude(own[i][j])) ? (PART)INFINITY : magnitude(own[i][j]);
                if (i >= j && i < size && own_size > best) pivot = i, best = own_size;
            }
            if (j < size) pivots[batch * size + j] = pivot;
            EACH_INDEX(i) if (i > j && i == pivot) {
                uint source = sources[i];
                sources[i] = sources[j], sources[j] = source;
                EACH_INDEX(k) {
                    NUMBER held = own[i][k];
                    own[i][k] = own[j][k], own[j][k] = held;
                }
            }
            EACH_INDEX(i) if (i > j && i < size) {
                if (magnitude(own[j][j]) != 0) own[i][j] = over(own[i][j], own[j][j]);
                EACH_INDEX(k) if (k > j) own[i][k] = multiply_add(-own[i][j], own[j][k], own[i][k]);
            }
        }
        EACH_INDEX(i) EACH_INDEX(j) if (i < size && j < size) AT(a, i, j) = own[i][j];
        for (uint column = size; column < columns; column++) {
            EACH_INDEX(i) if (i < size) {
                x[i] = AT(a, sources[i], column);
                EACH_INDEX(k) if (k < i) x[i] = multiply_add(-own[i][k], x[k], x[i]);
            }
            UNROLL for (int i = SMALL - 1; i >= 0; i--) {
                if (i >= size) continue;
                EACH_INDEX(k) if (k > i && k < size) x[i] = multiply_add(-own[i][k], x[k], x[i]);
                AT(a, i, column) = x[i] = over(x[i], own[i][i]);
            }
        }
    }
}
