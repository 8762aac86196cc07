# frozen_string_literal: true

require "digest"
require "fileutils"

# The specs' own OpenCL libraries, for `LIBOPENCL_SO`. Each is compiled when its source has changed.
module CLibrary
  FLAGS = %w[-std=gnu11 -O2 -Wall -shared -fPIC -pthread].freeze

  class << self
    # It runs no kernel and moves no data. Left alone it does next to nothing per call, which shows the gem's own cost.
    # Recorder turns on the rest.
    def recording = compiled("recording", "recording_library/*", "-fvisibility=hidden")

    # It makes the CPU driver pose as a lesser GPU.
    def posing = compiled("posing", "posing_library.c", "-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl")

    private

    def compiled(name, pattern, *options)
      sources = Dir[File.join(__dir__, pattern)]
      digest = Digest::SHA256.hexdigest(sources.map { |source| File.read(source) }.join)[0, 12]
      target = File.expand_path("../../tmp/lib#{name}-#{digest}.so", __dir__)
      return target if File.exist?(target)

      FileUtils.mkdir_p(File.dirname(target))
      partial = "#{target}.#{Process.pid}"
      system(ENV.fetch("CC", "cc"), *FLAGS, "-o", partial, *sources.grep(/\.c\z/), *options, exception: true)
      target.tap { File.rename(partial, target) }
    end
  end
end
