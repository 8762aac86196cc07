# frozen_string_literal: true

RSpec.describe "the kinds of image", needs: [:images, 1.2] do
  def image(kind, size, layers: 0, **options)
    slice_pitch = options.delete(:slice_pitch) || 0
    buffer = options.delete(:buffer)
    description = OpenCL::ImageDesc.new(kind, *size, *[0] * (3 - size.size), layers, 0, slice_pitch, 0, 0, buffer)
    context.create_image(rgba, description, **options)
  end

  def pixels_of(image) = zeros(8).tap { queue.enqueue_read_image(image, _1, blocking: true) }.unpack("l*")

  let(:program) { build(<<~C) }
    kernel void flat(read_only image2d_t in, global int *out) { out[0] = get_image_height(in); }
    kernel void layers(read_only image2d_array_t in, global int *out) { out[0] = get_image_array_size(in); }
  C

  it "go to a parameter of their own kind alone" do
    out = context.create_buffer(4)
    images = { flat: image(OpenCL::Mem::IMAGE2D, [2, 3]), layers: image(OpenCL::Mem::IMAGE2D_ARRAY, [2, 2], layers: 3),
               line: image(OpenCL::Mem::IMAGE1D, [8]), volume: image(OpenCL::Mem::IMAGE3D, [2, 2, 2]) }
    %i[flat layers].each do |name|
      program.public_send(name, queue, [1], images[name], out)
      expect(ints_in(out)).to eq([3])
      images.except(name).each_value do |other|
        expect { program.create_kernel(name.to_s).set_arg(0, other) }.to raise_naming(TypeError, "image2d", "own kind")
      end
    end
  end

  it "keep the images of a 1D array a slice pitch apart in host memory" do
    spaced = ints(1, 0, 2, 0)
    made = image(OpenCL::Mem::IMAGE1D_ARRAY, [1], layers: 2, slice_pitch: 8, flags: OpenCL::MEM_COPY_HOST_PTR,
                                                  host_ptr: spaced)
    written = image(OpenCL::Mem::IMAGE1D_ARRAY, [1], layers: 2)
    queue.enqueue_write_image(written, spaced, input_slice_pitch: 8)
    queue.enqueue_read_image(written, read = zeros(16), slice_pitch: 8, blocking: true)
    expect([pixels_of(made), pixels_of(written), read]).to eq([[1, 2], [1, 2], spaced])
  end

  it_alone "let a kernel write an image over a buffer, or refuse that on a driver that would crash" do
    buffer = buffer_of(ints(1, 2))
    painter = build("kernel void paint(write_only image1d_buffer_t out) { write_imageui(out, 1, (uint4)(9)); }")
    painter.paint(queue, [1], image(OpenCL::Mem::IMAGE1D_BUFFER, [2], buffer:))
    expect(ints_in(buffer)).to eq([1, 0x0909_0909])
  rescue OpenCL::Error::INVALID_OPERATION => e
    expect([e.message, platform.version]).to match([include("Write the buffer itself"), match(/PoCL [1-6]\./i)])
  end
end
