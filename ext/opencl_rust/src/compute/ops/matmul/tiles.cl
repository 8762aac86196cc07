/* The product for GPUs. A work-group computes a tile, and each work-item keeps blocks of four by four of it in
 * registers. The operands pass through local memory in slabs of TILE_K; the next slab is fetched while the last is
 * multiplied.
 *
 * An operand is K-contiguous if its neighbours in memory lie along K. Elements are fetched in runs of RUN, which is
 * 4 only if every run is aligned and whole. The target's rows are contiguous.
 *
 * A small tile has several TEAMS of work-items. Each takes DEPTH lines of every slab, and their sums are added last. */

#define TEAMS LEAST(WANTED_TEAMS, GROUP)
#define TEAM (GROUP / TEAMS)
#define DEPTH (TILE_K / TEAMS)
#define ITEMS_ACROSS LEAST(TILE_COLUMNS / WANTED_COLUMNS, TEAM)
#define ITEMS_DOWN (TEAM / ITEMS_ACROSS)
#define OWN_ROWS (TILE_ROWS / ITEMS_DOWN)
#define OWN_COLUMNS (TILE_COLUMNS / ITEMS_ACROSS)
/* Neighbouring work-items take turns between two rows. Then pairs of them read the same address of either slab. */
#define PAIR LEAST(ITEMS_DOWN, 2)

/* Four numbers as one vector. */
#if IS_COMPLEX
#define FOUR PASTE(PART, 8)
#else
#define FOUR PASTE(PART, 4)
#endif

/* The fours in a line of a slab. One is padding, so that such an operand is stored without conflicts between banks. */
#define PITCH(side) ((side) / 4 + 1)
#define SLAB(side) (TILE_K * PITCH(side))
#define RUNS(side) ((side) * TILE_K / RUN)
#define ROUNDS(side) ((RUNS(side) + GROUP - 1) / GROUP)

/* Loops over the work-item's runs of a slab, with the index of each in `across` and `along`. */
#define EACH_RUN(side, is_k_contiguous, work)                                                        \
    UNROLL for (uint round = 0; round < ROUNDS(side); round++) {                             \
        uint run = id + round * GROUP;                                                       \
        int across = is_k_contiguous ? run / (TILE_K / RUN) : run % (side / RUN) * RUN;          \
        int along = is_k_contiguous ? run % (TILE_K / RUN) * RUN : run / (side / RUN);           \
        if (RUNS(side) % GROUP == 0 || run < RUNS(side)) { work; }                           \
    }

/* Past the operand's edge, the last run inside it is read again. Nothing is kept of what comes of that. */
#define AIM(indices, side, is_k_contiguous, inside, name)                                             \
    EACH_RUN(side, is_k_contiguous, indices[round] = min(across, inside - (is_k_contiguous ? 1 : RUN)) * (PLACE)name##_across + \
                                            along * (PLACE)name##_along)

/* The slab's first `skipped` lines are zeros. */
#define FETCH(held, from, indices, side, is_k_contiguous, skipped)                                    \
    EACH_RUN(side, is_k_contiguous,                                                                  \
             if (along >= skipped) read_run(held[round], from + indices[round], RUN);         \
             else UNROLL for (uint i = 0; i < RUN; i++) held[round][i] = ZERO)

#define STASH(slab, held, side, is_k_contiguous, is_conjugate)                                       \
    EACH_RUN(side, is_k_contiguous,                                                                  \
             stash_run((local NUMBER *)(slab + along * PITCH(side)) + across, held[round],   \
                       is_k_contiguous ? 4 * PITCH(side) : 1, is_conjugate))

#define FETCH_BOTH(skipped)                                                                  \
    FETCH(left_held, a, left_places, TILE_ROWS, LEFT_IS_K_CONTIGUOUS, skipped);                      \
    FETCH(right_held, b, right_places, TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS, skipped)

#define STASH_BOTH                                                                           \
    STASH(left_slabs + stage * SLAB(TILE_ROWS), left_held, TILE_ROWS, LEFT_IS_K_CONTIGUOUS, LEFT_IS_CONJUGATE);         \
    STASH(right_slabs + stage * SLAB(TILE_COLUMNS), right_held, TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS, RIGHT_IS_CONJUGATE);  \
    SYNC

#define ROW(i) ((i) / 4 * 4 * ITEMS_DOWN + 4 * y + (i) % 4)
#define COLUMN(j) ((j) / 4 * 4 * ITEMS_ACROSS + 4 * x + (j) % 4)

/* Takes the work-item's factors from its team's line `k` of the slabs, into one of two sets. */
#define TAKE(set, k)                                                                                          \
    take(lefts[set], left_slabs + (stage * SLAB(TILE_ROWS) + left_start) + (k) * PITCH(TILE_ROWS), OWN_ROWS, ITEMS_DOWN); \
    take(rights[set], right_slabs + (stage * SLAB(TILE_COLUMNS) + right_start) + (k) * PITCH(TILE_COLUMNS), OWN_COLUMNS, \
         ITEMS_ACROSS)

/* The rows are walked up and down in turn, so that each step has a factor in common with the last. */
#define MULTIPLY(set)                                                                        \
    UNROLL for (uint j = 0; j < OWN_COLUMNS; j++) {                                          \
        UNROLL for (uint step = 0; step < OWN_ROWS; step++) {                                \
            uint i = j % 2 ? OWN_ROWS - 1 - step : step;                                     \
            sums[i][j] = multiply_add(lefts[set][i], rights[set][j], sums[i][j]);            \
        }                                                                                    \
    }

INLINE void stash_run(local NUMBER *to, NUMBER *run, int step, bool is_conjugate) {
#if RUN == 4
    if (step == 1) {
        *(local FOUR *)to = (FOUR)(run[0], run[1], run[2], run[3]);
        return;
    }
#endif
    UNROLL for (int i = 0; i < RUN; i++) to[i * step] = conjugate_if(is_conjugate, run[i]);
}

INLINE void take(NUMBER *factors, local const FOUR *from, int count, int step) {
    UNROLL for (int i = 0; i < MOST(OWN_ROWS, OWN_COLUMNS); i += 4) {
        if (i >= count) continue;
        FOUR four = from[i / 4 * step];
        factors[i] = four.lo.lo;
        factors[i + 1] = four.lo.hi;
        factors[i + 2] = four.hi.lo;
        factors[i + 3] = four.hi.hi;
    }
}

INLINE void write_run(global RESULT *to, NUMBER *run) {
#if RUN == 1
    WRITE(to, 0, run[0]);
#elif GIVES_HALF
    vstorea_half4_rte((float4)(run[0], run[1], run[2], run[3]), 0, to);
#else
    *(global FOUR *)to = (FOUR)(run[0], run[1], run[2], run[3]);
#endif
}

KERNEL NAME(PRODUCT) {
    local FOUR slab_room[2 * (SLAB(TILE_ROWS) + SLAB(TILE_COLUMNS))];
    local FOUR *left_slabs = slab_room, *right_slabs = slab_room + 2 * SLAB(TILE_ROWS);
    FIND_TILE(GROUP_ID);
    uint id = get_local_id(0) % GROUP, stage = 0;
    uint team = id / TEAM, member = id % TEAM;
    uint x = member / PAIR % ITEMS_ACROSS, y = member / (PAIR * ITEMS_ACROSS) * PAIR + member % PAIR;
    uint left_start = team * DEPTH * PITCH(TILE_ROWS) + y, right_start = team * DEPTH * PITCH(TILE_COLUMNS) + x;

    PLACE left_places[ROUNDS(TILE_ROWS)], right_places[ROUNDS(TILE_COLUMNS)];
    NUMBER left_held[ROUNDS(TILE_ROWS)][RUN], right_held[ROUNDS(TILE_COLUMNS)][RUN];
    NUMBER lefts[2][OWN_ROWS], rights[2][OWN_COLUMNS], sums[OWN_ROWS][OWN_COLUMNS];
    UNROLL for (uint i = 0; i < OWN_ROWS; i++)
        UNROLL for (uint j = 0; j < OWN_COLUMNS; j++) sums[i][j] = ZERO;
    AIM(left_places, TILE_ROWS, LEFT_IS_K_CONTIGUOUS, height, left);
    AIM(right_places, TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS, width, right);

    /* The first slab is the short one, so the loop needs no checks. */
    uint slabs = (length + TILE_K - 1) / TILE_K;
    int skipped = (ulong)slabs * TILE_K - length;
    a -= skipped * left_along;
    b -= skipped * right_along;
    FETCH_BOTH(skipped);
    STASH_BOTH;
    TAKE(0, 0);
    for (; slabs > 1; slabs--) {
        a += TILE_K * left_along;
        b += TILE_K * right_along;
        FETCH_BOTH(0);
        UNROLL for (uint k = 1; k < DEPTH; k++) {
            TAKE(k % 2, k);
            MULTIPLY((k - 1) % 2);
        }
        stage ^= 1;
        STASH_BOTH;
        TAKE(0, 0);
        MULTIPLY(1);
    }
#pragma unroll 1
    for (uint k = 0; k < DEPTH; k++) {
        TAKE(0, k);
        MULTIPLY(0);
    }

#if WANTED_TEAMS > 1
    /* The slabs have room for the tiles of all teams. */
    local NUMBER *shares = (local NUMBER *)slab_room;
    SYNC;
    UNROLL for (uint i = 0; i < OWN_ROWS; i++)
        UNROLL for (uint j = 0; j < OWN_COLUMNS; j++)
            shares[(team * TILE_ROWS + ROW(i)) * TILE_COLUMNS + COLUMN(j)] = sums[i][j];
    SYNC;
    SHARE(index, TILE_ROWS * TILE_COLUMNS) {
        NUMBER sum = shares[index];
        UNROLL for (uint each = 1; each < TEAMS; each++) sum += shares[each * TILE_ROWS * TILE_COLUMNS + index];
        int row = index / TILE_COLUMNS, column = index % TILE_COLUMNS;
        if (row < height && column < width) DELIVER(c, row * out_down + column, sum);
    }
#else
    /* All the reads of the target come before its writes, so that they are on their way at once. */
    if (subtracts) {
        UNROLL for (uint i = 0; i < OWN_ROWS; i++)
            UNROLL for (uint j = 0; j < OWN_COLUMNS; j++)
                if (ROW(i) < height && COLUMN(j) < width)
                    sums[i][j] = OUTCOME(c, ROW(i) * out_down + COLUMN(j), sums[i][j]);
    }
    UNROLL for (uint i = 0; i < OWN_ROWS; i++)
        UNROLL for (uint j = 0; j < OWN_COLUMNS; j += RUN)
            if (ROW(i) < height && COLUMN(j) < width) write_run(c + ROW(i) * out_down + COLUMN(j), &sums[i][j]);
#endif
    TILE_EPILOGUE
}
