
/* Concatenates up to SLOTS dense pieces side by side into the rows of `out`. Elements are moved as the unsigned type
 * BITS.
 *
 * A work-group takes one chunk of one piece, and neighbouring work-groups take the same chunk of the other pieces.
 * So narrow pieces together fill each cache line of the output before it is written back. */

/* A kernel cannot take an array of buffers, so each slot has parameters of its own. These macros call DO with the
 * number of every slot, in octal. */
#define EIGHT(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7)
#define EACH_OF_8(DO) EIGHT(DO, 0)
#define EACH_OF_32(DO) EACH_OF_8(DO) EIGHT(DO, 01) EIGHT(DO, 02) EIGHT(DO, 03)
#define EACH_OF_128(DO)                                                                                  \
    EACH_OF_32(DO) EIGHT(DO, 04) EIGHT(DO, 05) EIGHT(DO, 06) EIGHT(DO, 07) EIGHT(DO, 010) EIGHT(DO, 011) \
    EIGHT(DO, 012) EIGHT(DO, 013) EIGHT(DO, 014) EIGHT(DO, 015) EIGHT(DO, 016) EIGHT(DO, 017)
#define EACH_SLOT PASTE(EACH_OF_, SLOTS)

/* A slot is a buffer and a `placement`. Its `x` is the piece's offset in the buffer. Its `y` has the piece's first
 * column in the upper 32 bits, and the piece's width in the lower. */
#define DECLARE_PLACEMENT(n) , ulong2 placement##n
#define DECLARE_BUFFER(n) , global const BITS *buffer##n
#define CHOOSE(n) case n: source = buffer##n, placement = placement##n; break;

/* Copies the elements from `first` to `end` of a piece whose rows have this `width`. The rows of `out` are `pitch`
 * apart. */
INLINE void copy_elements(global BITS *restrict out, ulong pitch, global const BITS *restrict source, ulong width,
                          ulong first, ulong end) {
#if IS_CPU_VARIANT
    if (width == 1) {
        for (ulong index = first; index < end; index++) out[index * pitch] = source[index];
        return;
    }
    for (ulong row = first / width, column = first % width; first < end; row++, column = 0) {
        ulong count = min(end - first, width - column);
        for (ulong k = 0; k < count; k++) out[row * pitch + column + k] = source[first + k];
        first += count;
    }
#else
#pragma unroll 4
    for (ulong index = first + get_local_id(0); index < end; index += GROUP_SIZE) {
        ulong row = fast_div(index, width);
        out[row * pitch + (index - row * width)] = source[index];
    }
#endif
}

KERNEL NAME(global BITS *out, PARAMETERS(Joining, joining) EACH_SLOT(DECLARE_PLACEMENT) EACH_SLOT(DECLARE_BUFFER)) {
    UNPACK_PARAMETERS(Joining, joining);
#if IS_CPU_VARIANT
    FOR_EACH_INDEX(tile, joining.chunks * joining.pieces)
#else
    for (ulong tile = get_group_id(0); tile < joining.chunks * joining.pieces; tile += get_num_groups(0))
#endif
    {
        ulong chunk = fast_div(tile, joining.pieces);
        global const BITS *source = buffer00;
        ulong2 placement = placement00;
        switch ((uint)(tile - chunk * joining.pieces)) { EACH_SLOT(CHOOSE) }
        ulong width = (uint)placement.y, size = joining.rows * width, chunk_size = ceil_div(size, joining.chunks);
        copy_elements(out + joining.first_column + (placement.y >> 32), joining.pitch, source + placement.x, width,
                      min(chunk * chunk_size, size), min((chunk + 1) * chunk_size, size));
    }
}
