
/* The product of halves or doubles on NVIDIA's tensor cores, from Ampere on. Halves are accumulated in floats.
 *
 * A work-group computes a tile of the result, and each warp WARP_ROWS by WARP_COLUMNS of it. K-tiles (TILE_K indices of
 * K) are copied asynchronously into a ring of STAGES buffers in local memory, STAGES - 1 ahead of their use, in pieces
 * of 16 bytes.
 *
 * A line is a row of the left operand or a column of the right one. An operand is K-contiguous if its neighbours in
 * memory lie along K. A strip is a run of neighbours in memory, and each strip must begin at a multiple of 16 bytes.
 * `lane` is a work-item's index in its warp. The PTX manual describes the fragments under "mma.m16n8k16", "mma.m8n8k4"
 * and "ldmatrix". */

#if GROUP_SIZE != 32 * (TILE_ROWS / WARP_ROWS) * (TILE_COLUMNS / WARP_COLUMNS)
#error Each warp has a part of the tile of its own.
#endif

#define ELEMENT_BYTES (IS_HALF ? 2 : 8)
#define PIECE (16 / ELEMENT_BYTES)
#define PIECES(lines) ((lines) * TILE_K / PIECE)
#define STAGE_PIECES (PIECES(TILE_ROWS) + PIECES(TILE_COLUMNS))

/* One operand's K-tile in one stage. `lines` and `is_k_contiguous` are compile-time constants. */
typedef struct {
    local uint4 *pieces;
    uint lines;
    bool is_k_contiguous;
} KTile;

INLINE KTile left_k_tile(local uint4 *memory, uint stage) {
    return (KTile){memory + stage * STAGE_PIECES, TILE_ROWS, LEFT_IS_K_CONTIGUOUS};
}

INLINE KTile right_k_tile(local uint4 *memory, uint stage) {
    return (KTile){memory + stage * STAGE_PIECES + PIECES(TILE_ROWS), TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS};
}

INLINE uint pieces_in_a_strip(KTile k_tile) { return (k_tile.is_k_contiguous ? TILE_K : k_tile.lines) / PIECE; }

/* Returns the address of a piece. An XOR swizzle permutes the pieces of each strip, so that the pieces that a warp
 * reads at once lie in different banks. */
INLINE local uint4 *find_piece(KTile k_tile, uint strip, uint piece) {
    uint pieces = pieces_in_a_strip(k_tile), swizzle = MIN_OF(pieces, 8);
    return k_tile.pieces + strip * pieces + (piece ^ (IS_HALF ? strip * swizzle / 8 % swizzle : 2 * strip % swizzle));
}

/* Starts the copy of the K-tile that begins at index `k`. Past the last line or `depth`, it fills in zeros and reads
 * nothing. */
INLINE void start_copy(KTile k_tile, Lines source, int k, int depth) {
    global const STORED *from = source.first + k * source.along;
    PLACE pitch = k_tile.is_k_contiguous ? source.across : source.along;
    int strips = k_tile.is_k_contiguous ? source.count : depth - k;
    int length = k_tile.is_k_contiguous ? depth - k : source.count;
    uint pieces = pieces_in_a_strip(k_tile);
    UNROLL for (uint round = 0; round < PIECES(MAX_OF(TILE_ROWS, TILE_COLUMNS)) / GROUP_SIZE; round++) {
        if (round >= PIECES(k_tile.lines) / GROUP_SIZE) continue;
        int strip = get_local_id(0) / pieces + round * (GROUP_SIZE / pieces), piece = get_local_id(0) % pieces;
        int bytes = strip < strips ? ELEMENT_BYTES * clamp(length - piece * PIECE, 0, PIECE) : 0;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :
                     : "r"((uint)(size_t)find_piece(k_tile, strip, piece)), "l"(from + (strip * pitch + piece * PIECE)), "r"(bytes)
                     : "memory");
    }
}

INLINE void start_copies(local uint4 *memory, uint stage, const Tile *tile, int k) {
    start_copy(left_k_tile(memory, stage), tile->left, k, tile->depth);
    start_copy(right_k_tile(memory, stage), tile->right, k, tile->depth);
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* A warp's part of the tile, in blocks of 8 by 8. Of each block, a work-item holds two neighbours in row `lane / 4`. */
typedef struct {
    uint top, left;
    NUMBER sums[WARP_ROWS / 8][WARP_COLUMNS / 8][2];
} Warp;

#if IS_HALF

/* Loads the warp's fragment of the 16 by 16 halves that begin at `line` and `k`. For the right operand, the result is
 * two fragments of 8 columns each. */
INLINE uint4 read_fragment(KTile k_tile, bool is_right, uint line, uint k) {
    uint lane = get_local_id(0) % 32, x, y, z, w;
    line += (is_right ? lane / 16 : lane / 8 % 2) * 8;
    k += (is_right ? lane / 8 % 2 : lane / 16) * 8;
    if (k_tile.is_k_contiguous) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "r"((uint)(size_t)find_piece(k_tile, line + lane % 8, k / PIECE))
                     : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "r"((uint)(size_t)find_piece(k_tile, k + lane % 8, line / PIECE))
                     : "memory");
    }
    return (uint4)(x, y, z, w);
}

/* Adds the product of a 16 by 16 and a 16 by 8 fragment to two blocks of sums, one above the other. */
INLINE void multiply_fragments(float *upper, float *lower, uint4 a, uint2 b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/* Adds the product of two K-tiles to the warp's sums. */
INLINE void accumulate(Warp *warp, KTile left, KTile right) {
    UNROLL for (uint k = 0; k < TILE_K; k += 16) {
        uint4 lefts[WARP_ROWS / 16];
        UNROLL for (uint i = 0; i < WARP_ROWS / 16; i++) lefts[i] = read_fragment(left, false, warp->top + 16 * i, k);
        UNROLL for (uint j = 0; j < WARP_COLUMNS / 8; j += 2) {
            uint4 rights = read_fragment(right, true, warp->left + 8 * j, k);
            UNROLL for (uint i = 0; i < WARP_ROWS / 8; i += 2) {
                multiply_fragments(warp->sums[i][j], warp->sums[i + 1][j], lefts[i / 2], rights.lo);
                multiply_fragments(warp->sums[i][j + 1], warp->sums[i + 1][j + 1], lefts[i / 2], rights.hi);
            }
        }
    }
}

#else

/* Returns the work-item's element of the fragment of 8 lines by 4 indices of K that begins at `line` and `k`. */
INLINE double read_fragment(KTile k_tile, uint line, uint k) {
    line += get_local_id(0) % 32 / 4, k += get_local_id(0) % 4;
    uint strip = k_tile.is_k_contiguous ? line : k, index = k_tile.is_k_contiguous ? k : line;
    return ((local const double *)find_piece(k_tile, strip, index / PIECE))[index % PIECE];
}

INLINE void accumulate(Warp *warp, KTile left, KTile right) {
    UNROLL for (uint k = 0; k < TILE_K; k += 4) {
        double lefts[WARP_ROWS / 8], rights[WARP_COLUMNS / 8];
        UNROLL for (uint i = 0; i < WARP_ROWS / 8; i++) lefts[i] = read_fragment(left, warp->top + 8 * i, k);
        UNROLL for (uint j = 0; j < WARP_COLUMNS / 8; j++) rights[j] = read_fragment(right, warp->left + 8 * j, k);
        UNROLL for (uint i = 0; i < WARP_ROWS / 8; i++)
            UNROLL for (uint j = 0; j < WARP_COLUMNS / 8; j++)
                asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                             : "+d"(warp->sums[i][j][0]), "+d"(warp->sums[i][j][1])
                             : "d"(lefts[i]), "d"(rights[j]));
    }
}

#endif

#if GIVES_HALF

/* Stores the tile as halves. A work-item's two halves are too few to fill a memory sector. So the tile is staged in the
 * `memory` of the K-tiles, which is large enough, and the writes from there are coalesced. The target is dense. */
INLINE void store_sums(const Target *target, const Tile *tile, Warp *warp, local uint4 *memory) {
    uint lane = get_local_id(0) % 32, pieces = TILE_COLUMNS / PIECE, swizzle = MIN_OF(pieces, 8);
    LOCAL_BARRIER;
    UNROLL for (uint i = 0; i < WARP_ROWS / 8; i++) {
        UNROLL for (uint j = 0; j < WARP_COLUMNS / 8; j++) {
            uint row = warp->top + 8 * i + lane / 4, piece = warp->left / PIECE + j, halves;
            asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(warp->sums[i][j][1]), "f"(warp->sums[i][j][0]));
            ((local uint *)(memory + row * pieces + (piece ^ row % swizzle)))[lane % 4] = halves;
        }
    }
    LOCAL_BARRIER;
    global ushort *out = (global ushort *)tile->out;
    if (target->shape.columns % PIECE == 0) {
#pragma unroll 4
        SHARE(index, tile->left.count * pieces) {
            uint row = index / pieces, piece = index % pieces;
            if (piece * PIECE < tile->right.count)
                ((global uint4 *)(out + row * target->strides.down))[piece] =
                    memory[row * pieces + (piece ^ row % swizzle)];
        }
        return;
    }
#pragma unroll 4
    SHARE(index, tile->left.count * TILE_COLUMNS) {
        uint row = index / TILE_COLUMNS, column = index % TILE_COLUMNS;
        local const ushort *piece = (local const ushort *)(memory + row * pieces + (column / PIECE ^ row % swizzle));
        if (column < tile->right.count) out[row * target->strides.down + column] = piece[column % PIECE];
    }
}

#else

/* Stores the warp's sums. All reads of the target come before the writes, so that their latencies overlap. */
INLINE void store_sums(const Target *target, const Tile *tile, Warp *warp, local uint4 *memory) {
    int top = warp->top + get_local_id(0) % 32 / 4, left = warp->left + get_local_id(0) % 4 * 2;
#define EACH_SUM(work)                                                              \
    UNROLL for (int i = 0; i < WARP_ROWS / 8; i++)                                  \
        UNROLL for (int j = 0; j < WARP_COLUMNS / 4; j++) {                         \
            int row = top + 8 * i, column = left + j / 2 * 8 + j % 2;               \
            global RESULT *place = tile->out + row * target->strides.down + column; \
            NUMBER *sum = &warp->sums[i][j / 2][j % 2];                             \
            if (row < tile->left.count && column < tile->right.count) work;         \
        }
    if (target->shape.subtracts) EACH_SUM(*sum = *place - *sum)
    EACH_SUM(*place = *sum)
}

#endif

KERNEL NAME(PARAMETERS(Product, product)) {
    /* Asynchronous copies are quick only into aligned blocks of 128 bytes. */
    local uint4 memory[STAGES * STAGE_PIECES] __attribute__((aligned(128)));
    UNPACK_PARAMETERS(Product, product);
    Tile tile = find_tile(&product, GROUP_ID, TILE_ROWS, TILE_COLUMNS);
    uint number = get_local_id(0) / 32, across = TILE_COLUMNS / WARP_COLUMNS;
    Warp warp = {number / across * WARP_ROWS, number % across * WARP_COLUMNS, {0}};

    UNROLL for (uint ahead = 0; ahead + 1 < STAGES; ahead++) start_copies(memory, ahead, &tile, ahead * TILE_K);
    uint stage = 0, free_stage = STAGES - 1;
    for (int k = 0; k < (int)tile.depth; k += TILE_K) {
        asm volatile("cp.async.wait_group %0;" : : "n"(STAGES - 2) : "memory");
        LOCAL_BARRIER;
        start_copies(memory, free_stage, &tile, k + (STAGES - 1) * TILE_K);
        accumulate(&warp, left_k_tile(memory, stage), right_k_tile(memory, stage));
        free_stage = stage;
        stage = stage + 1 == STAGES ? 0 : stage + 1;
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    store_sums(&product.target, &tile, &warp, memory);
    run_tile_epilogue(&product.target, &tile, TILE_COLUMNS);
}
