
/* The register-tiled matrix product for GPUs. A work-group computes a tile of the result, and each work-item keeps
 * ITEM_ROWS by ITEM_COLUMNS of it in registers, in blocks of four by four. Both operands pass through local memory in
 * K-tiles (TILE_K indices of K), which are double-buffered: the next is fetched while the current one is multiplied.
 *
 * A line is a row of the left operand or a column of the right one, and a step is one index of K. An operand is
 * K-contiguous if its neighbours in memory lie along K. Elements are fetched in runs of RUN neighbours. RUN is 4 only
 * if every run is aligned and whole, and otherwise 1. The target's rows are contiguous.
 *
 * A small tile has several split-K SLICES of work-items. Each slice takes SLICE_K steps of every K-tile, and the
 * slices' sums are added at the end.
 *
 * For example, a tile of 64 by 64 with 256 work-items has 16 by 16 work-items, each with 4 by 4 sums. In each step, a
 * work-item reads 4 elements of each operand from local memory and makes 16 multiplications. */

#define SLICES MIN_OF(WANTED_SLICES, GROUP_SIZE)
#define SLICE_ITEMS (GROUP_SIZE / SLICES)
#define SLICE_K (TILE_K / SLICES)
#define ITEMS_ACROSS MIN_OF(TILE_COLUMNS / WANTED_COLUMNS, SLICE_ITEMS)
#define ITEMS_DOWN (SLICE_ITEMS / ITEMS_ACROSS)
#define ITEM_ROWS (TILE_ROWS / ITEMS_DOWN)
#define ITEM_COLUMNS (TILE_COLUMNS / ITEMS_ACROSS)

/* Four numbers as one vector. */
#if IS_COMPLEX
#define VECTOR4 PASTE(PART, 8)
#else
#define VECTOR4 PASTE(PART, 4)
#endif

/* PITCH is the number of vectors in one step of a K-tile of `lines` lines. It includes one vector of padding, so that a
 * K-contiguous operand is stored without bank conflicts. */
#define PITCH(lines) ((lines) / 4 + 1)
#define K_TILE(lines) (TILE_K * PITCH(lines))
#define RUNS(lines) ((lines) * TILE_K / RUN)
#define MAX_ROUNDS ((RUNS(MAX_OF(TILE_ROWS, TILE_COLUMNS)) + GROUP_SIZE - 1) / GROUP_SIZE)

/* Moves one operand's K-tiles from global to local memory, by way of registers. The work-group moves a K-tile in rounds
 * of one run for each work-item. The first three members are compile-time constants. */
typedef struct {
    uint lines;
    bool is_k_contiguous, is_conjugate;
    /* The next K-tile, the distance from one K-tile to the next, and the offset of the work-item's run in each
     * round. */
    global const STORED *from;
    long advance;
    PLACE offsets[MAX_ROUNDS];
    NUMBER fetched[MAX_ROUNDS][RUN];
} Loader;

/* The position in a K-tile of the run that a work-item moves in one round. */
typedef struct {
    bool exists;
    int line, k;
} Run;

INLINE Run find_run(const Loader *loader, uint round) {
    uint number = get_local_id(0) % GROUP_SIZE + round * GROUP_SIZE, runs = RUNS(loader->lines);
    bool exists = (round + 1) * GROUP_SIZE <= runs || (round * GROUP_SIZE < runs && number < runs);
    if (loader->is_k_contiguous) return (Run){exists, number / (TILE_K / RUN), number % (TILE_K / RUN) * RUN};
    return (Run){exists, number % (loader->lines / RUN) * RUN, number / (loader->lines / RUN)};
}

/* Points the loader at the K-tile that begins `skipped` steps before `source`. Runs past the last line read the last
 * valid run again, and their results are never stored. */
INLINE void start_loader(Loader *loader, Lines source, int skipped, uint lines, bool is_k_contiguous,
                         bool is_conjugate) {
    loader->lines = lines, loader->is_k_contiguous = is_k_contiguous, loader->is_conjugate = is_conjugate;
    loader->from = source.first - skipped * source.along, loader->advance = TILE_K * source.along;
    UNROLL for (uint round = 0; round < MAX_ROUNDS; round++) {
        Run run = find_run(loader, round);
        int line = min(run.line, source.count - (is_k_contiguous ? 1 : RUN));
        loader->offsets[round] = line * (PLACE)source.across + run.k * (PLACE)source.along;
    }
}

/* Reads the next K-tile into registers, with zeros for its first `skipped` steps. */
INLINE void fetch(Loader *loader, int skipped) {
    UNROLL for (uint round = 0; round < MAX_ROUNDS; round++) {
        Run run = find_run(loader, round);
        if (!run.exists) continue;
        if (run.k >= skipped) read_run(loader->fetched[round], loader->from + loader->offsets[round], RUN);
        else UNROLL for (uint i = 0; i < RUN; i++) loader->fetched[round][i] = ZERO;
    }
    loader->from += loader->advance;
}

/* Writes the fetched K-tile to local memory, where the lines of each step are contiguous. */
INLINE void store_local(const Loader *loader, local VECTOR4 *k_tile) {
    UNROLL for (uint round = 0; round < MAX_ROUNDS; round++) {
        Run run = find_run(loader, round);
        if (!run.exists) continue;
        const NUMBER *fetched = loader->fetched[round];
        local NUMBER *to = (local NUMBER *)(k_tile + run.k * PITCH(loader->lines)) + run.line;
#if RUN == 4
        if (!loader->is_k_contiguous) {
            *(local VECTOR4 *)to = (VECTOR4)(fetched[0], fetched[1], fetched[2], fetched[3]);
            continue;
        }
#endif
        UNROLL for (int i = 0; i < RUN; i++)
            to[i * 4 * PITCH(loader->lines)] = conjugate_if(loader->is_conjugate, fetched[i]);
    }
}

#if HAS_WINDOWS

/* The loader for the implicit right operand of `conv2d` takes single elements. Neighbouring work-items take
 * neighbouring pixels if the windows are small, and neighbouring taps if they are large, so that their reads are
 * coalesced. */
#define WINDOW_ELEMENTS (TILE_COLUMNS * TILE_K)
#define WINDOW_ROUNDS ((WINDOW_ELEMENTS + GROUP_SIZE - 1) / GROUP_SIZE)

typedef struct {
    const Windows *windows;
    global const STORED *from;
    /* The first step of the next K-tile, and the offset of the work-item's pixel in each round. */
    WINDOW_INDEX k;
    WINDOW_OFFSET offsets[WINDOW_ROUNDS];
    NUMBER fetched[WINDOW_ROUNDS];
} RightLoader;

INLINE Run find_element(uint round) {
    uint number = get_local_id(0) % GROUP_SIZE + round * GROUP_SIZE;
    bool exists = (round + 1) * GROUP_SIZE <= WINDOW_ELEMENTS || number < WINDOW_ELEMENTS;
    if (TAP_ROWS) return (Run){exists, number % TILE_COLUMNS, number / TILE_COLUMNS};
    return (Run){exists, number / TILE_K, number % TILE_K};
}

INLINE void start_right(RightLoader *loader, Lines source, int skipped) {
    loader->from = source.first, loader->k = source.first_k - skipped;
    UNROLL for (uint round = 0; round < WINDOW_ROUNDS; round++)
        loader->offsets[round] = offset_of_pixel(loader->windows, source, find_element(round).line);
}

INLINE void fetch_right(RightLoader *loader, int skipped) {
    UNROLL for (uint round = 0; round < WINDOW_ROUNDS; round++) {
        Run element = find_element(round);
        loader->fetched[round] = ZERO;
        if (element.exists && element.k >= skipped)
            loader->fetched[round] =
                READ(loader->from, loader->offsets[round] + offset_of_tap(loader->windows, loader->k + element.k));
    }
    loader->k += TILE_K;
}

INLINE void store_local_right(const RightLoader *loader, local VECTOR4 *k_tile) {
    UNROLL for (uint round = 0; round < WINDOW_ROUNDS; round++) {
        Run element = find_element(round);
        if (element.exists)
            ((local NUMBER *)(k_tile + element.k * PITCH(TILE_COLUMNS)))[element.line] = loader->fetched[round];
    }
}

#else

typedef Loader RightLoader;
#define start_right(loader, source, skipped) \
    start_loader(loader, source, skipped, TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS, RIGHT_IS_CONJUGATE)
#define fetch_right fetch
#define store_local_right store_local

#endif

/* A work-item's slice, and its position in that slice's grid of ITEMS_ACROSS by ITEMS_DOWN work-items. Its rows and
 * columns come in groups of four, interleaved with those of the other work-items. */
typedef struct {
    uint slice, x, y;
} ItemPosition;

/* Neighbouring work-items alternate between two rows of the grid, so that pairs of them read the same address of either
 * K-tile. */
INLINE ItemPosition find_position(void) {
    uint id = get_local_id(0) % GROUP_SIZE, member = id % SLICE_ITEMS, pair = MIN_OF(ITEMS_DOWN, 2);
    return (ItemPosition){id / SLICE_ITEMS, member / pair % ITEMS_ACROSS,
                          member / (pair * ITEMS_ACROSS) * pair + member % pair};
}

/* The row and the column in the tile of the work-item's sum `i`, `j`. */
INLINE int tile_row(ItemPosition item, uint i) { return i / 4 * 4 * ITEMS_DOWN + 4 * item.y + i % 4; }
INLINE int tile_column(ItemPosition item, uint j) { return j / 4 * 4 * ITEMS_ACROSS + 4 * item.x + j % 4; }

/* The elements of both operands that a work-item multiplies in one step. */
typedef struct {
    NUMBER left[ITEM_ROWS], right[ITEM_COLUMNS];
} Fragments;

typedef struct {
    NUMBER at[ITEM_ROWS][ITEM_COLUMNS];
} Sums;

INLINE void read_vectors(NUMBER *fragments, local const VECTOR4 *from, int count, int stride) {
    UNROLL for (int i = 0; i < MAX_OF(ITEM_ROWS, ITEM_COLUMNS); i += 4) {
        if (i >= count) continue;
        VECTOR4 four = from[i / 4 * stride];
        fragments[i] = four.lo.lo, fragments[i + 1] = four.lo.hi;
        fragments[i + 2] = four.hi.lo, fragments[i + 3] = four.hi.hi;
    }
}

/* Local memory holds two K-tiles of each operand: one `buffer` is read while the other is filled. */
INLINE local VECTOR4 *left_k_tile(local VECTOR4 *memory, uint buffer) { return memory + buffer * K_TILE(TILE_ROWS); }
INLINE local VECTOR4 *right_k_tile(local VECTOR4 *memory, uint buffer) {
    return left_k_tile(memory, 2) + buffer * K_TILE(TILE_COLUMNS);
}

/* Reads the work-item's fragments for step `k` of its slice. */
INLINE void read_fragments(Fragments *fragments, local VECTOR4 *memory, uint buffer, ItemPosition item, uint k) {
    uint left = item.slice * SLICE_K * PITCH(TILE_ROWS) + item.y;
    uint right = item.slice * SLICE_K * PITCH(TILE_COLUMNS) + item.x;
    read_vectors(fragments->left, left_k_tile(memory, buffer) + left + k * PITCH(TILE_ROWS), ITEM_ROWS, ITEMS_DOWN);
    read_vectors(fragments->right, right_k_tile(memory, buffer) + right + k * PITCH(TILE_COLUMNS), ITEM_COLUMNS,
                 ITEMS_ACROSS);
}

/* Adds the outer product of the fragments to `sums`. The rows are walked in serpentine order, so that each
 * multiplication shares an operand with the previous one. */
INLINE void accumulate(Sums *sums, const Fragments *fragments) {
    UNROLL for (uint j = 0; j < ITEM_COLUMNS; j++) {
        UNROLL for (uint step = 0; step < ITEM_ROWS; step++) {
            uint i = j % 2 ? ITEM_ROWS - 1 - step : step;
            sums->at[i][j] = multiply_add(fragments->left[i], fragments->right[j], sums->at[i][j]);
        }
    }
}

/* Adds up the sums of all slices in the K-tiles' `memory`, which is large enough, and stores the totals. */
INLINE void store_slices(const Target *target, const Tile *tile, ItemPosition item, const Sums *sums,
                         local NUMBER *memory) {
    LOCAL_BARRIER;
    UNROLL for (uint i = 0; i < ITEM_ROWS; i++)
        UNROLL for (uint j = 0; j < ITEM_COLUMNS; j++)
            memory[(item.slice * TILE_ROWS + tile_row(item, i)) * TILE_COLUMNS + tile_column(item, j)] = sums->at[i][j];
    LOCAL_BARRIER;
    SHARE(index, TILE_ROWS * TILE_COLUMNS) {
        NUMBER sum = memory[index];
        UNROLL for (uint slice = 1; slice < SLICES; slice++) sum += memory[slice * TILE_ROWS * TILE_COLUMNS + index];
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
    *(global VECTOR4 *)to = (VECTOR4)(run[0], run[1], run[2], run[3]);
#endif
}

/* Stores the work-item's sums. All reads of the target come before the writes, so that their latencies overlap. */
INLINE void store_sums(const Target *target, const Tile *tile, ItemPosition item, Sums *sums) {
#define IS_INSIDE(i, j) (tile_row(item, i) < tile->left.count && tile_column(item, j) < tile->right.count)
#define ADDRESS_OF(i, j) (tile->out + tile_row(item, i) * target->strides.down + tile_column(item, j))
    if (target->shape.subtracts) {
        UNROLL for (uint i = 0; i < ITEM_ROWS; i++)
            UNROLL for (uint j = 0; j < ITEM_COLUMNS; j++)
                if (IS_INSIDE(i, j)) sums->at[i][j] = final_value(target, ADDRESS_OF(i, j), sums->at[i][j]);
    }
    UNROLL for (uint i = 0; i < ITEM_ROWS; i++)
        UNROLL for (uint j = 0; j < ITEM_COLUMNS; j += RUN)
            if (IS_INSIDE(i, j)) write_run(ADDRESS_OF(i, j), &sums->at[i][j]);
}

KERNEL NAME(PARAMETERS(Product, product) WINDOW_PARAMETERS) {
    local VECTOR4 memory[2 * (K_TILE(TILE_ROWS) + K_TILE(TILE_COLUMNS))];
    UNPACK_PARAMETERS(Product, product);
    Tile tile = find_tile(&product, GROUP_ID, TILE_ROWS, TILE_COLUMNS);
    ItemPosition item = find_position();
    Sums sums;
    UNROLL for (uint i = 0; i < ITEM_ROWS; i++)
        UNROLL for (uint j = 0; j < ITEM_COLUMNS; j++) sums.at[i][j] = ZERO;

    /* The partial K-tile comes first, so that the main loop needs no bounds checks. */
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
    store_local(&left_loader, left_k_tile(memory, buffer));
    store_local_right(&right_loader, right_k_tile(memory, buffer));
    LOCAL_BARRIER;

    /* The fragments of the next step are read while those of the current step are multiplied. */
    Fragments fragments[2];
    read_fragments(&fragments[0], memory, buffer, item, 0);
    for (; k_tiles > 1; k_tiles--) {
        fetch(&left_loader, 0), fetch_right(&right_loader, 0);
        UNROLL for (uint k = 1; k < SLICE_K; k++) {
            read_fragments(&fragments[k % 2], memory, buffer, item, k);
            accumulate(&sums, &fragments[(k - 1) % 2]);
        }
        buffer ^= 1;
        store_local(&left_loader, left_k_tile(memory, buffer));
        store_local_right(&right_loader, right_k_tile(memory, buffer));
        LOCAL_BARRIER;
        read_fragments(&fragments[0], memory, buffer, item, 0);
        accumulate(&sums, &fragments[1]);
    }
#pragma unroll 1
    for (uint k = 0; k < SLICE_K; k++) {
        read_fragments(&fragments[0], memory, buffer, item, k);
        accumulate(&sums, &fragments[0]);
    }

    if (WANTED_SLICES > 1) store_slices(&product.target, &tile, item, &sums, (local NUMBER *)memory);
    else store_sums(&product.target, &tile, item, &sums);
    run_tile_epilogue(&product.target, &tile, TILE_COLUMNS);
}
