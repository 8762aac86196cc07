# frozen_string_literal: true

RSpec.describe OpenCL::Image, needs: :images do
  let(:pixels) { noise(48) }
  let(:image) { context.create_image_2d(rgba, 4, 3, copying(pixels)) }

  def copying(bytes, **options) = { flags: OpenCL::MEM_COPY_HOST_PTR, host_ptr: bytes, **options }

  # The extents are the width, the height, the depth and the number of layers.
  def description(type, *extents, buffer: nil)
    OpenCL::ImageDesc.new(OpenCL::Mem::Type.const_get(type), *extents, 0, 0, 0, 0, buffer)
  end

  def pixels_in(image, size = 48, **options)
    zeros(size).tap { |bytes| queue.enqueue_read_image(image, bytes, blocking: true, **options) }
  end

  it "describes itself" do
    made = context.create_image_2d(rgba, 4, 3, flags: OpenCL::MEM_READ_WRITE)
    row_pitch = driver_number(:clGetImageInfo, made, OpenCL::IMAGE_ROW_PITCH)
    expect(made).to have_attributes(
      width: 4, height: 3, depth: 0, array_size: 0, element_size: 4, pixel_size: 4, row_pitch:,
      num_mip_levels: 0, num_samples: 0, buffer: nil, context:, type: OpenCL::MEM_OBJECT_IMAGE2D,
      format: have_attributes(channel_order: OpenCL::RGBA, channel_data_type: OpenCL::UNSIGNED_INT8),
      desc: have_attributes(image_type: OpenCL::MEM_OBJECT_IMAGE2D, image_width: 4, image_height: 3),
      inspect: /\A#<OpenCL::Image: RGBA, UNSIGNED_INT8, 4x3 \(\d+\) \(READ_WRITE\)>\z/
    )
  end

  it "comes in the formats that its context lists" do
    [{}, { flags: OpenCL::MEM_READ_ONLY }].each do |options|
      expect(context.supported_image_formats(OpenCL::MEM_OBJECT_IMAGE2D, options).map(&:to_s)).to include(rgba.to_s)
    end
  end

  it "lies over a buffer" do
    buffer = buffer_of(pixels)
    over = context.create_image(rgba, description(:IMAGE1D_BUFFER, 12, 0, 0, 0, buffer:))
    expect([over.buffer, pixels_in(over)]).to eq([buffer, pixels])
  end

  it "is read and written by a kernel" do
    program = build(<<~C)
      kernel void mirror(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(to, at, read_imageui(from, sampler, (int2)(3 - at.x, at.y)));
      }
    C
    mirrored = context.create_image_2d(rgba, 4, 3)
    program.mirror(queue, [4, 3], image, context.create_sampler(normalized_coords: false), mirrored)
    expect(pixels_in(mirrored).unpack("L*")).to eq(pixels.unpack("L*").each_slice(4).flat_map(&:reverse))
    expect { program.mirror(queue, [4, 3], buffer_of(pixels), context.create_sampler, mirrored) }
      .to raise_naming(TypeError, "mirror", "from", "image2d_t")
  end

  it "is made from rows and slices with gaps between them" do
    skip_on(/Oclgrind/, "ignores the pitches of a new image")
    flat = context.create_image_2d(rgba, 1, 2, copying(ints(1, 0, 2, 0), row_pitch: 8))
    deep = context.create_image_3d(rgba, 1, 2, 2, copying(ints(1, 2, 0, 3, 4, 0), row_pitch: 4, slice_pitch: 12))
    expect([pixels_in(flat, 8), pixels_in(deep, 16)]).to eq([ints(1, 2), ints(1..4)])
    expect(deep).to have_attributes(depth: 2, slice_pitch: be >= 8)
  end

  { IMAGE1D_ARRAY: [4, 0, 0, 3], IMAGE2D_ARRAY: [2, 2, 0, 3], IMAGE3D: [2, 2, 3, 0] }.each do |type, extents|
    it "is read and mapped with all its layers as an #{type}" do
      layered = context.create_image(rgba, description(type, *extents), copying(pixels))
      expect([layered.pixel_size, layered.array_size, pixels_in(layered)]).to eq([4, extents.last, pixels])
      _, pointer, row_pitch, slice_pitch = queue.enqueue_map_image(layered, OpenCL::MAP_READ, blocking: true)
      last_row = (2 * slice_pitch) + (type == :IMAGE1D_ARRAY ? 8 : row_pitch)
      expect(pointer.get_bytes(last_row, 8)).to eq(pixels[-8..])
      queue.enqueue_unmap_mem_object(layered, pointer).wait
    end
  end

  in_both_forms do
    { "1d" => [12], "2d" => [4, 3], "3d" => [2, 3, 2] }.each do |rank, extents|
      ["create_image_#{rank}", "create_image_#{rank.upcase}"].each do |name|
        it "is made by #{name}" do
          made = via(context).public_send(name, rgba, *extents, copying(pixels))
          expect([made.width, made.height, made.depth] - [0]).to eq(extents)
          expect(pixels_in(made)).to eq(pixels)
        end
      end
    end

    it "is made from another's format and description" do
      expect(pixels_in(via(context).create_image(image.format, image.desc, copying(noise(4096))), 16, region: [4]))
        .to eq(noise(16))
    end

    it "is read from an origin to its far corner" do
      via(queue).enqueue_read_image(image, host = zeros(8), origin: [2, 2]).wait
      expect(host).to eq(pixels[40, 8])
    end

    it "is read into rows with gaps between them" do
      via(queue).enqueue_read_image(image, host = zeros(12), origin: [1, 1], region: [1, 2], row_pitch: 8).wait
      expect(host).to eq(pixels[20, 4] + zeros(4) + pixels[36, 4])
    end

    it "is written from rows with gaps between them" do
      via(queue).enqueue_write_image(image, ints(7, 0, 8), origin: [3, 1], input_row_pitch: 8)
      expect(pixels_in(image, 8, origin: [3, 1])).to eq(ints(7, 8))
    end

    it "is read and written with gaps between slices" do
      deep = context.create_image_3d(rgba, 1, 1, 2)
      via(queue).enqueue_write_image(deep, ints(7, 0, 8), input_row_pitch: 4, input_slice_pitch: 8)
      expect(pixels_in(deep, 16, row_pitch: 4, slice_pitch: 12)).to eq(ints(7, 0, 0, 8))
    end

    it "is filled" do
      via(queue).enqueue_fill_image(image, OpenCL::UInt4.new(1, 2, 3, 4), origin: [0, 2], region: [4])
      expect(pixels_in(image)).to eq(pixels[0, 32] + ("\1\2\3\4" * 4))
    end

    it "is copied to another, as far as both reach" do
      small = context.create_image_2d(rgba, 2, 5, copying(zeros(40)))
      via(queue).enqueue_copy_image(image, small, src_origin: [1, 1], dst_origin: [1, 0])
      expect(pixels_in(small, 40)).to eq(zeros(4) + pixels[20, 4] + zeros(4) + pixels[36, 4] + zeros(24))
    end

    it "is copied to a buffer" do
      via(queue).enqueue_copy_image_to_buffer(image, buffer = buffer_of(zeros(20)), src_origin: [0, 2], dst_offset: 4)
      expect(bytes_in(buffer)).to eq(zeros(4) + pixels[32, 16])
    end

    it "is copied from a buffer" do
      via(queue).enqueue_copy_buffer_to_image(buffer_of(ints(6, 7, 8)), image,
                                              src_offset: 4, dst_origin: [1, 0], region: [2, 1, 1])
      expect(pixels_in(image)).to eq(pixels[0, 4] + ints(7, 8) + pixels[12..])
    end

    it "is mapped from an origin, with a pointer that ends where the region does" do
      event, pointer, row_pitch, = via(queue).enqueue_map_image(image, OpenCL::MAP_WRITE, origin: [1, 1])
      event.wait
      expect(pointer.size).to eq(row_pitch + 12)
      pointer.put_int(row_pitch + 8, 7)
      queue.enqueue_unmap_mem_object(image, pointer)
      expect(pixels_in(image)).to eq(pixels[0, 44] + ints(7))
    end
  end
end
