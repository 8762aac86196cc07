# frozen_string_literal: true

module OpenCL
  # Moves the bytes of array files to and from a path or an IO. The native library parses and writes the formats.
  module Files
    class << self
      # Yields a Reader for `source`, which is a path or an IO.
      def read(source)
        return yield Reader.new(source) if io?(source)

        File.open(File.path(source), "rb") { |file| yield Reader.new(file) }
      end

      # Yields the IO to write to. A file is replaced atomically, so it is written whole or not at all. A pipe, a device
      # and an empty file have no contents to lose, and someone may have them open, so they are written in place.
      def write(target, &writing)
        return write_to(target, &writing) if io?(target)

        path = File.path(target)
        return File.open(path, "wb") { |stream| write_to(stream, &writing) } if File.exist?(path) && !File.file?(path)

        (File.empty?(path) && write_in_place(path, &writing)) || replace(File.realdirpath(path), &writing)
      end

      private

      # Whether `given` is an IO. A Pathname can read and write too, but it cannot be closed.
      def io?(given) = given.respond_to?(:close)

      def write_to(io)
        io.binmode if io.respond_to?(:binmode)
        yield io
        io.flush if io.respond_to?(:flush)
      end

      # Writes an empty file in place. Returns false if a concurrent save has locked or filled the file first.
      def write_in_place(path, &writing)
        File.open(path, File::WRONLY | File::CREAT | File::BINARY) do |file|
          claim(file) && write_or_empty(file, &writing)
        end
      end

      def claim(file)
        file.flock(File::LOCK_EX | File::LOCK_NB) && file.size.zero?
      rescue SystemCallError # Some file systems have no locks.
        false
      end

      # Writes the file, and truncates it to nothing again if that fails.
      def write_or_empty(file, &)
        file.sync = true
        write_to(file, &)
        is_whole = true
      ensure
        file.truncate(0) unless is_whole
      end

      # Writes a temporary file beside `path`, and renames it to `path`.
      def replace(path, &writing)
        raise Errno::EACCES, path if File.exist?(path) && !File.writable?(path)

        temporary = File.join(File.dirname(path), ".#{::Random.urandom(8).unpack1("H*")}.part")
        File.open(temporary, "wbx") do |file|
          copy_permissions(file, File.stat(path)) if File.exist?(path)
          write_to(file, &writing)
          file.fsync
        end
        File.rename(temporary, path)
      ensure
        File.delete(temporary) if temporary && File.exist?(temporary)
      end

      # Gives `file` the group, owner and mode of the file that it replaces, as far as permitted. The group is set
      # separately, since more users may change a file's group than its owner.
      def copy_permissions(file, original)
        [[nil, original.gid], [original.uid, nil]].each do |owner, group|
          file.chown(owner, group)
        rescue SystemCallError
          next
        end
        file.chmod(original.mode)
      end
    end

    # Reads one `.npy` array from an IO, for the native library. It reads no further than the array's end, so that
    # another array can follow in the same stream.
    class Reader
      # A stream of unknown length is read in pieces of this size, so that a header with a false size costs no memory.
      CHUNK_BYTES = 16 << 20

      def initialize(io)
        @io = io
        io.binmode if io.respond_to?(:binmode)
      end

      # Reads `count` bytes, or fewer at the end of the stream.
      def read(count) = @io.read(count) || "".b

      # Reads exactly `count` bytes, or raises. `part` names the bytes in the error.
      def read_all(count, part)
        bytes = read(left ? count : [count, CHUNK_BYTES].min)
        while bytes.bytesize < count
          piece = read([count - bytes.bytesize, CHUNK_BYTES].min)
          piece.empty? ? cut_short(count, bytes.bytesize, part) : bytes << piece
        end
        bytes
      end

      # Raises if the stream is known to have fewer than `count` bytes left.
      def must_hold(count, part)
        cut_short(count, left, part) if left && left < count
      end

      private

      # How many bytes are left, or nil if that is unknown.
      def left
        is_stream = @io.respond_to?(:stat) && !@io.stat.file?
        @io.size - @io.pos if !is_stream && @io.respond_to?(:size) && @io.respond_to?(:pos)
      end

      def cut_short(wanted, found, part)
        raise ArgumentError,
              "the .npy file is cut short: #{wanted} more bytes of #{part} are needed, and it has #{found}"
      end
    end
  end
  private_constant :Files
end
