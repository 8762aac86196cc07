/* Generates a Householder reflector `I - v v^H` (LAPACK's `larfg`, with its tau folded into v) for a column whose first
 * element is `alpha`. The elements below `alpha` are the column's tail.
 *
 * The column (3, 4) has the norm 5 and gets the phase -1, so it is mapped to (-5, 0). The head is 3 + 5, and v is
 * (8, 4) / sqrt(40). */

typedef struct {
    /* The reflector maps the column to `norm * phase` followed by zeros. The phase has the magnitude 1. */
    PART norm;
    NUMBER phase;
    /* v is `head` followed by the tail, times `scale`. */
    NUMBER head;
    PART scale;
    /* Half the squared norm of `head` and the tail. It is `1 / scale^2`, with less rounding. */
    PART half_squared_norm;
} Reflector;

/* `tail_squares` is the sum of the tail's squared magnitudes. A column whose tail counts as zero `is_reduced`, and gets
 * v = 0. Any other gets the phase opposite to that of `alpha`, which avoids cancellation in the head. */
INLINE Reflector generate_reflector(NUMBER alpha, PART tail_squares, bool is_reduced) {
    PART abs_alpha = magnitude(alpha);
    NUMBER alpha_phase = abs_alpha > TINY ? divide_by_real(alpha, abs_alpha) : from_real(1);
    Reflector reflector;
    reflector.norm = is_reduced ? abs_alpha : sqrt(tail_squares + abs_alpha * abs_alpha);
    reflector.phase = alpha_phase * (PART)(is_reduced ? 1 : -1);
    reflector.head = alpha - reflector.phase * reflector.norm;
    reflector.half_squared_norm = reflector.norm * (reflector.norm + abs_alpha);
    reflector.scale = is_reduced ? 0 : 1 / sqrt(reflector.half_squared_norm);
    return reflector;
}
