# frozen_string_literal: true

module OpenCL
  # An array on a device, made by a Compute. The work is native; this file reads the keywords.
  class DeviceArray
    private_class_method :new

    # A number on the left of an operator.
    class LeftOperand
      def initialize(number)
        @number = number
      end

      %i[+ - * / % ** & | ^ < <= > >=].each do |operator|
        define_method(operator) { |array| array.send(:_from_left, operator, @number) }
      end
    end

    SHOWN = 8
    private_constant :LeftOperand, :SHOWN

    def coerce(number) = [LeftOperand.new(number), self]

    def sum(axis: nil, keepdims: false, &block) = _reduce(:sum, axis, keepdims, &block)
    def mean(axis: nil, keepdims: false, &block) = _reduce(:mean, axis, keepdims, &block)
    def count(axis: nil, keepdims: false, &block) = _count(axis, keepdims, &block)
    def min(count = nil, axis: nil, keepdims: false, &block) = _extreme(:min, count, axis, keepdims, &block)
    def max(count = nil, axis: nil, keepdims: false, &block) = _extreme(:max, count, axis, keepdims, &block)
    def argmin = _reduce(:argmin, nil, false)
    def argmax = _reduce(:argmax, nil, false)

    def to_s = inspect

    def inspect
      return "#<#{self.class.name}: released>" if _released?

      shown = size <= SHOWN && size.positive? ? to_a.inspect : _beginning
      "#<#{self.class.name}: #{type} #{shape.join("x")} #{shown}>"
    end

    private

    def initialize_copy(original) = _copy(original)

    # Only the first rows are read, since a strided view cannot be flattened without a copy.
    def _beginning
      return "[]" if size.zero?

      rows = self
      rows = rows[0] while rows.size / rows.shape.first >= SHOWN
      "[#{rows[0...[rows.shape.first, SHOWN].min].to_a.flatten.first(SHOWN).join(", ")}, ...]"
    end

    def _extreme(kind, count, axis, keepdims, &)
      return _reduce(kind, axis, keepdims, &) unless count
      raise ArgumentError, "#{kind} takes a number of elements, or axis: and keepdims:, not both" if axis || keepdims

      _best(count, kind == :max, &)
    end
  end
end
