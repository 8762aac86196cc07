# frozen_string_literal: true

module OpenCL
  # An array of structs on a device. It is kept as an array of bytes, whose last axis holds one struct.
  class StructArray
    private_class_method :new

    attr_reader :type

    def initialize(type, bytes)
      @type = type
      @layout = DeviceStruct.layout_of(type)
      @bytes = bytes
    end

    def shape = @bytes.shape[0...-1]
    def size = shape.reduce(:*)
    def bytesize = @bytes.bytesize
    def buffer = @bytes.buffer
    def to_binary = @bytes.to_binary
    def to_json(...) = to_a.to_json(...)
    def release = @bytes.release
    def freeze = @bytes.freeze.then { super }
    def ==(other) = other.is_a?(StructArray) && shape == other.shape && to_a == other.to_a

    def !=(other)
      if other.is_a?(StructArray)
        raise TypeError,
              "!= of two arrays could mean a mask. For whether any struct differs, use !(x == y)"
      end

      true
    end

    def inspect = "#<#{self.class.name}: #{type} #{Native.released?(@bytes) ? "(released)" : shape.join("x")}>"

    def to_a
      structs = @layout.structs_in(to_binary)
      (1...shape.size).reverse_each.reduce(structs) do |items, axis|
        Array.new(shape.first(axis).reduce(:*)) { items[_1 * shape[axis], shape[axis]] }
      end
    end

    def [](*indices)
      return @layout.view_of(indices.first.to_sym, @bytes) if _field?(indices)

      bytes = @bytes[*_with_bytes(indices)]
      bytes.ndim == 1 ? @layout.structs_in(bytes.to_binary).first : @layout.view(bytes)
    end

    def []=(*indices, value)
      if _field?(indices)
        self[*indices][true] = value
      else
        @bytes[*_with_bytes(indices)] = _bytes_of(value)
      end
    end

    private

    def initialize_copy(_original)
      @bytes = @bytes.dup
    end

    def _bytes = @bytes
    def _dump(_depth) = raise(TypeError, "an array of structs has no stored form; store its to_binary, or its fields")

    # Whether the indices are the name of a field. `:new` and `:rest` are indices, unless the struct has a field called
    # `rest`.
    def _field?(indices)
      (indices in [Symbol | String]) && indices.first != :new && (indices.first != :rest || @layout.offsets.key?(:rest))
    end

    # The same indices for the array of bytes. None of them may reach its last axis.
    def _with_bytes(indices)
      count = indices.count { !_1.is_a?(Symbol) }
      raise IndexError, "#{count} indices are too many for the shape #{shape}" if count > shape.size

      indices.any? { _1.equal?(:rest) } ? [*indices, true] : indices
    end

    def _bytes_of(value)
      return @layout.bytes_of(value) if value.is_a?(StructArray)
      return @layout.pack(value).bytes unless value.is_a?(Array)

      value.map { _bytes_of(_1) }
    end
  end
end
