# frozen_string_literal: true

require "digest"
require "fileutils"

# The OpenCL library in recording_library/, for `LIBOPENCL_SO`. It runs no kernel and moves no data.
# Left alone it does next to nothing per call, which shows the gem's own cost. Recorder turns on the rest.
module RecordingLibrary
  SOURCES = Dir[File.join(__dir__, "recording_library/*")].freeze
  FLAGS = %w[-std=gnu11 -O2 -Wall -shared -fPIC -pthread -fvisibility=hidden].freeze

  # Compiles it, if its source has changed.
  def self.path
    digest = Digest::SHA256.hexdigest(SOURCES.map { |source| File.read(source) }.join)[0, 12]
    target = File.expand_path("../../tmp/librecording-#{digest}.so", __dir__)
    compile(target) unless File.exist?(target)
    target
  end

  def self.compile(target)
    FileUtils.mkdir_p(File.dirname(target))
    partial = "#{target}.#{Process.pid}"
    system(ENV.fetch("CC", "cc"), *FLAGS, "-o", partial, *SOURCES.grep(/\.c\z/), exception: true)
    File.rename(partial, target)
  end
  private_class_method :compile
end
