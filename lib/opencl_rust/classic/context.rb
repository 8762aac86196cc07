# frozen_string_literal: true

module OpenCL
  # A set of devices. It creates the queues, memory and programs that they share.
  class Context
    storage = %i[flags host_ptr properties]

    operation :create_command_queue, %i[device], :properties, :size
    operation :create_buffer, %i[size], *storage
    operation :create_pipe, %i[packet_size max_packets], :flags
    operation :create_image, %i[format desc], *storage
    operation :create_image_1d, %i[format width], *storage
    operation :create_image_2d, %i[format width height], *storage, :row_pitch
    operation :create_image_3d, %i[format width height depth], *storage, :row_pitch, :slice_pitch
    operation :supported_image_formats, %i[image_type], :flags
    operation :create_sampler, [], :normalized_coords, :addressing_mode, :filter_mode,
              :mip_filter_mode, :lod_min, :lod_max
    operation :link_program, %i[programs], :options, :device_list, :user_data
    operation :set_destructor_callback, [], :user_data

    operation :create_from_gl_buffer, %i[name], :flags
    operation :create_from_gl_renderbuffer, %i[name], :flags
    operation :create_from_gl_texture, %i[target name], :flags, :miplevel
    operation :create_from_gl_texture_2d, %i[target name], :flags, :miplevel
    operation :create_from_gl_texture_3d, %i[target name], :flags, :miplevel

    operation :svm_alloc, %i[size], :flags, :alignment
    operation :host_mem_alloc_intel, %i[size], :properties, :alignment
    operation :device_mem_alloc_intel, %i[device size], :properties, :alignment
    operation :shared_mem_alloc_intel, %i[device size], :properties, :alignment
    operation :create_accelerator_intel, %i[type descriptor]
    operation :create_semaphore_khr, [], :properties

    def create_host_buffer(size) = RegionPointer.of(HostBuffer, *_create_host_buffer(size))

    def svm_free(pointer)
      Region.behind(pointer).close("freed") unless pointer.nil? || pointer == FFI::Pointer::NULL
      nil
    end

    def mem_free_intel(pointer) = tap { svm_free(pointer) }
    def get_gl_info_khr(query) = OpenCL.get_gl_context_info_khr(properties, query)

    def properties
      pairs = _properties.each_slice(2).take_while { |key, _| key.nonzero? }
      listed = pairs.flat_map do |key, value|
        [Numbered.reported(Properties, key), key == PLATFORM ? Platform.new(FFI::Pointer.new(value)) : value]
      end
      listed.empty? ? listed : listed << 0
    end

    private

    def _summary = devices.inspect

    # Wraps new shared memory in a pointer of the class `kind`. The memory stays valid until the user frees it.
    def _share(kind, (region, pointer)) = RegionPointer.of(kind, region, pointer, self).tap { region.share }
  end
end
