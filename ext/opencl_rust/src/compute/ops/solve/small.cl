/* One work-item for each matrix of `size`, at most SMALL, does in registers what `lu.cl` and `substitute.cl` do. Beyond
 * its size, a matrix counts as the identity. */

#define EACH_INDEX(i) UNROLL for (uint i = 0; i < SMALL; i++)

typedef struct {
    NUMBER at[SMALL][SMALL];
    /* Where each row has come from, and the row that was swapped with each. */
    uint sources[SMALL], pivots[SMALL];
} Factors;

INLINE void load(Factors *own, global const NUMBER *a, long a_down, long a_across, uint size) {
    EACH_INDEX(i) {
        own->sources[i] = i;
        EACH_INDEX(j) own->at[i][j] = i < size && j < size ? AT(a, i, j) : from_real(i == j);
    }
}

INLINE void factor(Factors *own, uint size) {
    EACH_INDEX(j) {
        uint pivot = j;
        PART best = -1;
        EACH_INDEX(i) {
            PART own_size = as_candidate(own->at[i][j]);
            if (i >= j && i < size && own_size > best) pivot = i, best = own_size;
        }
        own->pivots[j] = pivot;
        EACH_INDEX(i) if (i > j && i == pivot) {
            uint source = own->sources[i];
            own->sources[i] = own->sources[j], own->sources[j] = source;
            EACH_INDEX(k) {
                NUMBER held = own->at[i][k];
                own->at[i][k] = own->at[j][k], own->at[j][k] = held;
            }
        }
        EACH_INDEX(i) if (i > j && i < size) {
            own->at[i][j] = below_pivot(own->at[i][j], own->at[j][j]);
            EACH_INDEX(k) if (k > j) own->at[i][k] = multiply_add(-own->at[i][j], own->at[j][k], own->at[i][k]);
        }
    }
}

/* Turns a right side, whose rows have been swapped, into its solution. */
INLINE void substitute(const Factors *own, NUMBER *x, uint size) {
    EACH_INDEX(i) EACH_INDEX(k) if (k < i && i < size) x[i] = multiply_add(-own->at[i][k], x[k], x[i]);
    UNROLL for (int i = SMALL - 1; i >= 0; i--) {
        if (i >= size) continue;
        EACH_INDEX(k) if (k > i && k < size) x[i] = multiply_add(-own->at[i][k], x[k], x[i]);
        x[i] = over(x[i], own->at[i][i]);
    }
}
