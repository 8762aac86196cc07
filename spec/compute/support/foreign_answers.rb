# frozen_string_literal: true

# What the calls of NumPy, Numo and PyTorch give, worked out in plain Ruby or by hand. Each row has the arguments of the
# call by the names that a hint uses, and its answer. Where libraries differ, the answer is NumPy's.
module ForeignAnswers
  NAN = Float::NAN
  SQUARE = [[1, 2], [3, 4]].freeze
  OTHER = [[5, 6], [7, 8]].freeze
  WIDE = [[3, 1, 2], [6, 5, 4]].freeze
  CUBE = [[[0, 1], [2, 3]], [[4, 5], [6, 7]]].freeze
  GAPPED = [1.0, NAN, 2.0, 6.0].freeze
  SHARES = [0.25, 0.5].freeze

  def self.row(names, answer, **arguments) = [*names].map { [_1, arguments, answer] }
  def self.function(names, values = SHARES, &) = row(names, values.map(&), x: values)

  # The names that neither an array nor a Compute has.
  METHODS = [
    row(:all, false, x: [1, 0]),
    row(:any, true, x: [1, 0]),
    row(:allclose, true, x: [1.0], y: [1.000001]),
    row(:angle, [Math::PI / 2], x: [1i]),
    row(:nanargmax, 3, x: GAPPED),
    row(:nanargmin, 0, x: GAPPED),
    function(:arccos) { Math.acos(_1) },
    function(:arcsin) { Math.asin(_1) },
    function(:arctan) { Math.atan(_1) },
    row(:arctan2, [Math.atan2(1, 2)], x: [1], y: [2]),
    row(:cast_to, [1, -2], x: [1.5, -2.5], type: :int),
    row(%i[nbytes byte_size], 16, x: SQUARE),
    row(%i[length numel total], 6, x: WIDE),
    row(%i[convolve2d fftconvolve], [[5, 16, 12], [22, 60, 40], [21, 52, 32]], x: SQUARE, y: OTHER),
    row(:correlate, [2 - 1i, 3 - 2i], x: [1, 2, 3], y: [1i, 1]),
    row(%i[count_nonzero count_true], 2, x: [0, 5, 1]),
    row(%i[matmul mm], [[19, 22], [43, 50]], x: SQUARE, y: OTHER),
    row(:inner, [[17, 23], [39, 53]], x: SQUARE, y: OTHER),
    row(%i[copy tolist], SQUARE, x: SQUARE),
    row(:each_with_index, [[7, 0], [8, 1]], x: [7, 8]),
    row(:unsqueeze, [[7], [8]], x: [7, 8], axis: 1),
    row(:ravel, [1, 2, 3, 4], x: SQUARE),
    row(%i[fft2 rfft2], [[10, -2], [-4, 0]], x: SQUARE),
    row(%i[ifft2 irfft2], [[2.5, -0.5], [-1, 0]], x: SQUARE),
    row(:fftn, [[[28, -4], [-8, 0]], [[-16, 0], [0, 0]]], x: CUBE),
    row(:ifftn, [[[3.5, -0.5], [-1, 0]], [[-2, 0], [0, 0]]], x: CUBE),
    row(:inverse, [[-2, 1], [1.5, -0.5]], x: SQUARE),
    row(:nanmax, 6, x: GAPPED),
    row(:nanmin, 1, x: GAPPED),
    row(:nanmean, 3, x: GAPPED),
    row(:nanmedian, 2, x: GAPPED),
    row(:nanprod, 12, x: GAPPED),
    row(:nansum, 9, x: GAPPED),
    row(:nanvar, 14 / 3.0, x: GAPPED),
    row(:nanstd, Math.sqrt(14 / 3.0), x: GAPPED),
    row(:std, Math.sqrt(1.25), x: SQUARE),
    row(:flatnonzero, [1, 2], x: [[0, 2], [3, 0]]),
    row(:quantile, 1.75, x: SQUARE, q: 0.25),
    row(:flip, [[4, 3], [2, 1]], x: SQUARE),
    row(:flipud, [[3, 4], [1, 2]], x: SQUARE),
    row(:fliplr, [[[2, 3], [0, 1]], [[6, 7], [4, 5]]], x: CUBE),
    row(:fftshift, [[4, 6, 5], [2, 3, 1]], x: WIDE),
    row(:searchsorted, [1, 3], x: [1, 2, 2], y: [2, 9]),
    row(%i[argsort argpartition], [[1, 2, 0], [2, 1, 0]], x: WIDE),
    row(%i[take_along_axis gather], [[2], [6]], x: WIDE, indices: [[2], [0]], axis: 1),
    row(%i[T t], WIDE.transpose, x: WIDE),
    row(:permute, CUBE.map(&:transpose), x: CUBE, axes: [0, 2, 1].freeze),
    row(:store, OTHER, x: SQUARE, y: OTHER),
    row(:diag_indices, [1, 4], x: SQUARE),
    row(:dtype, :int, x: SQUARE),
    row(:unique, [1, 2, 3], x: [[3, 1], [1, 2]]),
    row(:topk, [[[3, 2], [6, 5]], [[0, 2], [0, 1]]], x: WIDE, k: 2),
    row(:minmax, [1, 6], x: WIDE),
    row(%i[asarray tensor cast], SQUARE, x: SQUARE, data: SQUARE),
    row(%i[concatenate concat cat], SQUARE + OTHER, x: SQUARE, y: OTHER),
    row(:append, [*1..8], x: SQUARE, y: OTHER),
    row(:map, [2, 4], x: [1, 2])
  ].flatten(1).freeze

  # NumPy's functions whose names are methods of an array here.
  FUNCTIONS = [
    row(:swapaxes, CUBE.map(&:transpose), x: CUBE, one: 1, other: -1),
    *%i[acos asin asinh atan atanh cbrt cos cosh exp log log10 log2 sin sinh sqrt tan tanh].map do |name|
      function(name) { Math.public_send(name, _1) }
    end,
    *{ abs: :abs, ceil: :ceil, floor: :floor, trunc: :truncate }.map { |name, own| function(name, [-1.5, 2.5], &own) },
    *%i[conj imag real].map { function(_1, [1 + 2i], &_1) },
    function(:sign, [-3, 0]) { _1 <=> 0 },
    function(:acosh, [2.0]) { Math.acosh(_1) },
    function(:expm1) { Math.exp(_1) - 1 },
    function(:log1p) { Math.log(1 + _1) },
    row(:isfinite, [1, 0, 1, 1], x: GAPPED),
    row(:isinf, [0, 0, 0, 0], x: GAPPED),
    row(:isnan, [0, 1, 0, 0], x: GAPPED),
    row(:cholesky, [[2, 0], [1, 1]], x: [[4, 2], [2, 2]]),
    row(:det, -2, x: SQUARE),
    row(:diff, [[-2, 1], [-1, -1]], x: WIDE),
    row(:fft, [[3, -1], [7, -1]], x: SQUARE),
    row(:rfft, [[3, -1], [7, -1]], x: SQUARE),
    row(:ifft, [[1.5, -0.5], [3.5, -0.5]], x: SQUARE),
    row(%i[inv pinv], [[-2, 1], [1.5, -0.5]], x: SQUARE),
    row(%i[mean median], 2.5, x: SQUARE),
    row(:ndim, 2, x: WIDE),
    row(:shape, [2, 3], x: WIDE),
    row(:size, 6, x: WIDE),
    row(:norm, Math.sqrt(30), x: SQUARE),
    row(:prod, 24, x: SQUARE),
    row(:squeeze, [7, 8], x: [[7, 8]]),
    row(:transpose, WIDE.transpose, x: WIDE),
    row(:tril, [[1, 0], [3, 4]], x: SQUARE),
    row(:triu, [[1, 2], [0, 4]], x: SQUARE),
    row(:atan2, [Math.atan2(1, 2)], x: [1], y: [2]),
    row(:dot, [[19, 22], [43, 50]], x: SQUARE, y: OTHER),
    row(:hypot, [5], x: [3], y: [4]),
    row(:isin, [[0, 1], [0, 0]], x: SQUARE, y: [2]),
    row(:maximum, [4, 5], x: [3, 5], y: [4]),
    row(:minimum, [3, 4], x: [3, 5], y: [4]),
    row(:outer, [[3, 4], [6, 8]], x: [1, 2], y: [3, 4]),
    row(:solve, [1, 1], x: SQUARE, y: [3, 7]),
    row(:take, [4, 1], x: SQUARE, y: [3, 0]),
    row(%i[argmax argmin], 1, x: GAPPED),
    row(%i[max min], NAN, x: GAPPED),
    row(:cumprod, [1, 2, 6, 24], x: SQUARE),
    row(:cumsum, [1, 3, 6, 10], x: SQUARE),
    row(:clip, [[2, 2], [3, 3]], x: SQUARE, least: 2, most: 3),
    row(:convolve, [1, 3, 5, 3], x: [1, 2, 3], y: [1, 1]),
    row(:diagonal, [3, 5], x: WIDE),
    row(:trace, 8, x: WIDE),
    row(:reshape, [1, 2, 3, 4], x: SQUARE, shape: 4),
    row(:sort, [[1, 2, 3], [4, 5, 6]], x: WIDE),
    row(:var, 1.25, x: SQUARE)
  ].flatten(1).freeze
end
