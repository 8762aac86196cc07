# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "typed data in a command that moves bits", :compute do
  let(:floats) { gpu.array([1.0, 2.0, 3.0, 4.0]) }
  let(:integers) { gpu.array([1, 2, 3, 4]) }

  describe "between an array and host memory" do
    before { needs_library "narray" }

    it "moves numbers of the array's type, and integers of its size" do
      queue.enqueue_write_buffer(floats, NArray.sfloat(4).indgen!(5), blocking: true)
      queue.enqueue_read_buffer(integers.astype(:uint), host = NArray.int(4), blocking: true)
      expect([floats.to_a, host.to_a]).to eq([[5, 6, 7, 8], [1, 2, 3, 4]])
    end

    it "takes a Buffer, structs and a String for plain bytes" do
      pairs = gpu.zeros(2, gpu.struct(:Couple, left: :float, right: :float))
      [integers.buffer, pairs].each { queue.enqueue_write_buffer(_1, NArray.sfloat(4).fill!(1), blocking: true) }
      queue.enqueue_write_buffer(floats, ints(0, 0, 0, 0x3f80_0000))
      expect([integers[0], pairs[:right].to_a, floats[3]]).to eq([0x3f80_0000, [1, 1], 1])
    end

    it_refuses(
      "integers written to floats" =>
        [-> { queue.enqueue_write_buffer(floats, NArray.int(4)) }, TypeError, ":float", ":int"],
      "floats read into doubles" =>
        [-> { queue.enqueue_read_buffer(floats, NArray.float(4)) }, TypeError, "astype(:double)"],
      "shorts written to halves" => [-> { queue.enqueue_write_buffer(gpu.zeros(4, :half), NArray.sint(4)) }, TypeError],
      "a rectangle of integers" => [-> { queue.enqueue_read_buffer_rect(floats, NArray.int(4), [16]) }, TypeError]
    )
  end

  it "clears an array with zeros of any type" do
    queue.enqueue_fill_buffer(floats, OpenCL::UChar1.new(0))
    expect(floats.to_a).to all(eq(0))
  end

  it_refuses(
    "a copy to another type" => [-> { queue.enqueue_copy_buffer(floats, integers) }, TypeError, "x.buffer"],
    "a copy of a rectangle" => [-> { queue.enqueue_copy_buffer_rect(floats, integers, [16]) }, TypeError],
    "a pattern of another type" => [-> { queue.enqueue_fill_buffer(floats, OpenCL::Int1.new(1)) }, TypeError]
  )

  describe "of an image", needs: :images do
    def filled(format, colour)
      pixel = gpu.image(shape: [1, 1], format:)
      queue.enqueue_fill_image(pixel, colour)
      gpu.read(pixel)
    end

    let(:image) { gpu.image(shape: [1, 1], format: :rgba32f) }

    it "fills with the values of a colour of another type" do
      expect(filled(:rgba32f, OpenCL::Int4.new(1, -2, 3, 4)).unpack("f*")).to eq([1, -2, 3, 4])
      expect(filled(:rgba32f, OpenCL::Double4.new(0.5, 2, 3, 4)).unpack("f*")).to eq([0.5, 2, 3, 4])
      expect(filled(:rgba8ui, OpenCL::Float4.new(1, 2, 3, 255)).bytes).to eq([1, 2, 3, 255])
      expect(filled(:rgba8, OpenCL::UChar4.new(1, 0, 0, 1)).bytes).to eq([255, 0, 0, 255])
    end

    it "takes an array of the channels' type, or of whole pixels" do
      expect(gpu.read(gpu.image(floats, shape: [1, 1], format: :rgba32f))).to eq(floats.to_binary)
      expect(gpu.read(gpu.image(integers, shape: [2, 2], format: :rgba8))).to eq(integers.to_binary)
    end

    it_refuses(
      "bytes as a colour that goes up to 1" =>
        [-> { filled(:rgba8, OpenCL::UInt4.new(128, 0, 0, 1)) }, TypeError, "Float4"],
      "a fraction as a colour of integers" =>
        [-> { filled(:rgba8ui, OpenCL::Float4.new(0.5, 0, 0, 1)) }, TypeError, ":uint"],
      "a negative colour" => [-> { filled(:rgba8ui, OpenCL::Int4.new(-1, 0, 0, 1)) }, TypeError, ":uint"],
      "integers for floats" =>
        [-> { gpu.image(integers, shape: [1, 1], format: :rgba32f) }, TypeError, "astype(:float)"],
      "floats for bytes" => [-> { gpu.image(floats, shape: [2, 2]) }, TypeError, "astype(:uchar)"],
      "a copy from integers" => [-> { queue.enqueue_copy_buffer_to_image(integers, image) }, TypeError],
      "a copy to integers" => [-> { queue.enqueue_copy_image_to_buffer(image, integers) }, TypeError],
      "a read into integers" => [-> { queue.enqueue_read_image(image, OpenCL::Int4.new) }, TypeError]
    )
  end
end
