# frozen_string_literal: true

# The Ruby side of the benchmarks, for this gem and for its predecessor. See peer.rb for the protocol.
require "opencl_ruby_ffi"

# Runs one row at a time.
class Worker
  ITEMS = 1024
  SOURCE = "kernel void saxpy(float a, global const float *x, global float *y) " \
           "{ y[get_global_id(0)] += a * x[get_global_id(0)]; }"
  OURS = OpenCL.respond_to?(:staging)
  NUMBER = OURS ? "1.0" : "one"

  # Each row is a statement, and how many launches it makes.
  ROWS = {
    "set_arg" => ["kernel.set_arg(1, x)", 0],
    "query" => ["device.max_compute_units", 0],
    "create_buffer" => ["context.create_buffer(4096).#{OURS ? "release" : "to_ptr.free"}", 0],
    "read_4k" => ["queue.enqueue_read_buffer(y, host, blocking: true)", 0],
    "launch" => ["kernel.enqueue_with_args(queue, size, #{NUMBER}, x, y)", 1],
    "launch_wrapped" => ["kernel.enqueue_with_args(queue, size, one, x, y)", 1],
    "launch_by_name" => ["program.saxpy(queue, size, #{NUMBER}, x, y)", 1],
    "launch_finish" => ["kernel.enqueue_with_args(queue, size, #{NUMBER}, x, y); queue.finish", 1],
    "replay" => ["recording.enqueue; queue.finish", 100]
  }.freeze

  def initialize(platform, index)
    device = OpenCL.platforms[platform].devices[index]
    @context = OpenCL.create_context(device)
    @queue = @context.create_command_queue(device)
    program = @context.create_program_with_source(SOURCE).build
    x, @y = Array.new(2) { @context.create_buffer(4 * ITEMS) }
    one = OpenCL::Float1.new(1)
    @queue.enqueue_fill_buffer(x, one)
    recording = @queue.record { 100.times { program.saxpy(@queue, [ITEMS], 1.0, x, @y) } } if OURS
    @names = { device:, context: @context, queue: @queue, program:, kernel: program.create_kernel("saxpy"), x:, y: @y,
               one:, size: [ITEMS], host: "\0".b * (4 * ITEMS), recording: }
  end

  def call(row, count)
    statement, launches = ROWS.fetch(row)
    # A `while` loop, since a block call costs as much as the quickest rows.
    source = "->(count, #{@names.keys.join(", ")}) { while (count -= 1) >= 0; #{statement}; end }"
    loop = eval(source) # rubocop:disable Security/Eval
    @queue.enqueue_fill_buffer(@y, OpenCL::Float1.new(0))
    seconds = timed { loop.call(count, *@names.values) }
    @queue.enqueue_read_buffer(@y, @names[:host], blocking: true)
    ENV["BENCH_NO_DEVICE"] || @names[:host].unpack("f*").last.to_i == count * launches ? seconds : -1
  end

  # A row is `write` or `read`, then `_plain` for the driver's own path or `_async` for a non-blocking call.
  def transfer(row, count, size)
    direction, manner = row.split("_")
    OpenCL.staging = manner == "plain" ? :off : :auto
    prepare(size)
    @memory.setbyte(size / 2, 0) if direction == "read"
    method = :"enqueue_#{direction}_buffer"
    options = { blocking: manner != "async" }
    seconds = timed { count.times { @queue.send(method, @large, @memory, options) } }
    @memory.getbyte(size / 2) == 7 ? seconds : -1
  end

  private

  def prepare(size)
    return if @memory&.bytesize == size

    @large&.release
    @memory = "\7".b * size
    @large = @context.create_buffer(size)
    @queue.enqueue_write_buffer(@large, @memory, blocking: true)
  end

  def timed
    @queue.finish
    started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    yield
    @queue.finish
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
  end
end

$stdout.sync = true
worker = Worker.new(*ARGV.map(&:to_i))
$stdin.each_line do |line|
  row, count, size = line.split
  puts size == "0" ? worker.call(row, count.to_i) : worker.transfer(row, count.to_i, size.to_i)
end
