# frozen_string_literal: true

module OpenCL
  module Arrays
    # Loads and saves several arrays by name, in an `.npz` or a `.safetensors` file.
    module Archives
      extend self

      # A name in a zip archive has at most 65,535 bytes, and ends in ".npy".
      MAX_NAME_BYTES = 65_531

      def load(compute, path, type, only)
        only = [*only].to_h { [name_of(_1), true] } if only
        path = File.path(path)
        is_index = File.extname(path).casecmp?(".json")
        loaded = is_index ? Shards.load(compute, path, type, only) : read(compute, path, type, only)
        missing = only&.each_key&.find { !loaded.key?(_1) }
        missing ? raise(ArgumentError, "#{path.inspect} has no entry #{missing.inspect}") : loaded
      end

      # Reads one file into a Hash: all its entries, or just the keys of the Hash `only`. When the native reader fails,
      # the entry that it was reading has the value nil in `loaded`.
      def read(compute, path, type, only)
        loaded = {}
        File.open(path, "rb") { Native.load_arrays(compute, _1, type, only, loaded) }
        loaded
      rescue ArgumentError => e
        name = loaded.key(nil) or raise ArgumentError, "#{path.inspect}: #{e.message}", cause: nil
        raise ArgumentError, "#{path.inspect}, at #{name[0, 100].inspect}: #{e.message}. For the other entries, " \
                             "use gpu.load_arrays(path, only: names)", cause: nil
      end

      def save(compute, path, arrays)
        arrays = by_name(compute, arrays)
        case File.extname(path).downcase
        when ".npz" then Files.write(path) { |io| seekable(io) { Native.write_npz(_1, arrays) } }
        when ".safetensors"
          pieces = safetensors(arrays)
          Files.write(path) { |io| pieces.each { io.write(_1) } }
        else raise ArgumentError, "save_arrays takes a path that ends in .npz or .safetensors, not #{path.inspect}"
        end
      end

      private

      # Yields a file that can seek, since a zip entry's checksum is written back into its header afterwards. Output for
      # a pipe is put together in a temporary file, and then copied.
      def seekable(io)
        return yield io if io.stat.file?

        require "tempfile"
        Tempfile.create(binmode: true) do |file|
          yield file
          IO.copy_stream(file.tap(&:rewind), io)
        end
      end

      # The pieces of a `.safetensors` file. The widest element types come first, so that each array is aligned for a
      # reader that maps the file into memory.
      def safetensors(arrays)
        ordered = arrays.sort_by.with_index { |(_, array), index| [-array.bytesize / [array.size, 1].max, index] }.to_h
        [Native.safetensors_header(ordered)].chain(ordered.each_value.lazy.map(&:to_binary))
      end

      def by_name(compute, arrays)
        raise TypeError, "save_arrays takes a Hash of arrays by name, not a #{arrays.class}" unless arrays.is_a?(Hash)

        arrays.each_with_object({}) do |(key, array), named|
          name = name_of(key)
          raise ArgumentError, "two arrays have the name #{name.inspect}" if named.key?(name)

          named[name] = Native.as_device_array(compute, array)
        end
      end

      def name_of(key)
        raise TypeError, "a name is a String or a Symbol, not #{key.inspect}" unless key in String | Symbol

        name = key.to_s.encode(Encoding::UTF_8)
        return name if name.valid_encoding? && !name.include?("\0") && name.bytesize <= MAX_NAME_BYTES

        raise ArgumentError,
              "a name is text with no NUL, of at most #{MAX_NAME_BYTES} bytes, not #{name[0, 100].inspect}"
      end
    end
  end
end
