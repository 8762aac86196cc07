# frozen_string_literal: true

module OpenCL
  # An array on a device, made by a Compute. The kernels are native; Ruby reads the keywords, and composes operations.
  class DeviceArray
    private_class_method :new

    # A number on the left of an operator.
    class LeftOperand
      def initialize(number)
        @number = number
      end

      %i[+ - * / % ** & | ^ << >> < <= > >=].each do |operator|
        define_method(operator) { |array| array.send(:_from_left, operator, @number) }
      end
    end

    # For each type that is made of floats, the type of its absolute values.
    PARTS = { half: :half, float: :float, double: :double, complex: :float, double_complex: :double }.freeze
    private_constant :LeftOperand, :PARTS

    def coerce(number) = [LeftOperand.new(number), self]

    def allclose?(other, rtol: 1e-5, atol: 1e-8) = _close_to(other, rtol, atol).all?

    def round(digits = 0)
      return _round if _integer(digits, "the number of digits").zero?
      return _round_floats(digits.clamp(-::Float::MAX_10_EXP..::Float::MAX_10_EXP)) if _floats?

      digits.positive? ? _round : _round_integers(10**[-digits, 20].min)
    end

    protected :_choose

    private

    def initialize_copy(original) = _copy(original)
    def _floats? = PARTS.key?(type)

    def _integer(number, name)
      number.is_a?(Integer) ? number : raise(TypeError, "#{name} must be an Integer, not #{number.inspect}")
    end

    def _natural(number, name)
      _integer(number, name).negative? ? raise(ArgumentError, "#{name} is negative: #{number}") : number
    end

    # A float that overflows when it is scaled has no digits to lose.
    def _round_floats(digits)
      scale = 10.0**digits.abs
      wide = astype(_widest_type)
      rounded = digits.positive? ? (wide * scale).round / scale : (wide / scale).round * scale
      rounded.isfinite._choose(rounded.astype(type), self)
    end

    def _round_integers(step)
      rest = self % step
      self - rest + (rest.abs >= step / 2)._choose(sign * step, 0)
    end
  end
end

# Advice wraps methods of the others, so it is last.
%w[shapes reductions percentiles order solving least_squares spectra filters files text advice].each do |name|
  require_relative "device_array/#{name}"
end
