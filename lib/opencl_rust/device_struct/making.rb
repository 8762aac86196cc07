# frozen_string_literal: true

module OpenCL
  # The methods of a Compute that take a struct's class where they take a type.
  class Compute
    def struct(name, hash = {}, **keywords)
      layout = Fields::Layout.new(name, { **hash, **keywords })
      declarations = _declarations(_layouts([layout.type]))
      (@structs ||= {}).fetch(declarations) do
        _compile("kernel void opencl_rust_struct(void) {}", nil, declarations, nil, nil)
        @structs[declarations] ||= layout.type
      end
    end

    def array(data, element = nil, *rest)
      layout = _layout_of(element || (data.type if data.is_a?(StructArray)))
      layout ? layout.view(_struct_bytes(data, layout)) : _array(data, element, *rest)
    end

    def zeros(*arguments)
      layout = _layout_of(arguments.last)
      return _zeros(*arguments) unless layout && arguments.size > 1

      layout.view(_zeros(*arguments[0...-1], layout.size, :uchar))
    end

    def local(element, count) = _layout_of(element)&.then { _local(:uchar, [count, _1.size]) } || _local(element, count)

    private

    def _layout_of(type) = DeviceStruct.send(:_layout_of, type)

    # The layouts of these classes and of the structs in them, each once.
    def _layouts(types)
      layouts = [*types].flat_map { _listed_layout(_1).structs }.uniq(&:to_c)
      twice, = layouts.map(&:name).tally.find { |_, count| count > 1 }
      twice ? raise(ArgumentError, "two different structs are called #{twice}") : layouts
    end

    def _listed_layout(type)
      _layout_of(type) or raise TypeError, "types: takes classes from gpu.struct, not #{type.inspect}"
    end

    def _declarations(layouts) = layouts.map(&:to_c).join

    # The bytes of structs, as the last axis of a new array.
    def _struct_bytes(data, layout)
      return _array(data.send(:_bytes_as, layout)) if data.is_a?(StructArray)
      return _listed_struct_bytes(data, layout) if data.is_a?(Array)
      raise TypeError, "an array of #{layout.name} takes an Array of them, or bytes" unless data.is_a?(String)
      return _array(data, :uchar).reshape(-1, layout.size) if (data.bytesize % layout.size).zero?

      raise ArgumentError, "#{data.bytesize} bytes are no whole number of #{layout.name}, which has #{layout.size}"
    end

    def _listed_struct_bytes(list, layout)
      shape = [list.size]
      while list.first.is_a?(Array)
        raise ArgumentError, "the Array is ragged, or too deep" if shape.size > 30 || !_even_rows?(list)

        shape << list.first.size
        list = list.flat_map(&:itself)
      end
      bytes = list.each_with_object("".b) { |value, packed| layout.pack(value, packed) }
      _array(bytes, :uchar).reshape(*shape, layout.size)
    end

    def _even_rows?(list) = list.all? { _1.is_a?(Array) && _1.size == list.first.size }
  end
end
