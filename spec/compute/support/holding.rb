# frozen_string_literal: true

# The matcher behind `hold`: a DeviceArray of this type and shape, with these flat values.
class Holding
  def initialize(values, type, shape, ulps)
    @type = type
    @values = type.cast(values)
    @shape = shape || [values.size]
    @ulps = ulps
  end

  attr_reader :failure_message

  def description = "hold #{@values.size} values of type #{@type}"

  def matches?(array)
    @failure_message = mismatch(array)
    @failure_message.nil?
  end
  alias === matches?

  private

  def mismatch(array)
    layout = [array.type, array.shape]
    return "expected type and shape #{[@type.name, @shape]}, got #{layout}" unless layout == [@type.name, @shape]

    bytes = array.to_binary
    return if bytes == @type.pack(@values)

    actual = @type.unpack(bytes)
    at = (0...[actual.size, @values.size].max).find { |index| !same?(actual[index], @values[index]) }
    "element #{at} of #{@type} #{@shape} is #{actual[at].inspect}, not #{@values[at].inspect}" if at
  end

  # Any NaN is as good as another, and a device may flush what is below the smallest normal number.
  def same?(actual, expected)
    return actual == expected unless actual.is_a?(Float) && expected.is_a?(Float)
    return actual.nan? if expected.nan?
    return actual == expected if expected.infinite?

    (actual - expected).abs <= (@ulps * @type.epsilon * expected.abs) + @type.tiny
  end
end
