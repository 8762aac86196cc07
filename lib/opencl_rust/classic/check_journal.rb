# frozen_string_literal: true

module OpenCL
  # Under `opencl-rust check`, writes a line about each launch into the stream that Oclgrind reports to.
  module CheckJournal
    # The prefix of such a line. It is followed by a marshalled Hash, in Base64.
    MARK = "opencl-rust launch: "

    @sources = {}

    class << self
      # Writes the line for one launch. A program's source is written only the first time, and is later referred to by
      # its number.
      def announce(kernel, source, options)
        is_new = !@sources.key?(source)
        number = @sources[source] ||= "#{Process.pid}.#{@sources.size}"
        entry = { kernel:, number:, launched_at: callers_line }
        entry.merge!(source:, options:, folder: Dir.pwd, ruby_files: users_files) if is_new
        File.write(ENV.fetch("OPENCL_RUST_CHECK_JOURNAL"), "#{MARK}#{[Marshal.dump(entry)].pack("m0")}\n", mode: "a")
      end

      private

      def callers_line
        place = caller_locations.find { !_1.path.start_with?(Options::LIBRARY, "<internal:") }
        place ? "#{place.path}:#{place.lineno}" : "an unknown line"
      end

      # The user's Ruby files, in which the text of a kernel may have been written.
      def users_files
        foreign = [Options::LIBRARY, RbConfig::CONFIG["rubylibprefix"], *(Gem.path if defined?(Gem))]
        files = caller_locations.filter_map(&:absolute_path) + $LOADED_FEATURES
        files.uniq.select { File.absolute_path?(_1) && !_1.start_with?(*foreign) && !_1.end_with?(".so") }
      end
    end
  end
  private_constant :CheckJournal
end
