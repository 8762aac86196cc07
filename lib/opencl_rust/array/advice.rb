# frozen_string_literal: true

module OpenCL
  # Answers a call in the style of NumPy, Numo or PyTorch with an error that shows this gem's equivalent. Each hint is
  # Ruby code that gives the same answer as the foreign call, by NumPy's meaning where several libraries have the name.
  # A name that has no exact equivalent gets no hint.
  module Advice
    # For each method name of another library, the hint. The table is written the other way round, and inverted.
    HINTS = {
      "x.all?" => %i[all],
      "x.allclose?(y)" => %i[allclose],
      "x.any?" => %i[any],
      "x.arg" => %i[angle],
      "x.argmax" => %i[nanargmax],
      "x.argmin" => %i[nanargmin],
      "x.acos" => %i[arccos],
      "x.asin" => %i[arcsin],
      "x.atan" => %i[arctan],
      "x.atan2(y)" => %i[arctan2],
      "x.astype(type)" => %i[cast_to],
      "x.bytesize" => %i[nbytes byte_size],
      "x.convolve(y, mode: :full)" => %i[convolve2d fftconvolve],
      "x.convolve(y.reverse.conj, mode: :valid)" => %i[correlate],
      "x.count" => %i[count_nonzero count_true],
      "x.diagonal" => %i[diag_indices],
      "x.dot(y)" => %i[matmul mm],
      "x.dot(y.transpose)" => %i[inner],
      "x.dup" => %i[copy],
      "x.each.with_index" => %i[each_with_index],
      "x.expand_dims(axis)" => %i[unsqueeze],
      "x.fft(axis: [-2, -1])" => %i[fft2],
      "x.fft(axis: [*0...x.ndim])" => %i[fftn],
      "x.fill(y)" => %i[store],
      "x.flatten" => %i[ravel],
      "x.ifft(axis: [-2, -1])" => %i[ifft2],
      "x.ifft(axis: [*0...x.ndim])" => %i[ifftn],
      "x.inv" => %i[inverse],
      "x.irfft(axis: [-2, -1])" => %i[irfft2],
      "x.max" => %i[nanmax],
      "x.mean(nan: true)" => %i[nanmean],
      "x.median(nan: true)" => %i[nanmedian],
      "x.min" => %i[nanmin],
      "x.ne(0).flatten.where" => %i[flatnonzero],
      "x.percentile(100 * q)" => %i[quantile],
      "x.prod(nan: true)" => %i[nanprod],
      "x.reverse" => %i[flip],
      "x.reverse(axis: 0)" => %i[flipud],
      "x.reverse(axis: 1)" => %i[fliplr],
      "x.rfft(axis: [-2, -1])" => %i[rfft2],
      "x.roll(x.shape.map { _1 / 2 }, axis: [*0...x.ndim])" => %i[fftshift],
      "x.search_sorted(y)" => %i[searchsorted],
      "x.size" => %i[length numel total],
      "x.sort_index(axis: -1)" => %i[argsort argpartition],
      "x.stddev(ddof: 0)" => %i[std],
      "x.stddev(ddof: 0, nan: true)" => %i[nanstd],
      "x.sum(nan: true)" => %i[nansum],
      "x.take_along(indices, axis: axis)" => %i[take_along_axis gather],
      "x.to_a" => %i[tolist],
      "x.transpose" => %i[T t],
      "x.transpose(*axes)" => %i[permute],
      "x.type" => %i[dtype],
      "x.uniq" => %i[unique],
      "x.var(ddof: 0, nan: true)" => %i[nanvar],
      "[x.max(k, axis: -1), x.argmax(k, axis: -1)]" => %i[topk],
      "[x.min, x.max]" => %i[minmax],
      "gpu.array(data)" => %i[asarray tensor cast],
      "gpu.concatenate([x, y], axis: 0)" => %i[concatenate concat cat],
      "gpu.concatenate([x.flatten, y.flatten])" => %i[append],
      'gpu.map("2 * x", x: x)' => %i[map]
    }.flat_map { |way, names| names.map { [_1, way] } }.to_h.freeze

    # NumPy's functions that are methods of the same name here: `gpu.sqrt(x)` gets the hint `x.sqrt`.
    SAME_METHODS = %i[
      abs acos acosh asin asinh atan atanh cbrt ceil cholesky conj cos cosh det diff exp expm1 fft floor ifft imag inv
      isfinite isinf isnan log log10 log1p log2 mean median ndim norm pinv prod real rfft shape sign sin sinh size sqrt
      squeeze tan tanh transpose tril triu trunc
    ].to_h { [_1, "x.#{_1}"] }.freeze

    # The hints for all of NumPy's functions: those above, and those that take more arguments or have other defaults.
    FUNCTIONS = {
      **SAME_METHODS,
      **%i[atan2 dot hypot isin maximum minimum outer solve take].to_h { [_1, "x.#{_1}(y)"] },
      **%i[argmax argmin max min].to_h { [_1, "x.#{_1}(nan: false)"] },
      **%i[cumprod cumsum].to_h { [_1, "x.flatten.#{_1}"] },
      clip: "x.clamp(least, most)", convolve: "x.convolve(y, mode: :full)", diagonal: "x.diagonal",
      reshape: "x.reshape(shape)", sort: "x.sort(axis: -1)", swapaxes: "x.swapaxes(one, other)",
      trace: "x.trace", var: "x.var(ddof: 0)"
    }.freeze

    # The names whose hints hold only for vectors and matrices. With more axes, NumPy uses other axes than this gem.
    ONLY_FOR_MATRICES = %i[diagonal dot inner trace].freeze

    # The methods whose positional argument means something else in another library. Suggesting `axis:` for it would
    # give a different answer, so the error has this explanation instead.
    OTHER_MEANINGS = {
      corrcoef: "The variables are the rows or the columns of one matrix",
      count: "To count a value, use x.eq(value).count",
      cov: "The variables are the rows or the columns of one matrix",
      norm: "It has no other order than the root of the sum of squares",
      sort_index: "Its indices count along that axis, where Numo's are flat",
      uniq: "Along an axis it gives distinct slices"
    }.freeze

    class << self
      # The hint for a method that DeviceArray lacks, or nil. The first of the `arguments` is the receiver.
      def for_method(name, arguments) = hint_from(HINTS, name, arguments)

      # The hint for a method that Compute lacks, or nil.
      def for_function(name, arguments) = for_method(name, arguments) || hint_from(FUNCTIONS, name, arguments)

      # Raises NoMethodError with the hint. The backtrace begins at the user's call, since Ruby 3.1 would otherwise add
      # the source of the line that raises to the message.
      def refuse(receiver, name, hint)
        error = NoMethodError.new("#{receiver.class} has no method `#{name}`; use #{hint}", name, receiver:)
        error.set_backtrace(caller(2))
        raise error
      end

      # Raises for a method that takes its axis as a keyword, and was given `stray` positional arguments or else a
      # block. `leading_arguments` is the text that stands for the method's real positional arguments in the hint.
      def refuse_call(x, name, stray, leading_arguments)
        if stray.empty?
          raise ArgumentError, "a block cannot run on the device; use a mask, as in (x > 0).count, or an expression, " \
                               'as in gpu.sum("2 * x", x: x)'
        end
        unless axes?(x, stray.flatten) && !OTHER_MEANINGS.key?(name)
          raise ArgumentError, ["#{name} takes no such argument, and its axis as the keyword axis:",
                                *OTHER_MEANINGS[name]].join(". ")
        end

        raise ArgumentError, "#{name} takes its axis as a keyword: " \
                             "x.#{name}(#{leading_arguments}axis: #{stray.one? ? stray.first : stray})"
      end

      private

      def axes?(x, list) = list.all? { _1.is_a?(Integer) && _1.between?(-x.ndim, x.ndim - 1) }

      def hint_from(hints, name, arguments)
        hints[name] unless ONLY_FOR_MATRICES.include?(name) && arguments.grep(DeviceArray).any? { _1.ndim > 2 }
      end
    end
  end
  private_constant :Advice
end
