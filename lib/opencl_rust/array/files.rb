# frozen_string_literal: true

module OpenCL
  # Moves the bytes of files of arrays to and from a path or an IO. The native library knows what they mean.
  module Files
    class << self
      # Yields a Reader.
      def read(source)
        return yield Reader.new(source) if io?(source)

        File.open(File.path(source), "rb") { |file| yield Reader.new(file) }
      end

      # Yields the IO to write. A file is written whole or not at all. A pipe, a device and an empty file have nothing
      # to lose, and someone may have them open, so they are written in place.
      def write(target, &writing)
        return write_to(target, &writing) if io?(target)

        path = File.path(target)
        return File.open(path, "wb") { |stream| write_to(stream, &writing) } if File.exist?(path) && !File.file?(path)

        (File.empty?(path) && fill(path, &writing)) || replace(File.realdirpath(path), &writing)
      end

      private

      # A Pathname can read and write too, but it cannot be closed.
      def io?(given) = given.respond_to?(:close)

      def write_to(io)
        io.binmode if io.respond_to?(:binmode)
        yield io
        io.flush if io.respond_to?(:flush)
      end

      # Writes an empty file in place. It gives false if another save has got there first.
      def fill(path, &)
        File.open(path, File::WRONLY | File::CREAT | File::BINARY) do |file|
          claim(file) && write_or_empty(file, &)
        end
      end

      def claim(file)
        file.flock(File::LOCK_EX | File::LOCK_NB) && file.size.zero?
      rescue SystemCallError # Some file systems have no locks.
        false
      end

      def write_or_empty(file, &)
        file.sync = true
        write_to(file, &)
        is_whole = true
      ensure
        file.truncate(0) unless is_whole
      end

      def replace(path, &)
        raise Errno::EACCES, path if File.exist?(path) && !File.writable?(path)

        temporary = File.join(File.dirname(path), ".#{::Random.urandom(8).unpack1("H*")}.part")
        File.open(temporary, "wbx") do |file|
          inherit(file, File.stat(path)) if File.exist?(path)
          write_to(file, &)
          file.fsync
        end
        File.rename(temporary, path)
      ensure
        File.delete(temporary) if temporary && File.exist?(temporary)
      end

      # Only some users may give a file away, and more may set its group.
      def inherit(file, original)
        [[nil, original.gid], [original.uid, nil]].each do |owner, group|
          file.chown(owner, group)
        rescue SystemCallError
          next
        end
        file.chmod(original.mode)
      end
    end

    # Reads no further than the array's end, so that another can follow it.
    class Reader
      # A stream of unknown length is read in pieces, so that a false header costs no memory.
      PIECE = 16 << 20

      def initialize(io)
        @io = io
        io.binmode if io.respond_to?(:binmode)
      end

      # As many of `count` bytes as there are.
      def read(count) = @io.read(count) || "".b

      # `part` is what an error calls them.
      def read_all(count, part)
        bytes = read(left ? count : [count, PIECE].min)
        while bytes.bytesize < count
          piece = read([count - bytes.bytesize, PIECE].min)
          piece.empty? ? cut_short(count, bytes.bytesize, part) : bytes << piece
        end
        bytes
      end

      def must_hold(count, part)
        cut_short(count, left, part) if left && left < count
      end

      private

      # The bytes up to the end, if that is known.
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
