/* One value of type R for each element. The first `quads` groups of four are moved as vectors. */

KERNEL NAME(global R *out, ulong offset, ulong count, ulong quads INPUTS) {
    out += offset;
    EACH(quad, quads) {
        LOAD4(quad);
        ulong i = 4 * quad;
        ((global PASTE(R, 4) *)out)[quad] = (PASTE(R, 4))(LANE(x, i), LANE(y, i + 1), LANE(z, i + 2), LANE(w, i + 3));
    }
    EACH(rest, count - 4 * quads) {
        ulong i = 4 * quads + rest;
        out[i] = AT(i);
    }
}
