# frozen_string_literal: true

module OpenCL
  # A dense array on a device, made by a Compute. The work is native; this file reads the keywords.
  class DeviceArray
    private_class_method :new

    # A number on the left of an operator.
    class LeftOperand
      def initialize(number)
        @number = number
      end

      %i[+ - * / % ** & | < <= > >=].each do |operator|
        define_method(operator) { |array| array.send(:_from_left, operator, @number) }
      end
    end

    SHOWN = 8
    private_constant :LeftOperand, :SHOWN

    def coerce(number) = [LeftOperand.new(number), self]

    def sum(axis: nil, &block) = _reduce(:sum, axis, &block)
    def mean(axis: nil, &block) = _reduce(:mean, axis, &block)
    def min(count = nil, axis: nil, &block) = _extreme(:min, count, axis, &block)
    def max(count = nil, axis: nil, &block) = _extreme(:max, count, axis, &block)
    def argmin = _reduce(:argmin, nil)
    def argmax = _reduce(:argmax, nil)

    def to_s = inspect

    def inspect
      return "#<#{self.class.name}: released>" if _released?

      shown = size <= SHOWN && size.positive? ? to_a.inspect : _beginning
      "#<#{self.class.name}: #{type} #{shape.join("x")} #{shown}>"
    end

    private

    def initialize_copy(original) = _copy(original)
    def _beginning = size.zero? ? "[]" : "[#{reshape(size)[0...SHOWN].to_a.join(", ")}, ...]"

    def _extreme(kind, count, axis, &)
      raise ArgumentError, "#{kind} takes a number of elements or axis:, not both" if count && axis

      count ? _best(count, kind == :max, &) : _reduce(kind, axis, &)
    end
  end
end
