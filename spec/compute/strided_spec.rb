# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a strided view", :compute do
  let(:matrix) { gpu.arange(12).reshape(3, 4) }
  let(:column) { matrix[true, 1] }

  describe "as an operand" do
    def results(x, second)
      [x + second, x > 0, x.astype(:float), x.dup, x.transpose, x.reshape(-1), x.sum, x.max(axis: 0), x.argmin,
       x.mean(axis: 1), x.cumsum, x.sort, x.sort_index, x.max(2), x.select(second), x.take([0, -1]), x.to_binary,
       x.histogram(3, -4..4), x.dot(second.transpose), gpu.map("x * y", x:, y: second), x == second]
        .map { _1.is_a?(OpenCL::DeviceArray) ? [_1.type, _1.to_a] : _1 }
    end

    it_in_each_shape "gives what a dense array of its values gives", thorough: true do
      nested = Reference.nest(values_of(ElementType[:int], 37 * 70, :few), [37, 70])
      [[(1..35) % 1, (4..67) % 1], [(36..0).step(-3), (1..69) % 2]].each do |rows, columns|
        dense = gpu.array(nested.values_at(*rows).map { _1.values_at(*columns) })
        expect(results(gpu.array(nested)[rows, columns], dense)).to eq(results(dense, dense))
      end
    end

    it_in_each_shape "is read and written at sizes around a tile's edges" do
      affordable([1, 5], [3, 4], [33, 31], [2, 1025], [257, 3], [70, 260]).each do |rows, columns|
        base = gpu.arange((rows + 1) * (columns + 1)).reshape(rows + 1, columns + 1)
        inner = base.to_a.drop(1).map { _1.drop(1) }
        expect(base[1.., 1..].transpose.to_a).to eq(inner.transpose)
        base[1.., 1..] = 0
        expect(base.sum).to eq((0...base.size).sum - inner.flatten.sum)
      end
    end
  end

  it "is reshaped as a view where strides can serve, and as a copy elsewhere" do
    shared = matrix[true, (0..) % 2].reshape(6)
    copied = matrix[true, 0..1].reshape(6)
    matrix[1, 0] = -1
    expect([shared.to_a, copied.to_a]).to eq([[0, 2, -1, 6, 8, 10], [0, 1, 4, 5, 8, 9]])
  end

  it "gives the elements at flat indices" do
    block = matrix[(-1..0).step(-1), 1..]
    expect(block.take([[0, 2], [3, -1]]).to_a).to eq([[9, 11], [5, 3]])
    expect { block.take([9]) }.to raise_naming(IndexError, "9")
  end

  it "shows its own elements" do
    expect([matrix[true, 1..], gpu.arange(40).reshape(2, 2, 10)[:rest, 1..]].map(&:inspect))
      .to match([end_with("[ 5,  6,  7],\n [ 9, 10, 11]]>"), end_with("[31, 32, 33, ..., 37, 38, 39]]]>")])
  end

  it "appears dense to a kernel, whose writes reach the array" do
    samples.reverse_groups(queue, [3], column, [nil, 12], local_work_size: [3])
    expect(matrix.to_a).to eq([[0, 9, 2, 3], [4, 5, 6, 7], [8, 1, 10, 11]])
  end

  it "may stand beside another column of its array, but not beside a view that it overlaps" do
    floats = gpu.arange(6, :float).reshape(3, 2)
    samples.saxpy(queue, [3], 10.0, floats[true, 0], floats[true, 1])
    expect(floats.to_a).to eq([[0, 1], [2, 23], [4, 45]])
    expect { samples.saxpy(queue, [3], 1.0, floats, floats[true, 1]) }.to raise_cl(:MEM_COPY_OVERLAP)
  end

  it "is a buffer of its own elements to reads, writes, copies and fills" do
    queue.enqueue_write_buffer(column, ints(-1), offset: 4, size: 4)
    queue.enqueue_copy_buffer(column, matrix[true, 2])
    queue.enqueue_fill_buffer(matrix[(0..) % 2, 3], ints(0))
    queue.enqueue_read_buffer(matrix[true, 1..], host = zeros(36), blocking: true)
    expect(host).to eq(ints(1, 1, 0, -1, -1, 7, 9, 9, 0))
  end

  it "is one to a mapping, and takes its writes at the unmap" do
    _, pointer = queue.enqueue_map_buffer(column, OpenCL::MAP_READ | OpenCL::MAP_WRITE, blocking: true)
    pointer.write_array_of_int32(pointer.read_array_of_int32(3).map(&:-@))
    queue.enqueue_unmap_mem_object(column, pointer)
    expect(matrix.to_a).to eq([[0, -1, 2, 3], [4, -5, 6, 7], [8, -9, 10, 11]])
  end

  it "is read again at each replay" do
    view = column
    recording = queue.record { samples.add(queue, [3], view, 100) }
    recording.enqueue
    matrix[0, 1] = 0
    recording.enqueue
    expect(column.to_a).to eq([100, 205, 209])
  end

  it_refuses("to be a Buffer" => [-> { column.buffer }, OpenCL::Error::INVALID_OPERATION, "side by side"])
end
