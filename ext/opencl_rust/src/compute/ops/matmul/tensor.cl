/* The product of halves on NVIDIA's tensor cores, from Ampere on. It sums in floats.
 *
 * A work-group computes a tile, and each warp WARP_ROWS by WARP_COLUMNS of it. Slabs of TILE_K are copied to local
 * memory in the background, STAGES - 1 ahead, in pieces of eight halves. An operand is K-contiguous if its neighbours in
 * memory lie along K. Its lines begin at multiples of eight halves. The PTX manual describes the fragments
 * under "mma.m16n8k16" and "ldmatrix". */

#if GROUP != 32 * (TILE_ROWS / WARP_ROWS) * (TILE_COLUMNS / WARP_COLUMNS)
#error Each warp has a part of the tile of its own.
#endif

#define PIECE 8
#define PIECES(side) ((side) * TILE_K / PIECE)

/* Where a piece of a line lies in its slab. Pieces change places, so that eight lines' lie in different banks. */
INLINE uint piece_place(uint line, uint piece, uint pieces) {
    uint mixed = LEAST(pieces, 8);
    return line * pieces + (piece ^ (line * mixed / 8 % mixed));
}

/* Starts to copy a slab. Beyond `inside` across and `remaining` along, it gets zeros and nothing is read. */
INLINE void copy_slab(local uint4 *slab, global const half *from, PLACE pitch, uint side, bool is_k_contiguous, int inside,
                      int remaining) {
    uint pieces = (is_k_contiguous ? TILE_K : side) / PIECE;
    UNROLL for (uint round = 0; round < PIECES(side) / GROUP; round++) {
        int line = get_local_id(0) / pieces + round * (GROUP / pieces), piece = get_local_id(0) % pieces;
        int halves = clamp((is_k_contiguous ? remaining : inside) - piece * PIECE, 0, PIECE);
        int bytes = line < (is_k_contiguous ? inside : remaining) ? 2 * halves : 0;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :
                     : "r"((uint)(size_t)(slab + piece_place(line, piece, pieces))),
                       "l"(from + (line * pitch + piece * PIECE)), "r"(bytes)
                     : "memory");
    }
}

/* The warp's fragment of the 16 by 16 halves that begin at `across` and `along`. The right operand's is two of 8
 * columns, one in each half. */
INLINE uint4 fragment(local const uint4 *slab, uint side, bool is_k_contiguous, bool is_right, uint across, uint along) {
    uint lane = get_local_id(0) % 32, x, y, z, w;
    across += (is_right ? lane / 16 : lane / 8 % 2) * 8;
    along += (is_right ? lane / 8 % 2 : lane / 16) * 8;
    if (is_k_contiguous) {
        uint address = (size_t)(slab + piece_place(across + lane % 8, along / PIECE, TILE_K / PIECE));
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(address) : "memory");
    } else {
        uint address = (size_t)(slab + piece_place(along + lane % 8, across / PIECE, side / PIECE));
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(address) : "memory");
    }
    return (uint4)(x, y, z, w);
}

/* Adds a product of 16 rows, 8 columns and K of 16 to `sums`. */
INLINE void multiply_fragments(float *sums, uint4 a, uint2 b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

#define COPY_NEXT_SLABS                                                                                              \
    copy_slab(left_slabs[filled], a, LEFT_IS_K_CONTIGUOUS ? left_across : left_along, TILE_ROWS, LEFT_IS_K_CONTIGUOUS, height,       \
              remaining);                                                                                            \
    copy_slab(right_slabs[filled], b, RIGHT_IS_K_CONTIGUOUS ? right_across : right_along, TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS, width, \
              remaining);                                                                                            \
    asm volatile("cp.async.commit_group;" ::: "memory");                                                             \
    a += TILE_K * left_along;                                                                                    \
    b += TILE_K * right_along;                                                                                   \
    remaining -= TILE_K;                                                                                         \
    filled = filled + 1 == STAGES ? 0 : filled + 1

KERNEL NAME(PRODUCT) {
    /* A copy is quick only into lines of 128 bytes that are aligned. */
    local uint4 left_slabs[STAGES][PIECES(TILE_ROWS)] __attribute__((aligned(128)));
    local uint4 right_slabs[STAGES][PIECES(TILE_COLUMNS)] __attribute__((aligned(128)));
    FIND_TILE(GROUP_ID);
    uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32, filled = 0, stage = 0;
    uint warp_top = warp / (TILE_COLUMNS / WARP_COLUMNS) * WARP_ROWS;
    uint warp_first = warp % (TILE_COLUMNS / WARP_COLUMNS) * WARP_COLUMNS;
    int remaining = length;
    float sums[WARP_ROWS / 16][WARP_COLUMNS / 8][4] = {0};

    UNROLL for (uint ahead = 1; ahead < STAGES; ahead++) { COPY_NEXT_SLABS; }
    for (uint slabs = (length + TILE_K - 1) / TILE_K; slabs; slabs--) {
        asm volatile("cp.async.wait_group %0;" : : "n"(STAGES - 2) : "memory");
        SYNC;
        COPY_NEXT_SLABS;
        UNROLL for (uint k = 0; k < TILE_K; k += 16) {
            uint4 lefts[WARP_ROWS / 16];
            UNROLL for (uint i = 0; i < WARP_ROWS / 16; i++)
                lefts[i] = fragment(left_slabs[stage], TILE_ROWS, LEFT_IS_K_CONTIGUOUS, false, warp_top + 16 * i, k);
            UNROLL for (uint j = 0; j < WARP_COLUMNS / 16; j++) {
                uint4 rights = fragment(right_slabs[stage], TILE_COLUMNS, RIGHT_IS_K_CONTIGUOUS, true, warp_first + 16 * j, k);
                UNROLL for (uint i = 0; i < WARP_ROWS / 16; i++) {
                    multiply_fragments(sums[i][2 * j], lefts[i], rights.lo);
                    multiply_fragments(sums[i][2 * j + 1], lefts[i], rights.hi);
                }
            }
        }
        stage = stage + 1 == STAGES ? 0 : stage + 1;
    }
    asm volatile("cp.async.wait_all;" ::: "memory");

    /* A work-item has two neighbours in each of the rows `lane / 4` and eight further down. The target is dense. */
    UNROLL for (uint i = 0; i < WARP_ROWS / 8; i++) {
        UNROLL for (uint j = 0; j < WARP_COLUMNS / 8; j++) {
            int row = warp_top + 8 * i + lane / 4, column = warp_first + 8 * j + lane % 4 * 2;
            float2 pair = (float2)(sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
            global RESULT *to = c + row * out_down + column;
            if (row >= height || column >= width) continue;
            if (columns % 2) {
                WRITE(to, 0, pair.x);
                if (column + 1 < width) WRITE(to, 1, pair.y);
            } else {
#if GIVES_HALF
                uint halves;
                asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(pair.y), "f"(pair.x));
                *(global uint *)to = halves;
#else
                *(global float2 *)to = pair;
#endif
            }
        }
    }
    TILE_EPILOGUE
}
