# frozen_string_literal: true

require_relative "valid_calls"

# One thread of the random test. It keeps a model of each of its buffers, and checks every read against that.
# Between those steps it makes calls with one value spoilt, on other objects.
class RandomCaller
  include Fixtures
  include SharedObjects

  Mismatch = Class.new(StandardError)
  Modelled = Struct.new(:buffer, :bytes)

  # Each step is one call or more. The numbers are weights.
  STEPS = { create: 40, write: 100, read: 100, read_rectangle: 30, copy: 50, fill: 50, launch: 100, map: 30,
            fill_part: 20, duplicate: 20, release: 20, call_back: 20, gate: 10, settle: 20, spoil: 380, renew: 1,
            collect: 8, compact: 1 }.flat_map { |step, weight| [step] * weight }.freeze

  attr_reader :queue, :reads

  # The kernel is `add`, shared by all threads.
  def initialize(seed, kernel)
    @random = Random.new(seed)
    @kernel = kernel
    @queue = new_queue
    @models = []
    @pending = []
    @callbacks = Queue.new
    @awaited = @reads = 0
  end

  def run(steps)
    renew
    create
    steps.times { send(pick(STEPS)) }
    settle
    self
  end

  private

  def pick(list) = list.sample(random: @random)
  def coin = @random.rand(2).zero?
  def bytes(size) = @random.bytes(size)

  # A buffer's model, and the offset and size of some whole integers in it.
  def span
    model = pick(@models)
    first = @random.rand(model.bytes.size / 4)
    [model, first * 4, @random.rand(1..(model.bytes.size / 4) - first) * 4]
  end

  def host_with(contents)
    pick([-> { contents.dup }, -> { pointer_to(contents) },
          -> { IO::Buffer.new(contents.size).tap { _1.set_string(contents) } }]).call
  end

  def contents_of(host)
    case host
    when String then host
    when IO::Buffer then host.get_string
    else host.read_bytes(host.size)
    end
  end

  def check(host, expected)
    @reads += 1
    raise Mismatch, "read #{contents_of(host).inspect}, expected #{expected.inspect}" unless contents_of(host) == expected
  end

  def create
    contents = bytes(4 * pick([1, 5, 64, 1024]))
    flags = pick([OpenCL::MEM_COPY_HOST_PTR, OpenCL::MEM_USE_HOST_PTR])
    @models << Modelled.new(context.create_buffer(contents.size, flags:, host_ptr: host_with(contents)), contents)
    @models.shift if @models.size > 8
  end

  def write(options = { blocking: coin })
    model, offset, size = span
    queue.enqueue_write_buffer(model.buffer, host_with(model.bytes[offset, size] = bytes(size)), offset:, size:, **options)
  end

  def read
    model, offset, size = span
    queue.enqueue_read_buffer(model.buffer, host = host_with(zeros(size)), offset:, size:, blocking: blocking = coin)
    blocking ? check(host, model.bytes[offset, size]) : @pending << [host, model.bytes[offset, size]]
  end

  # The first two bytes of each integer.
  def read_rectangle
    model, offset, size = span
    queue.enqueue_read_buffer_rect(model.buffer, host = host_with(zeros(size / 2)), [2, size / 4],
                                   src_origin: [0, offset / 4], src_row_pitch: 4)
    @pending << [host, model.bytes[offset, size].unpack("a2x2" * (size / 4)).join]
  end

  def copy
    from, src_offset, available = span
    to, dst_offset, room = span
    return if from.equal?(to)

    size = [available, room].min
    queue.enqueue_copy_buffer(from.buffer, to.buffer, src_offset:, dst_offset:, size:)
    to.bytes[dst_offset, size] = from.bytes[src_offset, size]
  end

  def fill
    model, offset, size = span
    queue.enqueue_fill_buffer(model.buffer, pattern = bytes(4), offset:, size:)
    model.bytes[offset, size] = pattern * (size / 4)
  end

  def fill_part
    model = pick(@models)
    part = model.buffer.create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(0, 4))
    queue.enqueue_fill_buffer(part, model.bytes[0, 4] = bytes(4))
  end

  # One work-item, since some drivers compile the kernel again for each size of work-group.
  def launch
    model, offset, = span
    amount = @random.rand(-100..100)
    arguments = [queue, [1], model.buffer, coin ? amount : OpenCL::Int1.new(amount), { global_work_offset: [offset / 4] }]
    coin ? samples.add(*arguments) : @kernel.enqueue_with_args(*arguments)
    model.bytes[offset, 4] = ints(model.bytes.unpack1("l", offset:) + amount)
  end

  def map
    model, offset, size = span
    flags = OpenCL::MAP_READ | OpenCL::MAP_WRITE
    _, pointer = queue.enqueue_map_buffer(model.buffer, flags, offset:, size:, blocking: true)
    check(pointer, model.bytes[offset, size])
    pointer.put_bytes(0, model.bytes[offset, size] = bytes(size))
    queue.enqueue_unmap_mem_object(model.buffer, pointer)
  end

  def duplicate = pick(@models).then { |model| model.buffer = model.buffer.dup }
  def release = (@models.shift.buffer.release if @models.size > 1)

  def call_back
    @awaited += 1
    write.set_callback(OpenCL::COMPLETE) { |event, status| @callbacks << [event.command_execution_status.to_i, status] }
  end

  def gate = gated { |event| write(event_wait_list: event) && Thread.pass }

  def settle
    coin ? queue.finish : queue.enqueue_marker.wait
    @pending.each { |host, expected| check(host, expected) }.clear
    statuses = Array.new(@awaited) { @callbacks.pop }.flatten
    raise Mismatch, "callbacks got #{statuses}" unless statuses.all?(0) && @callbacks.empty?

    @awaited = 0
  end

  def spoil
    call = pick(@valid.all)
    place = pick(call.places)
    value = pick(@valid.odd_values)
    result = call.with(place, value).run unless call.endless?(place, value)
    result.free if result.is_a?(OpenCL::SVMPointer)
  rescue StandardError
    nil
  end

  def renew
    @valid&.close
    @valid = ValidCalls.new
  end

  def collect = GC.start(full_mark: false)
  def compact = GC.respond_to?(:compact) && GC.compact
end
