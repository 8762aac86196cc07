# frozen_string_literal: true

module OpenCL
  # Runs commands on one device. `operation` (see options.rb) declares each method with its parameters and options. The
  # kernel launches are not here, since they read their options natively.
  class CommandQueue
    reading = %i[blocking blocking_read]
    writing = %i[blocking blocking_write]
    mapping = %i[blocking blocking_map]
    copying = %i[blocking blocking_copy]
    waits = :event_wait_list

    operation :enqueue_read_buffer, %i[buffer memory], reading, :offset, :size, waits
    operation :enqueue_write_buffer, %i[buffer memory], writing, :offset, :size, waits
    operation :enqueue_copy_buffer, %i[source destination], :src_offset, :dst_offset, :size, waits
    operation :enqueue_fill_buffer, %i[buffer pattern], :offset, :pattern_size, :size, waits

    operation :enqueue_read_buffer_rect, %i[buffer memory region], reading,
              %i[src_origin buffer_origin], %i[src_row_pitch buffer_row_pitch], %i[src_slice_pitch buffer_slice_pitch],
              %i[dst_origin host_origin], %i[dst_row_pitch host_row_pitch], %i[dst_slice_pitch host_slice_pitch], waits
    operation :enqueue_write_buffer_rect, %i[buffer memory region], writing,
              %i[dst_origin buffer_origin], %i[dst_row_pitch buffer_row_pitch], %i[dst_slice_pitch buffer_slice_pitch],
              %i[src_origin host_origin], %i[src_row_pitch host_row_pitch], %i[src_slice_pitch host_slice_pitch], waits
    operation :enqueue_copy_buffer_rect, %i[source destination region], :src_origin, :src_row_pitch, :src_slice_pitch,
              :dst_origin, :dst_row_pitch, :dst_slice_pitch, waits

    operation :enqueue_read_image, %i[image memory], reading, :origin, :region, :row_pitch, :slice_pitch, waits
    operation :enqueue_write_image, %i[image memory], writing, :origin, :region,
              :input_row_pitch, :input_slice_pitch, waits
    operation :enqueue_fill_image, %i[image color], :origin, :region, waits
    operation :enqueue_copy_image, %i[source destination], :src_origin, :dst_origin, :region, waits
    operation :enqueue_copy_image_to_buffer, %i[image buffer], :src_origin, :region, :dst_offset, waits
    operation :enqueue_copy_buffer_to_image, %i[buffer image], :dst_origin, :region, :src_offset, waits

    operation :enqueue_map_buffer, %i[buffer map_flags], mapping, :offset, :size, waits
    operation :enqueue_map_image, %i[image map_flags], mapping, :origin, :region, waits
    operation :enqueue_unmap_mem_object, %i[mem pointer], waits
    operation :enqueue_migrate_mem_objects, %i[mems], :flags, waits
    operation :enqueue_native_kernel, [], :args, :mem_list, waits
    operation :enqueue_acquire_gl_objects, %i[mems], waits
    operation :enqueue_release_gl_objects, %i[mems], waits
    operation :enqueue_signal_semaphores_khr, %i[semaphores], waits
    operation :enqueue_wait_semaphores_khr, %i[semaphores], waits

    operation :enqueue_svm_free, %i[pointers], :user_data, waits, as: :svm_free
    operation :enqueue_svm_unmap, %i[pointer], waits
    operation :enqueue_svm_migrate_mem, %i[pointers], :sizes, :flags, waits
    operation :enqueue_svm_map, %i[pointer map_flags], mapping, :size, waits, as: :svm_map
    operation :enqueue_svm_memcpy, %i[destination source], copying, :size, waits, as: :svm_memcpy
    operation :enqueue_svm_memfill, %i[pointer pattern], :pattern_size, :size, waits, as: :svm_memfill

    operation :enqueue_memcpy_intel, %i[destination source], copying, :size, waits
    operation :enqueue_mem_fill_intel, %i[pointer pattern], :pattern_size, :size, waits
    operation :enqueue_migrate_mem_intel, %i[pointer], :size, :flags, waits
    operation :enqueue_mem_advise_intel, %i[pointer advice], :size, waits

    # These three also accept their size as a positional argument, which is their older form.
    def enqueue_svm_map(pointer, *rest) = svm_map(pointer, *_size_as_option(rest, 1, 0))
    def enqueue_svm_memcpy(*args) = svm_memcpy(*_size_as_option(args, 2, 2))

    # The oldest form of this method began with a queue, which is ignored.
    def enqueue_svm_memfill(*args)
      svm_memfill(*_size_as_option(args.first.is_a?(CommandQueue) ? args.drop(1) : args, 2, 2))
    end

    # If a block is given, it must free the pointers itself.
    def enqueue_svm_free(pointers, options = nil, &block)
      regions = [pointers].flatten.to_h { |pointer| [pointer, Region.behind(pointer)] }.reject { |_, it| it.reason }
      svm_free(regions.keys, options, &block).tap { regions.each_value { _1.close("freed") } unless block }
    end

    def platform = context.platform

    def record
      raise ArgumentError, "record needs a block that enqueues the commands" unless block_given?

      recorder = _recorder
      recorder.start
      yield self
      recorder.finish
    ensure
      recorder&.stop
    end

    private

    def _summary = "-> #{device.inspect}#{" (#{properties})" if properties != 0}"

    # If `args` has more than `count` positional arguments, moves the argument at `index` into the option `size:`.
    def _size_as_option(args, count, index)
      return args if args[count].nil? || args[count].is_a?(Hash)

      size = args.delete_at(index)
      [*args.first(count), { size:, **args[count].to_h }, *args.drop(count + 1)]
    end
  end

  private_constant :Recorder

  # Commands that `CommandQueue#record` has captured, and that `enqueue` replays.
  class Recording
    extend Options::Operations

    private_class_method :new
    operation :enqueue, [], :event_wait_list

    def inspect
      "#<#{self.class.name}: #{size} commands>"
    rescue Error
      "#<#{self.class.name}: released>"
    end

    private

    def initialize_copy(original) = _copy(original)
  end
end
