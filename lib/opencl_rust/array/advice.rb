# frozen_string_literal: true

module OpenCL
  # Answers a call in the manner of NumPy, Numo or PyTorch with an error that shows ours.
  module Advice
    # Our way, and the names that it has elsewhere.
    WAYS = {
      "x.all?" => %i[all],
      "x.allclose?(y)" => %i[allclose nearly_eq],
      "x.any?" => %i[any],
      "x.arg" => %i[angle],
      "x.argmax" => %i[nanargmax],
      "x.argmax(k, axis: -1)" => %i[argpartition topk],
      "x.argmin" => %i[nanargmin],
      "x.asin, x.acos, x.atan or y.atan2(x)" => %i[arcsin arccos arctan arctan2],
      "x.astype(:float)" => %i[cast_to],
      "x.bytesize" => %i[nbytes byte_size],
      "x.convolve(weights), which reverses the weights" => %i[convolve2d fftconvolve correlate conv2d],
      "x.count" => %i[count_nonzero count_true],
      "x.dot(y)" => %i[matmul mm inner],
      "x.dup" => %i[copy],
      "x.each.with_index" => %i[each_with_index],
      "x.expand_dims(axis)" => %i[unsqueeze],
      "x.fft(axis: [-2, -1]), and so for ifft, rfft and irfft" => %i[fft2 fftn ifft2 ifftn rfft2 irfft2],
      "x.flatten" => %i[ravel],
      "x.inv" => %i[inverse],
      "x.lstsq(b), x.solve(b), x.det, x.eigh, x.svd and their kin" => %i[linalg],
      "x.max or x.min, which skip NaN" => %i[nanmax nanmin],
      "x.min and x.max" => %i[minmax],
      "x.percentile(q), with q from 0 to 100" => %i[quantile],
      "x.reverse(axis: 0)" => %i[flip fliplr flipud],
      "x.roll(x.size / 2)" => %i[fftshift],
      "x.search_sorted(values)" => %i[searchsorted],
      "x.size, or x.shape[0]" => %i[length numel total],
      "x.sort_index(axis: -1)" => %i[argsort],
      "x.stddev(ddof: 0)" => %i[std],
      "x.sum(nan: true), and so for other reductions" => %i[nansum nanprod nanmean nanvar nanstd nanmedian],
      "x.take_along(indices, axis: -1)" => %i[take_along_axis gather],
      "x.to_a" => %i[tolist get],
      "x.transpose" => %i[T t swapaxes permute],
      "x.type" => %i[dtype],
      "x.uniq" => %i[unique],
      "mask.flatten.where" => %i[nonzero flatnonzero],
      "gpu.array(data)" => %i[asarray tensor cast],
      "gpu.concatenate([x, y], axis: 0)" => %i[concatenate concat cat append],
      "operators, gpu.map(\"2 * x\", x: x), or x.to_a" => %i[map]
    }.flat_map { |way, names| names.map { [_1, way] } }.to_h.freeze

    # The error begins at the user's call. Ruby 3.1 would otherwise add the line that raises it to the message.
    def self.refuse(receiver, name, way)
      error = NoMethodError.new("#{receiver.class} has no method `#{name}`; use #{way}", name, receiver:)
      error.set_backtrace(caller(2))
      raise error
    end

    # For the `stray` arguments or the block of a method whose axis is a keyword. `earlier` stands for its own.
    def self.refuse_call(name, stray, earlier)
      if stray.empty?
        raise ArgumentError, "a block cannot run on the device; use a mask, as in (x > 0).count, or an expression, " \
                             'as in gpu.sum("2 * x", x: x)'
      end

      axis = stray.one? ? stray.first : stray
      raise ArgumentError,
            "#{name} takes its axis as a keyword: x.#{name}(#{earlier}axis: #{stray.flatten.all?(Integer) ? axis : 0})"
    end
  end
  private_constant :Advice
end
