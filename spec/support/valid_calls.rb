# frozen_string_literal: true

require_relative "spoilable_call"

# A correct call of each entry point that takes sizes, handles or host memory, on small objects of its own, with
# every option spelt out. Specs spoil one value at a time. Its kernel does nothing, whatever it is given.
class ValidCalls
  include Capabilities
  include Fixtures
  include SharedObjects

  HUGE = [2**40, 2**62, 2**63, (2**64) - 1].freeze
  ODD_VALUES = [
    nil, true, false, 0, 1, 3, 65, -1, -2**63, *HUGE, 2**64, 10**40, 1.5, Float::NAN, Float::INFINITY,
    [], [0], [-1], [nil], [[]], [1, 1, 1, 1], [(2**64) - 1] * 3, [2**32] * 3, [2**64],
    "", "text", :name, {}, { size: 1 }, 1..2, Object.new
  ].freeze

  GLOBAL = [2].freeze

  # Whether that value in that place is a launch that would rightly keep the device busy for ages.
  def self.endless?(call, place, value) = GLOBAL.equal?(call.value_at(place)) && HUGE.any? { |huge| huge.eql?(value) }

  def self.program
    @program ||= SharedObjects.context.create_program_with_source(<<~C).build
      kernel void idle(global int *memory, int number, float2 vector) {}
    C
  end

  def self.other_context = @other_context ||= OpenCL.create_context(SharedObjects.device)

  attr_reader :queue

  def initialize
    @queue = new_queue
    @buffer, @other = Array.new(2) { buffer_of(zeros(64)) }
    @host = FFI::MemoryPointer.new(64)
    @event = queue.enqueue_marker.wait
    @foreign = [self.class.other_context.create_buffer(64), self.class.other_context.create_user_event.set_status(0)]
    @kernel = self.class.program.create_kernel("idle").put_args(@buffer, 1, [1, 2])
  end

  def all
    @all ||= (enqueued + creations + kernel_calls).map do |receiver, name, *arguments, options|
      SpoilableCall.new(receiver, name, arguments, options)
    end
  end

  # Values of every kind, right for some places and wrong for most.
  def odd_values
    ODD_VALUES + [context, queue, @buffer, @event, @kernel, FFI::Pointer::NULL, zeros(3), rgba, *@images, *@foreign]
  end

  def close
    queue.finish
    @svm&.free
  end

  private

  def enqueued
    (buffer_commands + rectangle_commands + image_commands + svm_commands + launches).map do |*call, options|
      [queue, *call, options.merge(event_wait_list: @event)]
    end
  end

  def buffer_commands
    span = { offset: 4, size: 8 }
    [[:enqueue_read_buffer, @buffer, @host, span], [:enqueue_write_buffer, @buffer, @host, span],
     [:enqueue_copy_buffer, @buffer, @other, { src_offset: 4, dst_offset: 8, size: 8 }],
     [:enqueue_fill_buffer, @buffer, @host, { pattern_size: 4, **span }],
     [:enqueue_map_buffer, @other, OpenCL::MAP_READ, span], [:enqueue_migrate_mem_objects, @buffer, { flags: 0 }]]
  end

  def rectangle_commands
    layout = { src_origin: [1, 1, 0], dst_origin: [2, 0, 1], src_row_pitch: 4, dst_row_pitch: 4, src_slice_pitch: 16,
               dst_slice_pitch: 16 }
    { read: @host, write: @host, copy: @other }.map do |verb, partner|
      [:"enqueue_#{verb}_buffer_rect", @buffer, partner, [2, 2, 2], layout]
    end
  end

  def image_commands
    return [] unless supports?(:images)

    image, twin = @images = Array.new(2) { context.create_image_3d(rgba, 4, 4, 2) }
    origin = [1, 1, 0]
    region = [2, 2, 2]
    [[:enqueue_read_image, image, @host, { origin:, region:, row_pitch: 8, slice_pitch: 16 }],
     [:enqueue_write_image, image, @host, { origin:, region:, input_row_pitch: 8, input_slice_pitch: 16 }],
     [:enqueue_fill_image, image, @host, { origin:, region: }], [:enqueue_map_image, twin, 1, { origin:, region: }],
     [:enqueue_copy_image, image, twin, { src_origin: origin, dst_origin: origin, region: }],
     [:enqueue_copy_image_to_buffer, image, @buffer, { src_origin: origin, region:, dst_offset: 4 }],
     [:enqueue_copy_buffer_to_image, @buffer, image, { dst_origin: origin, region:, src_offset: 4 }]]
  end

  def svm_commands
    return [] unless supports?(:svm)

    svm = @svm = context.svm_alloc(64)
    [[:enqueue_svm_memcpy, svm, @host, { size: 8 }], [:enqueue_svm_memfill, svm, @host, { pattern_size: 4, size: 8 }],
     [:enqueue_svm_map, svm, OpenCL::MAP_READ, { size: 8 }], [:enqueue_svm_unmap, svm, {}]]
  end

  def launches
    [[:enqueue_ndrange_kernel, @kernel, GLOBAL, { local_work_size: [1], global_work_offset: [1] }],
     [:enqueue_task, @kernel, {}]]
  end

  def creations
    copied = { flags: OpenCL::MEM_COPY_HOST_PTR, host_ptr: @host }
    [[context, :create_buffer, 64, copied], [context, :create_command_queue, device, { properties: 0 }],
     [@buffer, :create_sub_buffer, OpenCL::BUFFER_CREATE_TYPE_REGION, OpenCL::BufferRegion.new(0, 8), { flags: 0 }],
     *([[context, :svm_alloc, 64, { alignment: 0, flags: 1 }]] if supports?(:svm)),
     *(if supports?(:images)
         [[context, :create_image_2d, rgba, 2, 2, { row_pitch: 8, **copied }],
          [context, :create_image_3d, rgba, 2, 2, 2, { row_pitch: 8, slice_pitch: 16, **copied }],
          [context, :create_sampler, { addressing_mode: 0x1132, filter_mode: 0x1140 }]]
       end)]
  end

  def kernel_calls
    [[self.class.program, :idle, queue, GLOBAL, @buffer, 1, [1, 2], { local_work_size: [1] }],
     [@kernel, :enqueue_with_args, queue, GLOBAL, @buffer, 1, [1, 2], {}], [@kernel, :set_arg, 1, @host, 4, nil],
     [@kernel, :work_group_size, device, nil], [queue, :enqueue_marker, @event, nil],
     [queue, :enqueue_barrier, @event, nil], [OpenCL, :wait_for_events, @event, nil]]
  end
end
