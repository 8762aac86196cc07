# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "indexing and views", :compute do
  let(:values) { [*10..19] }
  let(:x) { gpu.array(values) }
  let(:matrix) { gpu.arange(12).reshape(4, 3) }

  describe "[]" do
    it "gives a number, counting from either end" do
      expect([x[0], x[9], x[-1], x[-10], gpu.array([1.5])[0]]).to eql([10, 19, 19, 10, 1.5])
    end

    it "gives the elements of a range as Array does" do
      ranges = [2..5, 2...5, 7.., ..2, -3..-2, 0..-1, 3...3, 5..2, 10.., 1...-1, nil..nil]
      expect(ranges.to_h { [_1, x[_1].to_a] }).to eq(ranges.to_h { [_1, values[_1]] })
    end

    it "gives rows, and views of views" do
      expect([matrix[1].to_a, matrix[-1][0], matrix[1..2].to_a, x[1..][2..][1..2].to_a])
        .to eq([[3, 4, 5], 9, [[3, 4, 5], [6, 7, 8]], [14, 15]])
    end
  end

  describe "[]=" do
    property "fills a range and nothing around it", :uchar, :short, :float, :long, everywhere: false do |type|
      xs = values_of(type, 300)
      array = upload(xs, type)
      [1..1, 3..130, 299.., 7...7].each_with_index do |range, number|
        array[range] = number
        expect(array).to hold(xs.fill(number, range), type)
      end
    end

    it "sets an element or a row, which views see" do
      view = matrix[1..2]
      matrix[1] = 7
      view[1][-1] = -1
      expect([view.to_a, matrix[2].to_a]).to eq([[[7, 7, 7], [6, 7, -1]], [6, 7, -1]])
    end

    it "copies an array or a Ruby Array, converting and broadcasting it" do
      matrix[0] = gpu.array([1.5, 2.5, 3.5])
      matrix[1] = [9, 8, 7]
      matrix[2..] = gpu.array([4, 5, 6])
      expect(matrix.to_a).to eq([[1, 2, 3], [9, 8, 7], [4, 5, 6], [4, 5, 6]])
    end

    it_in_each_shape "copies between ranges that overlap" do
      count = sizes.last
      up, down = Array.new(2) { gpu.arange(count) }
      up[1..] = up[...-1]
      down[...-1] = down[1..]
      expect(up).to hold([0, *0...(count - 1)], :int)
      expect(down).to hold([*1...count, count - 1], :int)
    end
  end

  it_refuses(
    "an index past the end" => [-> { x[10] }, IndexError, "10"],
    "an index before the start" => [-> { x[-11] = 0 }, IndexError, "-11"],
    "a range that ends outside" => [-> { x[8..10] }, IndexError, "8..10"],
    "a range that starts outside" => [-> { x[11..] }, IndexError, "11"],
    "text as an index" => [-> { x["1"] }, TypeError],
    "a value outside the type" => [-> { x[0] = 2**31 }, RangeError],
    "values of another length" => [-> { x[0..1] = gpu.arange(3) }, ArgumentError, "2", "3"],
    "a store into a frozen array" => [-> { x.freeze[0] = 1 }, FrozenError],
    "a store into a view of one" => [-> { x.freeze[1..][0] = 1 }, FrozenError]
  )

  describe "a view" do
    let(:kernels) { gpu.compile(File.read(SharedObjects::SAMPLES)) }

    it "starts at its own first element as a kernel's argument, at any offset" do
      long = gpu.zeros(1100, :int)
      expected = [0] * 1100
      [0, 1, 3, 32, 33, 1024].each do |start|
        kernels.add(long[start...(start + 9)], 1, global: 9)
        samples.add(queue, [2], long[start..], 10)
        9.times { |index| expected[start + index] += index < 2 ? 11 : 1 }
      end
      expect(long).to hold(expected, :int)
    end

    it "is read and written by a kernel beside another view of the same array" do
      floats = gpu.array([*0..9], :float)
      kernels.saxpy(10.0, floats[1..3], floats[5..7], global: 3)
      expect(floats.to_a).to eq([0, 1, 2, 3, 4, 15, 26, 37, 8, 9])
    end

    it "keeps a kernel's writes when a wider view is its other argument" do
      floats = gpu.array([*0..9], :float)
      kernels.saxpy(10.0, floats[1..], floats[5..7], global: 3)
      kernels.saxpy(1.0, floats[7..8], floats[1..], global: 2)
      kernels.saxpy(1.0, floats[9..], floats, global: 1)
      expect(floats.to_a).to eq([9, 38, 10, 3, 4, 15, 26, 37, 8, 9])
    end

    it "shows each launch the array as it is then, after one set_arg" do
      kernel = samples.create_kernel("add").put_args(x[1..2], 1)
      queue.enqueue_ndrange_kernel(kernel, [2])
      x[1] = 0
      queue.enqueue_ndrange_kernel(kernel, [2])
      expect(x[0..3].to_a).to eq([10, 1, 14, 13])
    end

    it "is whole when its launch's Event is" do
      kernels.add(x[1..2], 100, global: 2).wait
      expect(ints_in(x.buffer, through: new_queue).first(4)).to eq([10, 111, 112, 13])
    end

    it "works in a recording" do
      view = x[1..2]
      recording = queue.record { kernels.add(view, 100, global: 2) }
      2.times { recording.enqueue }
      expect(x[0..3].to_a).to eq([10, 211, 212, 13])
    end

    it "is a buffer of its own bytes to reads, writes, copies and fills" do
      queue.enqueue_write_buffer(x[1..2], ints(1, 2))
      queue.enqueue_fill_buffer(x[3..4], ints(0))
      queue.enqueue_copy_buffer(x[1..2], x[7..], dst_offset: 4)
      queue.enqueue_read_buffer(x[1..], host = zeros(32), offset: 4, blocking: true)
      expect(host).to eq(ints(2, 0, 0, 15, 16, 17, 1, 2))
      expect { queue.enqueue_write_buffer(x[1..2], zeros(12), size: 12) }.to raise_cl(:INVALID_VALUE)
    end

    it "is one to maps and rectangles" do
      _, pointer = queue.enqueue_map_buffer(x[3..4], OpenCL::MAP_READ, blocking: true)
      expect(pointer.read_bytes(pointer.size)).to eq(ints(13, 14))
      queue.enqueue_unmap_mem_object(x[3..4], pointer)
      queue.enqueue_read_buffer_rect(x[1..], host = zeros(8), [4, 2, 1], src_row_pitch: 12, blocking: true)
      expect(host).to eq(ints(11, 14))
    end

    it "is one to image copies", needs: :images do
      image = context.create_image_2d(rgba, 2, 1)
      queue.enqueue_copy_buffer_to_image(x[1..2], image)
      queue.enqueue_copy_image_to_buffer(image, x[7..8])
      expect(x[6..].to_a).to eq([16, 11, 12, 19])
    end

    it "has a sub-buffer where one can start, and says so where none can" do
      step = device.mem_base_addr_align / 32
      long = gpu.arange(step + 3)
      expect([long, long[..1], long[step..]].map { ints_in(_1.buffer) })
        .to eq([[*0..(step + 2)], [0, 1], [*step..(step + 2)]])
      expect { long[1..].buffer }.to raise_cl(:MISALIGNED_SUB_BUFFER_OFFSET)
    end
  end
end
