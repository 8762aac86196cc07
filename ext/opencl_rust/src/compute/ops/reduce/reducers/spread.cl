/* The sum of the squared distances from the mean, in one pass: the sum of the squares, less the square of the sum over
 * the length. The values are floats less one of their own, as doubles. So no square overflows, and at most a factor of
 * the length cancels, which a double's further 29 digits make up for. */

typedef struct {
    R sum, squares;
} Partial;

INLINE Partial lift(R value, ulong index) { return (Partial){value, value * value}; }
INLINE Partial init(void) { return lift(0, 0); }
INLINE R padding(R other) { return 0; }
INLINE Partial combine(Partial a, Partial b) { return (Partial){a.sum + b.sum, a.squares + b.squares}; }

INLINE Partial lift_four(R4 four, ulong index, ulong apart) {
    return combine(combine(lift(four.x, 0), lift(four.y, 0)), combine(lift(four.z, 0), lift(four.w, 0)));
}

INLINE Partial lift_block(const R *values, uint count, ulong index) {
    R4 sums = 0, squares = 0;
    for (uint k = 0; k < count / 4; k++) {
        R4 four = vload4(k, values);
        sums += four, squares += four * four;
    }
    Partial all = {(sums.x + sums.y) + (sums.z + sums.w), (squares.x + squares.y) + (squares.z + squares.w)};
    for (uint k = count / 4 * 4; k < count; k++) all = combine(all, lift(values[k], 0));
    return all;
}

INLINE OUT finish(Partial all, ulong length) {
    R spread = all.squares - all.sum * (all.sum / length);
    return spread < 0 ? 0 : spread;
}
