# frozen_string_literal: true

module OpenCL
  module Arrays
    # Several arrays by name, in an `.npz` or a `.safetensors` file.
    module Archives
      extend self

      # A name in a zip archive has at most 65,535 bytes, and ends in ".npy".
      LONGEST_NAME = 65_531

      def load(compute, path, type)
        loaded = {}
        File.open(path = File.path(path), "rb") { Native.load_arrays(compute, _1, _1.size, type, loaded) }
        loaded
      rescue ArgumentError => e
        name = loaded.key(nil)
        raise ArgumentError, "#{path.inspect}#{", at #{name[0, 100].inspect}" if name}: #{e.message}", cause: nil
      end

      def save(compute, path, arrays)
        arrays = by_name(compute, arrays)
        case File.extname(path).downcase
        when ".npz" then Files.write(path, Enumerator.new { Native.write_npz(Pieces.new(_1), arrays) })
        when ".safetensors" then Files.write(path, safetensors(arrays))
        else raise ArgumentError, "save_arrays takes a path that ends in .npz or .safetensors, not #{path.inspect}"
        end
      end

      # Hands what is written to an Enumerator's `yielder`.
      Pieces = ::Struct.new(:yielder) do
        def write(bytes) = yielder << bytes
      end
      private_constant :Pieces

      private

      # With the widest types first, each array is aligned for a reader that maps the file.
      def safetensors(arrays)
        ordered = arrays.sort_by.with_index { |(_, array), index| [-array.bytesize / [array.size, 1].max, index] }.to_h
        [Native.safetensors_header(ordered)].chain(ordered.each_value.lazy.map(&:to_binary))
      end

      def by_name(compute, arrays)
        raise TypeError, "save_arrays takes a Hash of arrays by name, not a #{arrays.class}" unless arrays.is_a?(Hash)

        arrays.each_with_object({}) do |(key, array), named|
          name = name_of(key)
          raise ArgumentError, "two arrays have the name #{name.inspect}" if named.key?(name)

          named[name] = Native.own(compute, array)
        end
      end

      def name_of(key)
        raise TypeError, "a name is a String or a Symbol, not #{key.inspect}" unless key in String | Symbol

        name = key.to_s.encode(Encoding::UTF_8)
        return name if name.valid_encoding? && !name.include?("\0") && name.bytesize <= LONGEST_NAME

        raise ArgumentError, "a name is text with no NUL, of at most #{LONGEST_NAME} bytes, not #{name[0, 100].inspect}"
      end
    end
  end
end
