# frozen_string_literal: true

# The steps of a RandomProgram that write to an array, one for each route by which a program can.
module RandomWrites
  def fill
    target = operand
    target.array[true] = value = number
    target.values = [value] * target.size
  end

  def assign
    target = operand
    source = operand(target.shape)
    target.array[true, true] = source.array
    target.values = source.stretched(target.shape)
  end

  def fill_through_a_mask
    target = operand
    target.array[target.array > (least = number)] = 1
    target.values = target.values.map { _1 > least ? 1 : _1 }
  end

  def scatter_rows
    target = operand
    rows = [*0...target.shape.first].shuffle(random: @random)
    source = operand(target.shape)
    target.array[pick([rows, @gpu.array(rows)])] = source.array
    target.cells_of_rows(rows).zip(source.stretched(target.shape)) { |cell, value| cell.value = value }
  end

  def map_into
    target = operand
    source = operand(target.shape)
    @gpu.map("x ^ y", x: target.array, y: source.array, into: target.array)
    target.values = target.values.zip(source.stretched(target.shape)).map { |x, y| x ^ y }
  end

  def launch
    target = operand
    enqueue_add(target, 3)
    target.add(3)
  end

  def write_buffer
    target = operand
    target.values = numbers(target.size)
    @gpu.queue.enqueue_write_buffer(target.array, ints(target.values), blocking: pick([true, false]))
  end

  def write_through_a_mapping
    target = operand
    _, pointer = @gpu.queue.enqueue_map_buffer(target.array, OpenCL::MAP_READ | OpenCL::MAP_WRITE, blocking: true)
    pointer.put_int32(0, pointer.get_int32(0) ^ 1)
    @gpu.queue.enqueue_unmap_mem_object(target.array, pointer)
    target.cells.first.value ^= 1
  end

  # The program waits for each queue before it turns to the other, as it would if nothing were put off.
  def write_from_another_queue
    target = operand
    @gpu.queue.finish
    samples.add(@other_queue, [target.size], target.array, 5)
    @other_queue.finish
    target.add(5)
  end

  # The next three write nothing yet. They keep a way to write for `write_by_a_kept_route`.
  def keep_a_recording
    target = operand
    recording = @gpu.queue.record { enqueue_add(target, 7) }
    @routes << lambda do
      recording.enqueue
      target.add(7)
    end
  end

  def keep_a_kernel
    target = operand
    kernel = samples.create_kernel("add").put_args(target.array, 9)
    @routes << lambda do
      @gpu.queue.enqueue_ndrange_kernel(kernel, [target.size])
      target.add(9)
    end
  end

  def keep_a_handle
    target = result_of(operand, :+, 0)
    buffer = target.array.buffer
    handle = buffer.to_ptr
    @routes << lambda do
      target.values = numbers(target.size)
      bytes = pointer_to(ints(target.values))
      status = OpenCL.clEnqueueWriteBuffer(@gpu.queue, handle, 1, 0, buffer.size, bytes, 0, nil, nil)
      raise "clEnqueueWriteBuffer gave #{status}" unless status.zero?
    end
  end

  def write_by_a_kept_route = pick(@routes)&.call
  def drop_a_route = @routes.shift

  private

  def enqueue_add(target, amount) = samples.add(@gpu.queue, [target.size], target.array, amount)
end
