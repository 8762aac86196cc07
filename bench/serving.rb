# frozen_string_literal: true

# What our sides of the jobs and of single operations share. See peer.rb for the protocol.
module Serving
  module_function

  # A Compute on the device that the arguments name. Profiling is on, as it is in `OpenCL.compute`.
  def compute
    require "opencl_rust"
    platform, index = ARGV.map(&:to_i)
    device = OpenCL.platforms[platform].devices[index]
    queue = OpenCL.create_context(device).create_command_queue(device, properties: OpenCL::QUEUE_PROFILING_ENABLE)
    OpenCL::Compute.new(queue)
  end

  # The block takes a row and its size. It gives the work to time and a check of its result, or nil for no such row.
  def serve(device)
    $stdout.sync = true
    $stdin.each_line do |line|
      row, repeats, size = line.split
      work, check = yield row, size.to_i
      next puts "none" unless work

      result, seconds = timed(device, repeats.to_i, work)
      puts check.call(result) ? seconds : -1
    end
  end

  # A DeviceArray that nothing reads would never be computed.
  def timed(device, repeats, work)
    result = nil
    device.finish
    started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    repeats.times { result = work.call.then { _1.respond_to?(:compute) ? _1.compute : _1 } }
    device.finish
    [result, Process.clock_gettime(Process::CLOCK_MONOTONIC) - started]
  end
end
