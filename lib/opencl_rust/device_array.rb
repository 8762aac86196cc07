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
    # The distance from 1 to the next number, in each of those.
    EPSILONS = { half: 2.0**-10, float: 2.0**-23, double: 2.0**-52 }.freeze
    # Stands for the exponent of 0, and of what is not finite. It is far below any other.
    NO_EXPONENT = -100_000
    private_constant :LeftOperand, :PARTS, :EPSILONS, :NO_EXPONENT

    def coerce(number) = [LeftOperand.new(number), self]

    def allclose?(other, rtol: 1e-5, atol: 1e-8) = _close_to(other, rtol, atol).all?

    def round(digits = 0)
      return _round if _integer(digits, "the number of digits").zero?
      return _round_floats(digits) if _floats?

      digits.positive? ? _round : _round_integers([-digits, 20].min)
    end

    protected

    # The powers of two that bring the largest element of each run along `axis` between 1 and `2 ** (room + 1)`, once
    # the elements have been scaled by the `earlier` powers.
    def _balancing(axis, earlier = 0, room = 0)
      largest = (_exponents(NO_EXPONENT) + earlier).max(axis:, keepdims: true)
      (largest > NO_EXPONENT / 2)._choose(largest.clamp(0, room) - largest, 0)
    end

    def _as(wanted) = type == wanted ? self : astype(wanted)
    def _epsilon = EPSILONS.fetch(PARTS.fetch(type))

    protected :_choose, :_exponents, :_scaled, :_widest_type

    private

    def initialize_copy(original) = _copy(original)
    def _floats? = PARTS.key?(type)

    def _integer(number, name)
      number.is_a?(Integer) ? number : raise(TypeError, "#{name} must be an Integer, not #{number.inspect}")
    end

    def _natural(number, name)
      _integer(number, name).negative? ? raise(ArgumentError, "#{name} is negative: #{number}") : number
    end

    def _complex? = %i[complex double_complex].include?(type)

    def _round_floats(digits)
      return _round_exactly(digits) if _widest_type == :float && digits.abs <= 38

      wide = astype(_widest_type)
      factors = _powers_of_ten(digits.abs, PARTS.fetch(wide.type) == :double ? 308 : 38)
      there, back = digits.positive? ? %i[* /] : %i[/ *]
      scaled = factors.reduce(wide, there)
      # From there on every float is whole, so there is no digit to lose.
      has_fraction = (_complex? ? scaled.real.abs.minimum(scaled.imag.abs) : scaled.abs) < 1 / wide._epsilon
      has_fraction._choose(factors.reduce(scaled.round, back).astype(type), self)
    end

    # One or two Floats of at most `most` digits, whose product has `digits`, or enough to pass every element.
    def _powers_of_ten(digits, most) = [digits.clamp(..most), (digits - most).clamp(0..most)].grep(1..).map { 10.0**_1 }
  end
end

# Advice wraps methods of the others, so it is last.
%w[
  shapes reductions percentiles order solving conditioning least_squares spectra filters files text advice
].each do |name|
  require_relative "device_array/#{name}"
end
