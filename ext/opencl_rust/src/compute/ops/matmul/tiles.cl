
/* The product for GPUs. A work-group computes a tile, and each work-item keeps blocks of four by four of it in
 * registers. Both sides pass through local memory in K-tiles, which are TILE_K deep. The next K-tile is fetched while the
 * last is multiplied.
 *
 * A side is K-contiguous if its neighbours in memory lie along K. Elements are fetched in runs of RUN, which is 4 only
 * if every run is aligned and whole. The target's rows are contiguous.
 *
 * A small tile has several split-K SLICES of work-items. Each takes SLICE_K steps of every K-tile, and their sums are
 * added last. */

#define SLICES LEAST(WANTED_SLICES, GROUP)
#define SLICE_ITEMS (GROUP / SLICES)
#define SLICE_K (TILE_K / SLICES)
#define ITEMS_ACROSS LEAST(TILE_COLUMNS / WANTED_COLUMNS, SLICE_ITEMS)
#define ITEMS_DOWN (SLICE_ITEMS / ITEMS_ACROSS)
#define OWN_ROWS (TILE_ROWS / ITEMS_DOWN)
#define OWN_COLUMNS (TILE_COLUMNS / ITEMS_ACROSS)

/* Four numbers as one vector. */
#if IS_COMPLEX
#define FOUR PASTE(PART, 8)
#else
#define FOUR PASTE(PART, 4)
#endif

/* The fours in one step of a K-tile of so many lines. One is padding, so that a K-contiguous side is stored without
 * conflicts between banks. */
#define PITCH(lines) ((lines) / 4 + 1)
#define K_TILE(lines) (TILE_K * PITCH(lines))
#define RUNS(lines) ((lines) * TILE_K / RUN)
#define MAX_ROUNDS ((RUNS(MOST(TILE_ROWS, TILE_COLUMNS)) + GROUP - 1) / GROUP)

/* Moves one side's K-tiles from global to local memory, by way of registers. The first three members are constants. */
typedef struct {
    uint lines;
    bool is_k_contiguous, is_conjugate;
    /* The next K-tile, the way from it to the one after, and where the work-item's run of each round lies in it. */
    global const STORED *from;
    long advance;
    PLACE places[MAX_ROUNDS];
    NUMBER held[MAX_ROUNDS][RUN];
} Loader;

/* The run that a work-item moves in one round. */
typedef struct {
    bool exists;
    int line, k;
} Run;

INLINE Run find_run(const Loader *loader, uint round) {
    uint number = get_local_id(0) % GROUP + round * GROUP, runs = RUNS(loader->lines);
    bool exists = (round + 1) * GROUP <= runs || (round * GROUP < runs && number < runs);
    if (loader->is_k_contiguous) return (Run){exists, number / (TILE_K / RUN), number % (TILE_K / RUN) * RUN};
    return (Run){exists, number % (loader->lines / RUN) * RUN, number / (loader->lines / RUN)};
}

/* Aims at the K-tile that begins `skipped` steps before the `source`. Past its last line, the last run inside it is read
 * again. Nothing is kept of what comes of that. */
INLINE void start_loader(Loader *loader, Lines source, int skipped, uint lines, bool is_k_contiguous, bool is_conjugate) {
    loader->lines = lines, loader->is_k_contiguous = is_k_contiguous, loader->is_conjugate = is_conjugate;
    loader->from = source.first - skipped * source.along, loader->advance = TILE_K * source.along;
    UNROLL for (uint round = 0; round < MAX_ROUNDS; round++) {
        Run run = find_run(loader, round);
        int line = min(run.line, source.count - (is_k_contiguous ? 1 : RUN));
        loader->places[round] = line * (PLACE)source.across + run.k * (PLACE)source.along;
    }
}

/* Reads the next K-tile into registers. Its first `skipped` steps are zeros. */
INLINE void fetch(Loader *loader, int skipped) {
    UNROLL for (uint round = 0; round < MAX_ROUNDS; round++) {
        Run run = find_run(loader, round);
        if (!run.exists) continue;
        if (run.k >= skipped) read_run(loader->held[round], loader->from + loader->places[round], RUN);
        else UNROLL for (uint i = 0; i < RUN; i++) loader->held[round][i] = ZERO;
    }
    loader->from += loader->advance;
}

/* Writes what has been fetched to local memory, where the lines of each step lie side by side. */
INLINE void deposit(const Loader *loader, local FOUR *k_tile) {
    UNROLL for (uint round = 0; round < MAX_ROUNDS; round++) {
        Run run = find_run(loader, round);
        if (!run.exists) continue;
        const NUMBER *held = loader->held[round];
        local NUMBER *to = (local NUMBER *)(k_tile + run.k * PITCH(loader->lines)) + run.line;
#if RUN == 4
        if (!loader->is_k_contiguous) {
            *(local FOUR *)to = (FOUR)(held[0], held[1], held[2], held[3]);
            continue;
        }
#endif
        UNROLL for (int i = 0; i < RUN; i++) to[i * 4 * PITCH(loader->lines)] = conjugate_if(loader->is_conjugate, held[i]);
    }
}

#if HAS_WINDOWS

/* The right side's loader takes single elements. Neighbouring work-items take neighbouring pixels of small windows, and
 * neighbouring taps of large ones, so that they read neighbours in memory. */
#define WINDOW_ELEMENTS (TILE_COLUMNS * TILE_K)
#define WINDOW_ROUNDS ((WINDOW_ELEMENTS + GROUP - 1) / GROUP)

typedef struct {
    const Windows *windows;
    global const STORED *from;
    /* The first step of the next K-tile, and the place of the work-item's pixel in each round. */
    WINDOW_INDEX k;
    WINDOW_PLACE places[WINDOW_ROUNDS];
    NUMBER held[WINDOW_ROUNDS];
} RightLoader;

INLINE Run find_element(uint round) {
    uint number = get_local_id(0) % GROUP + round * GROUP;
    bool exists = (round + 1) * GROUP <= WINDOW_ELEMENTS || number < WINDOW_ELEMENTS;
    if (TAP_ROWS) return (Run){exists, number % TILE_COLUMNS, number / TILE_COLUMNS};
    return (Run){exists, number / TILE_K, number % TILE_K};
}

INLINE void start_right(RightLoader *loader, Lines source, int skipped) {
    loader->from = source.first, loader->k = source.first_k - skipped;
    UNROLL for (uint round = 0; round < WINDOW_ROUNDS; round++)
        loader->places[round] = place_of_pixel(loader->windows, source, find_element(round).line);
}

INLINE void fetch_right(RightLoader *loader, int skipped) {
    UNROLL for (uint round = 0; round < WINDOW_ROUNDS; round++) {
        Run element = find_element(round);
        loader->held[round] = ZERO;
        if (element.exists && element.k >= skipped)
            loader->held[round] = READ(loader->from, loader->places[round] + place_of_tap(loader->windows, loader->k + element.k));
    }
    loader->k += TILE_K;
}

INLINE void deposit_right(const RightLoader *loader, local FOUR *k_tile) {
    UNROLL for (uint round = 0; round < WINDOW_ROUNDS; round++) {
        Run element = find_element(round);
        if (element.exists) ((local NUMBER *)(k_tile + element.k * PITCH(TILE_COLUMNS)))[element.line] = loader->held[round];
    }
}

#else

typedef Loader RightLoader;
#define start_right(loader, source, skipped) \
    start_loader(loader, source, skipped, TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS, RIGHT_IS_CONJUGATE)
#define fetch_right fetch
#define deposit_right deposit

#endif

/* A work-item's place among those of its slice. Its rows and its columns are fours that take turns with theirs. */
typedef struct {
    uint slice, x, y;
} Seat;

/* Neighbouring work-items take turns between two rows. Then pairs of them read the same address of either K-tile. */
INLINE Seat find_seat(void) {
    uint id = get_local_id(0) % GROUP, member = id % SLICE_ITEMS, pair = LEAST(ITEMS_DOWN, 2);
    return (Seat){id / SLICE_ITEMS, member / pair % ITEMS_ACROSS, member / (pair * ITEMS_ACROSS) * pair + member % pair};
}

INLINE int own_row(Seat seat, uint i) { return i / 4 * 4 * ITEMS_DOWN + 4 * seat.y + i % 4; }
INLINE int own_column(Seat seat, uint j) { return j / 4 * 4 * ITEMS_ACROSS + 4 * seat.x + j % 4; }

/* What a work-item multiplies in one step of K, and what it has added up. */
typedef struct {
    NUMBER left[OWN_ROWS], right[OWN_COLUMNS];
} Factors;

typedef struct {
    NUMBER at[OWN_ROWS][OWN_COLUMNS];
} Sums;

INLINE void read_fours(NUMBER *factors, local const FOUR *from, int count, int apart) {
    UNROLL for (int i = 0; i < MOST(OWN_ROWS, OWN_COLUMNS); i += 4) {
        if (i >= count) continue;
        FOUR four = from[i / 4 * apart];
        factors[i] = four.lo.lo, factors[i + 1] = four.lo.hi, factors[i + 2] = four.hi.lo, factors[i + 3] = four.hi.hi;
    }
}

/* Local memory has two K-tiles of each side: one `buffer` that is being read, and the other that is being filled. */
INLINE local FOUR *left_k_tile(local FOUR *room, uint buffer) { return room + buffer * K_TILE(TILE_ROWS); }
INLINE local FOUR *right_k_tile(local FOUR *room, uint buffer) { return left_k_tile(room, 2) + buffer * K_TILE(TILE_COLUMNS); }

/* The factors of step `k` of the work-item's slice. */
INLINE void read_factors(Factors *factors, local FOUR *room, uint buffer, Seat seat, uint k) {
    uint left = seat.slice * SLICE_K * PITCH(TILE_ROWS) + seat.y, right = seat.slice * SLICE_K * PITCH(TILE_COLUMNS) + seat.x;
    read_fours(factors->left, left_k_tile(room, buffer) + left + k * PITCH(TILE_ROWS), OWN_ROWS, ITEMS_DOWN);
    read_fours(factors->right, right_k_tile(room, buffer) + right + k * PITCH(TILE_COLUMNS), OWN_COLUMNS, ITEMS_ACROSS);
}

/* The rows are walked up and down in turn, so that each multiplication has a factor in common with the last. */
INLINE void accumulate(Sums *sums, const Factors *factors) {
    UNROLL for (uint j = 0; j < OWN_COLUMNS; j++) {
        UNROLL for (uint step = 0; step < OWN_ROWS; step++) {
            uint i = j % 2 ? OWN_ROWS - 1 - step : step;
            sums->at[i][j] = multiply_add(factors->left[i], factors->right[j], sums->at[i][j]);
        }
    }
}

/* Adds up the sums of all slices, for which the K-tiles' memory has room, and stores them. */
INLINE void store_slices(const Target *target, const Tile *tile, Seat seat, const Sums *sums, local NUMBER *room) {
    SYNC;
    UNROLL for (uint i = 0; i < OWN_ROWS; i++)
        UNROLL for (uint j = 0; j < OWN_COLUMNS; j++)
            room[(seat.slice * TILE_ROWS + own_row(seat, i)) * TILE_COLUMNS + own_column(seat, j)] = sums->at[i][j];
    SYNC;
    SHARE(index, TILE_ROWS * TILE_COLUMNS) {
        NUMBER sum = room[index];
        UNROLL for (uint slice = 1; slice < SLICES; slice++) sum += room[slice * TILE_ROWS * TILE_COLUMNS + index];
        int row = index / TILE_COLUMNS, column = index % TILE_COLUMNS;
        if (row < tile->left.count && column < tile->right.count)
            store_sum(target, tile->out + row * target->strides.down + column, sum);
    }
}

INLINE void write_run(global RESULT *to, const NUMBER *run) {
#if RUN == 1
    write_result(to, run[0]);
#elif GIVES_HALF
    opencl_rust_store_halves((float4)(run[0], run[1], run[2], run[3]), to);
#else
    *(global FOUR *)to = (FOUR)(run[0], run[1], run[2], run[3]);
#endif
}

/* All the reads of the target come before its writes, so that they are on their way at once. */
INLINE void store_sums(const Target *target, const Tile *tile, Seat seat, Sums *sums) {
#define IS_INSIDE(i, j) (own_row(seat, i) < tile->left.count && own_column(seat, j) < tile->right.count)
#define PLACE_OF(i, j) (tile->out + own_row(seat, i) * target->strides.down + own_column(seat, j))
    if (target->shape.subtracts) {
        UNROLL for (uint i = 0; i < OWN_ROWS; i++)
            UNROLL for (uint j = 0; j < OWN_COLUMNS; j++)
                if (IS_INSIDE(i, j)) sums->at[i][j] = outcome(target, PLACE_OF(i, j), sums->at[i][j]);
    }
    UNROLL for (uint i = 0; i < OWN_ROWS; i++)
        UNROLL for (uint j = 0; j < OWN_COLUMNS; j += RUN)
            if (IS_INSIDE(i, j)) write_run(PLACE_OF(i, j), &sums->at[i][j]);
}

KERNEL NAME(PARAMETERS(Product, product) WINDOW_PARAMETERS) {
    local FOUR room[2 * (K_TILE(TILE_ROWS) + K_TILE(TILE_COLUMNS))];
    RECEIVE(Product, product);
    Tile tile = find_tile(&product, GROUP_ID, TILE_ROWS, TILE_COLUMNS);
    Seat seat = find_seat();
    Sums sums;
    UNROLL for (uint i = 0; i < OWN_ROWS; i++)
        UNROLL for (uint j = 0; j < OWN_COLUMNS; j++) sums.at[i][j] = ZERO;

    /* The first K-tile is the short one, so the loop needs no checks. */
    uint k_tiles = (tile.depth + TILE_K - 1) / TILE_K, buffer = 0;
    int skipped = (ulong)k_tiles * TILE_K - tile.depth;
    Loader left_loader;
    RightLoader right_loader;
#if HAS_WINDOWS
    const Windows windows = WINDOW_ARGUMENTS;
    right_loader.windows = &windows;
#endif
    start_loader(&left_loader, tile.left, skipped, TILE_ROWS, LEFT_IS_K_CONTIGUOUS, LEFT_IS_CONJUGATE);
    start_right(&right_loader, tile.right, skipped);
    fetch(&left_loader, skipped), fetch_right(&right_loader, skipped);
    deposit(&left_loader, left_k_tile(room, buffer)), deposit_right(&right_loader, right_k_tile(room, buffer));
    SYNC;

    /* The factors of the next step are read while those of the last are multiplied. */
    Factors factors[2];
    read_factors(&factors[0], room, buffer, seat, 0);
    for (; k_tiles > 1; k_tiles--) {
        fetch(&left_loader, 0), fetch_right(&right_loader, 0);
        UNROLL for (uint k = 1; k < SLICE_K; k++) {
            read_factors(&factors[k % 2], room, buffer, seat, k);
            accumulate(&sums, &factors[(k - 1) % 2]);
        }
        buffer ^= 1;
        deposit(&left_loader, left_k_tile(room, buffer)), deposit_right(&right_loader, right_k_tile(room, buffer));
        SYNC;
        read_factors(&factors[0], room, buffer, seat, 0);
        accumulate(&sums, &factors[1]);
    }
#pragma unroll 1
    for (uint k = 0; k < SLICE_K; k++) {
        read_factors(&factors[0], room, buffer, seat, k);
        accumulate(&sums, &factors[0]);
    }

    if (WANTED_SLICES > 1) store_slices(&product.target, &tile, seat, &sums, (local NUMBER *)room);
    else store_sums(&product.target, &tile, seat, &sums);
    run_tile_epilogue(&product.target, &tile, TILE_COLUMNS);
}
