# frozen_string_literal: true

require "json"
require_relative "c_library"

# Controls the recording library, in a process that has not used OpenCL yet.
module Recorder
  extend FFI::Library

  CONTROLS = {
    recording_start: [[:int], :void], recording_log: [[], :string], recording_clear: [[], :void],
    recording_misuses: [[], :string], recording_live: [[], :long], recording_signature: [[:string], :string],
    recording_answer: [%i[uint pointer size_t], :void], recording_fail: [%i[string int int int], :void],
    recording_failed: [[], :string], recording_notify: [[:string], :void], recording_events_asked: [[], :long]
  }.freeze
  BOOKKEEPING = /\Acl(Get|Retain|Release|Flush|WaitForEvents)/

  class << self
    def start(version:, extensions:)
      ffi_lib(ENV["LIBOPENCL_SO"] = CLibrary.recording)
      CONTROLS.each { |name, types| attach_function(name, *types) }
      recording_start(version.delete(".").to_i)
      [OpenCL::PLATFORM_VERSION, OpenCL::DEVICE_VERSION].each { |query| answer(query, "OpenCL #{version} recording\0") }
      answer(OpenCL::DEVICE_EXTENSIONS, "#{extensions.join(" ")}\0")
    end

    # From now on `query` gives these bytes, whichever object is asked.
    def answer(query, bytes) = recording_answer(query, bytes, bytes.bytesize)

    # What reached the library during the block, as `[name, *arguments]`; entries.h says how each is shown.
    # Without a pattern, queries, reference counting and waits are left out.
    def calls(pattern = nil)
      recording_clear
      yield
      all = recording_log.lines.map { |line| JSON.parse(line) }
      pattern ? all.select { |name, *| name.match?(pattern) } : all.reject { |name, *| name.match?(BOOKKEEPING) }
    end

    # How many commands of the block, markers aside, asked for an event.
    def events_asked(&)
      before = recording_events_asked
      markers = calls(/Marker/, &).size
      recording_events_asked - before - markers
    end

    # During the block, this thread's call number `at` and the `times - 1` after it fail with `status`. With a
    # `function`, only its calls count. Releases never fail. Gives the name of what failed first, or nil.
    def failing(status, function: nil, at: 1, times: 1)
      recording_fail(function, at, times, status)
      yield
      recording_failed
    ensure
      recording_fail(nil, 0, 0, 0)
    end

    # Objects and allocations that have been made and not released.
    def live = recording_live

    # Calls with a released handle, or that the platform's version does not have.
    def misuses = recording_misuses.lines(chomp: true)

    def signature(function) = recording_signature(function.to_s)

    # Reports an error to the latest context's callback.
    def notify(message) = recording_notify(message)
  end
end
