# frozen_string_literal: true

%w[
  basics advice archives enumeration escaping excerpt files numo_methods options shapes shards trees vips_images
].each { |name| require_relative "array/#{name}" }
require_relative "sparse_matrix"

module OpenCL
  private_constant :Arrays

  # An array on a device, made by a Compute. Its operators, elementwise functions and indexing are native. The other
  # methods are defined here, and hand their work to `Native` or to a module of `Arrays`.
  #
  # An axis is always a keyword. A `*stray` parameter catches a positional axis, as in Numo's `x.sum(0)`, so that the
  # error can show the right call.
  class DeviceArray
    private_class_method :new

    # What `coerce` wraps a number in, when it stands on the left of an operator. Its operators are native.
    class LeftOperand
      def initialize(number)
        @number = number
      end

      # Ruby's true division. `Complex / array` comes here as `quo`.
      def quo(array) = LeftOperand.new(@number.real? ? @number.to_f : @number) / array

      # `Integer#fdiv` would convert the result to a single Float, so this raises.
      def fdiv(_) = raise TypeError, "Ruby's fdiv gives one Float, never an array. For each quotient use 1.0 / x"

      %i[div divmod].each do |name|
        define_method(name) { |_| raise TypeError, "#{name} rounds down, and arrays have only / and %, which truncate" }
      end
    end

    # The first byte of what Marshal stores. In version 1, an `.npy` file follows it.
    MARSHAL_VERSION = 1
    private_constant :LeftOperand, :MARSHAL_VERSION

    def coerce(number) = [LeftOperand.new(number), self]
    def allclose?(other, rtol: 1e-5, atol: 1e-8) = Native.isclose(self, other, rtol, atol).all?
    def round(digits = 0) = Native.round(self, digits)

    def ndim = shape.size
    def broadcast_to(*shape) = Native.broadcast_to(self, shape)
    def diagonal(offset = 0) = Native.diagonal(self, offset)
    def tril(offset = 0) = Native.triangle(self, offset, true)
    def triu(offset = 0) = Native.triangle(self, offset, false)
    def pad(widths, mode: :zero, value: nil) = Native.pad(self, widths, mode, value)
    def swapaxes(one, other) = Arrays::Shapes.swapaxes(self, one, other)
    def squeeze(*stray, axis: nil) = Arrays::Shapes.squeeze(checked(:squeeze, stray), axis)
    def expand_dims(axis) = Arrays::Shapes.expand_dims(self, axis)
    def reverse(*stray, axis: nil) = Arrays::Shapes.reverse(checked(:reverse, stray), axis)
    def roll(by, *stray, axis: nil) = Arrays::Shapes.roll(checked_after_arg(:roll, stray), by, axis)
    def tile(*counts) = Arrays::Shapes.tile(self, counts.flatten)
    def repeat(count, *stray, axis: nil) = Arrays::Shapes.repeat(checked_after_arg(:repeat, stray), count, axis)
    def split(parts, *stray, axis: 0) = Arrays::Shapes.split(checked_after_arg(:split, stray), parts, axis)

    def count(*stray, axis: nil, keepdims: false, &block)
      Native.reduce(checked(:count, stray, block), :count, axis, keepdims, false)
    end

    def any?(*stray, axis: nil, keepdims: false, &block)
      Arrays::Options.any?(checked(:any?, stray, block), axis, keepdims)
    end

    def all?(*stray, axis: nil, keepdims: false, &block)
      Arrays::Options.all?(checked(:all?, stray, block), axis, keepdims)
    end

    %i[sum prod mean].each do |name|
      define_method(name) do |*stray, axis: nil, keepdims: false, nan: false, &block|
        Native.reduce(checked(name, stray, block), name, axis, keepdims, nan)
      end
    end

    def var(*stray, axis: nil, keepdims: false, ddof: 1, nan: false)
      Native.var(checked(:var, stray), axis, keepdims, nan, ddof)
    end

    def stddev(*stray, axis: nil, keepdims: false, ddof: 1, nan: false)
      Native.stddev(checked(:stddev, stray), axis, keepdims, nan, ddof)
    end

    def norm(*stray, axis: nil, keepdims: false, nan: false)
      Native.norm(checked(:norm, stray), axis, keepdims, nan)
    end

    def median(*stray, axis: nil, keepdims: false, nan: false)
      checked(:median, stray).percentile(50, axis:, keepdims:, nan:)
    end

    def percentile(percent, *stray, axis: nil, keepdims: false, nan: false)
      Native.percentile(checked_after_arg(:percentile, stray), percent, axis, keepdims, nan)
    end

    %i[min max argmin argmax].each do |name|
      define_method(name) do |count = nil, *stray, axis: nil, keepdims: false, nan: true, &block|
        checked(name, stray.empty? ? stray : [count, *stray], block)
        return Arrays::Options.top_k(self, name, count, axis, keepdims) if count

        Native.reduce(self, name, axis, keepdims, nan)
      end
    end

    %i[cumsum cumprod cummin cummax].each do |name|
      define_method(name) { |*stray, axis: nil| Native.accumulate(checked(name, stray), name, axis) }
    end

    def cov(*stray, axis: required_axis(stray), ddof: 1) = Native.cov(checked(:cov, stray), axis, ddof)
    def corrcoef(*stray, axis: required_axis(stray)) = Native.corrcoef(checked(:corrcoef, stray), axis)
    def softmax(*stray, axis: -1) = Native.softmax(checked(:softmax, stray), axis)
    def log_softmax(*stray, axis: -1) = Native.log_softmax(checked(:log_softmax, stray), axis)

    def logsumexp(*stray, axis: nil, keepdims: false)
      Native.logsumexp(checked(:logsumexp, stray), axis, keepdims)
    end

    def diff(times = 1, *stray, axis: -1) = Arrays::Shapes.diff(checked_after_arg(:diff, stray), times, axis)
    def sort(*stray, axis: nil, &block) = Native.sort(checked(:sort, stray, block), axis)
    def sort_index(*stray, axis: nil, &block) = Native.sort_index(checked(:sort_index, stray, block), axis)
    def uniq(*stray, axis: nil, inverse: false, &block) = Native.uniq(checked(:uniq, stray, block), axis, inverse)
    def isin(values) = Arrays::Options.isin(self, values)
    def search_sorted(values, side: :left) = Arrays::Options.search_sorted(self, values, side)
    def select(mask, &block) = Native.select(checked(:select, [], block), mask)
    def take(indices, *stray, axis: nil) = Native.take(checked_after_arg(:take, stray), indices, axis)
    def bincount(weights: nil, size: nil) = Native.bincount(self, weights, size)

    def take_along(indices, *stray, axis: required_axis(stray))
      Native.take_along(checked_after_arg(:take_along, stray), indices, axis)
    end

    def where(*choices)
      return Native.where(self) if choices.empty?

      raise ArgumentError, "mask.where gives the indices that are set. To choose elements, use gpu.where(mask, a, b)"
    end

    def trace(offset = 0) = diagonal(offset).sum(axis: -1)
    def pinv(rtol: nil) = Native.pinv(self, rtol)

    def fft(axis: -1) = Native.fft(self, axis, false)
    def ifft(axis: -1) = Native.fft(self, axis, true)
    def rfft(axis: -1) = Native.rfft(self, axis)
    def irfft(length = nil, axis: -1) = Native.irfft(self, length, axis)

    def convolve(weights, axis: nil, mode: :same, method: :auto)
      Native.convolve(self, weights, axis, mode, method).then { axis ? keep_interpretation(_1) : _1 }
    end

    def conv2d(weights, stride: 1, padding: 0, dilation: 1, groups: 1)
      Native.conv2d(self, weights, stride, padding, dilation, groups)
    end

    def max_pool2d(size, stride: size, padding: 0) = Native.max_pool2d(self, size, stride, padding)
    def avg_pool2d(size, stride: size, padding: 0) = Native.avg_pool2d(self, size, stride, padding)
    def resize(size) = keep_interpretation(Native.resize(self, size))
    def sample(rows, columns) = keep_interpretation(Native.sample(self, rows, columns))
    def to_vips = Arrays::VipsImages.from_array(self)

    def each(&block) = block ? tap { Arrays::Enumeration.each(self, &block) } : enum_for(:each) { shape[0] }

    def each_slice(length, &block)
      slices = Arrays::Enumeration.slices(self, length)
      block ? tap { slices.each(&block) } : slices.eager
    end

    def first(count = nil) = Arrays::Enumeration.first(self, count)
    def last(count = nil) = Arrays::Enumeration.last(self, count)
    def empty? = size.zero?
    def deconstruct = each.to_a
    def to_f = Arrays::Enumeration.only_element(self, :to_f).to_f
    def to_i = Arrays::Enumeration.only_element(self, :to_i).to_i

    # Methods of Numo's arrays.
    def max_index(*stray, axis: nil) = Arrays::NumoMethods.flat_index(checked(:max_index, stray), :argmax, axis)
    def min_index(*stray, axis: nil) = Arrays::NumoMethods.flat_index(checked(:min_index, stray), :argmin, axis)
    def at(*lists) = Arrays::NumoMethods.at(self, lists)
    def diag(offset = 0) = Arrays::NumoMethods.diag(self, offset)
    def fill(value) = tap { self[] = value }

    def save(target)
      pieces = [Native.npy_header(self), to_binary]
      tap { Files.write(target) { |io| pieces.each { io.write(_1) } } }
    end

    def inspect = "#<#{self.class.name}: #{Arrays::Excerpt.of(self)}>"
    def to_s = inspect
    def as_json(*) = to_a
    def encode_with(coder) = coder.represent_seq(nil, to_a)

    def to_json(*options)
      require "json"
      to_a.to_json(*options)
    end

    def self._load(bytes)
      version = bytes.getbyte(0)
      unless version == MARSHAL_VERSION
        raise ArgumentError, "this array was stored in format #{version.inspect}, and this opencl_rust " \
                             "reads format #{MARSHAL_VERSION}; upgrade the gem"
      end

      require "stringio"
      OpenCL.compute.load_array(StringIO.new(bytes).tap(&:getbyte))
    end
    private_class_method :_load

    private

    def _dump(_depth) = MARSHAL_VERSION.chr.b << Native.npy_header(self) << to_binary
    def initialize_copy(original) = _copy(original)

    def method_missing(name, *arguments)
      hint = Advice.for_method(name, [self, *arguments])
      hint ? Advice.refuse(self, name, hint) : super
    end

    def respond_to_missing?(_name, _private) = false

    def keep_interpretation(result) = Arrays::VipsImages.keep_interpretation(result, self)
    # The default of an `axis:` that must be given. With stray arguments it does not raise, so that the more helpful
    # error about those is raised.
    def required_axis(stray) = (raise ArgumentError, "missing keyword: :axis" if stray.empty?)

    # Returns the array, or raises with a hint if the method `name` was given `stray` arguments or a block.
    def checked(name, stray, block = nil) = stray.empty? && !block ? self : Advice.refuse_call(self, name, stray, "")

    # `checked` for a method that takes one positional argument before the stray ones.
    def checked_after_arg(name, stray, block = nil)
      stray.empty? && !block ? self : Advice.refuse_call(self, name, stray, "..., ")
    end
  end
end
