# frozen_string_literal: true

# The vector classes, and the scalar types that they are made of.
module OpenCL
  # What the vector classes, Char1 to Half16, share.
  module Vector
    COMPONENTS = Array.new(16) { |index| :"s#{index.to_s(16)}" }.freeze

    # For each width, a module with a reader and a writer for each component. The first four are also called x, y, z and
    # w.
    ACCESSORS = [1, 2, 3, 4, 8, 16].to_h do |width|
      accessors = Module.new do
        extend Positional::Accessors
        components = COMPONENTS.first(width)
        accessors(components.zip(components) + %i[x y z w].first(width).zip(components))
      end
      [width, accessors]
    end.freeze

    # A vector of halves holds their bits. An Integer is taken as those bits, and a Float is converted.
    module Halves
      def []=(component, value)
        super(component, value.is_a?(::Float) ? Native.half_bits(value) : value)
      end
    end

    # Defines one vector class, such as Float4.
    def self.define(name, type, width)
      vector = OpenCL.const_set(:"#{name}#{width}", Class.new(FFI::Struct))
      vector.include(self, Positional, ACCESSORS.fetch(width))
      vector.include(Halves) if name == :Half
      # ffi's own `layout` cannot align a struct more strictly than its members.
      layout = layout_of(type, width)
      vector.instance_variable_set(:@layout, layout)
      vector.instance_variable_set(:@size, layout.size)
      vector.const_set(:LABEL, "#{name}#{width}")
      vector.private_constant(:LABEL)
      Native.register_vector(vector, "#{name.downcase}#{width if width > 1}")
    end

    # A vector is aligned to its size, and three components take the room of four.
    def self.layout_of(type, width)
      fields = Array.new(width) { |index| FFI::StructLayout::Number.new(COMPONENTS[index], index * type.size, type) }
      size = type.size * (width == 3 ? 4 : width)
      FFI::StructLayout.new(fields, size, size)
    end

    def to_a = values
    def ==(other) = other.instance_of?(self.class) && to_a == other.to_a
    def eql?(other) = other.instance_of?(self.class) && to_a.eql?(other.to_a)
    def hash = [self.class, *to_a].hash
    def to_s = "#{self.class.const_get(:LABEL)}{ #{to_a.join(", ")} }"
    def inspect = "#<#{self.class.name}: #{to_a.join(", ")}>"
  end

  %i[Char UChar Short UShort Int UInt Long ULong Half Float Double].each do |name|
    type = const_set(name, find_type(:"cl_#{name.downcase}"))
    Vector::ACCESSORS.each_key { |width| Vector.define(name, type, width) }
  end
  private_constant :Vector, :Positional, :Identifier
end
