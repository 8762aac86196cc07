# frozen_string_literal: true

# A few buffers on one queue, each with a model of what it must hold. Every method makes a correct call with random
# values, and every read is checked against the model.
class ModelledBuffers
  include Fixtures
  include SharedObjects

  Modelled = Struct.new(:buffer, :bytes)

  attr_reader :queue, :reads

  # The kernel is `add`, shared by all threads.
  def initialize(random, kernel)
    @random = random
    @kernel = kernel
    @queue = new_queue
    @models = []
    @pending = []
    @reads = 0
    create
  end

  def create
    contents = bytes(4 * pick([1, 5, 64, 1024]))
    flags = pick([OpenCL::MEM_COPY_HOST_PTR, OpenCL::MEM_USE_HOST_PTR])
    @models << Modelled.new(context.create_buffer(contents.size, flags:, host_ptr: host_with(contents)), contents)
    @models.shift if @models.size > 8
  end

  def write(options = { blocking: coin })
    model, offset, size = span
    host = host_with(model.bytes[offset, size] = bytes(size))
    queue.enqueue_write_buffer(model.buffer, host, offset:, size:, **options)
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

  # Intel's runtime refuses to fill part of a buffer that lives in unaligned host memory.
  def fill_part
    model = pick(@models)
    return if model.buffer.flags.include?(OpenCL::MEM_USE_HOST_PTR)

    part = model.buffer.create_sub_buffer(OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(0, 4))
    queue.enqueue_fill_buffer(part, model.bytes[0, 4] = bytes(4))
  end

  # One work-item, since some drivers compile the kernel again for each size of work-group.
  def launch
    model, offset, = span
    amount = @random.rand(-100..100)
    arguments = [queue, [1], model.buffer, pick([amount, OpenCL::Int1.new(amount)]),
                 { global_work_offset: [offset / 4] }]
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

  def settle
    coin ? queue.finish : queue.enqueue_marker.wait
    @pending.each { |host, expected| check(host, expected) }.clear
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

  def check(host, expected)
    @reads += 1
    host = host.get_string if host.is_a?(IO::Buffer)
    host = host.read_bytes(host.size) if host.is_a?(FFI::Pointer)
    raise "read #{host.inspect}, expected #{expected.inspect}" unless host == expected
  end
end
