# frozen_string_literal: true

module OpenCL
  # A buffer, an image or a pipe.
  class Mem
    operation :set_destructor_callback, [], :user_data

    def platform = context.platform

    private

    def _summary = "#{_shape}#{" (#{flags})" if flags != 0}"
    def _shape = size
  end

  # Bytes on a device.
  class Buffer
    operation :create_sub_buffer, %i[type region], :flags
  end

  # Pixels on a device.
  class Image
    def desc
      ImageDesc.new(type, width, height, depth, array_size, row_pitch, slice_pitch, num_mip_levels, num_samples, buffer)
    end

    private

    def _shape
      "#{format.channel_order}, #{format.channel_data_type}, #{[width, height, depth].select(&:nonzero?).join("x")} " \
        "(#{size})"
    end
  end

  # A queue of packets between kernels.
  class Pipe
    private

    def _shape = "#{packet_size}x#{max_packets}"
  end

  # How a kernel reads an image.
  class Sampler
    private

    def _summary = "#{addressing_mode} #{filter_mode} normalized: #{normalized_coords}"
  end
end
