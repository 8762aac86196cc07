# frozen_string_literal: true

# A method call as data, so that one value can be replaced. Its `places` are the indexes of its arguments and the keys
# of its options.
SpoilableCall = Struct.new(:receiver, :name, :arguments, :options) do
  def places = [*arguments.each_index, *options&.keys]
  def value_at(place) = place.is_a?(Integer) ? arguments[place] : options[place]
  def run = receiver.public_send(name, *arguments, *[options].compact)
  def to_s = "#{receiver.class}##{name}"

  def with(place, value)
    return self.class.new(receiver, name, arguments, options.merge(place => value)) if place.is_a?(Symbol)

    self.class.new(receiver, name, arguments.dup.tap { |changed| changed[place] = value }, options)
  end
end
