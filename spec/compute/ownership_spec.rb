# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a write to what a method gives", :compute do
  let(:x) { gpu.array([[4, 1], [2, 3]]) }

  writes = {
    "[]=" => ->(array) { array[0] = 9 },
    "fill" => ->(array) { array.fill(9) },
    "scatter_add" => ->(array) { array.scatter_add([0], 9) },
    "scatter_max" => ->(array) { array.scatter_max([0], 9) },
    "into:" => ->(array) { gpu.map("9", into: array) },
    "[]= through a view" => ->(array) { array.reverse[0..][0] = 9 }
  }

  copies = {
    "a list" => -> { x[[0, 1]] }, "a list beside a run" => -> { x[0.., [1]] }, "a mask" => -> { x[x > 1] },
    "flatten" => -> { x.flatten }, "broadcast_to" => -> { x.broadcast_to(2, 2, 2) },
    "a reshape that has to copy" => -> { x.transpose.reshape(4) }
  }

  writes.each do |name, write|
    it "reaches the array through its transpose, by #{name}" do
      instance_exec(x.transpose, &write)
      expect(x.max).to be >= 9
    end

    it "is refused in a copy that other libraries give as a view, by #{name}" do
      copies.each_value do |copy|
        expect { instance_exec(instance_exec(&copy), &write) }.to raise_naming(ArgumentError, "dup")
        expect { instance_exec(instance_exec(&copy).dup, &write) }.not_to raise_error
      end
      expect(x.to_a).to eq([[4, 1], [2, 3]])
    end
  end

  it "goes both ways between an array and its transpose, but not to the dup of that" do
    turned = x.transpose
    kept = turned.dup
    turned[0, 1] = 7
    x[0, 1] = 8
    expect([x, turned, kept].map(&:to_a)).to eq([[[4, 8], [7, 3]], [[4, 7], [8, 3]], [[4, 2], [1, 3]]])
  end

  it "may be of an array's own transpose" do
    x[true] = x.transpose
    expect(x.to_a).to eq([[4, 2], [1, 3]])
  end

  it "is refused in the transpose of a frozen array" do
    expect { x.freeze.transpose[0] = 1 }.to raise_error(FrozenError)
  end

  it "is a kernel's to make in any copy" do
    copy = x.flatten
    samples.add(queue, [4], copy, 10)
    expect([copy.to_a, x.to_a]).to eq([[14, 11, 12, 13], [[4, 1], [2, 3]]])
  end

  # Each of these ends in a transpose, a selection or a stretch of its own, or may hand its operand back.
  results = {
    tile: ->(a) { a.tile(2, 1) }, "tile once": ->(a) { a.tile(1) }, repeat: ->(a) { a.repeat(2, axis: 0) },
    "flat repeat": ->(a) { a.repeat(1) }, roll: ->(a) { a.roll(0) }, take: ->(a) { a.take([1, 0], axis: 0) },
    select: ->(a) { a.select(a > 0) }, convolve: ->(a) { a.convolve([1, 1], axis: 0) },
    "diff of no order": ->(a) { a.diff(0) }, diag: ->(a) { a.diag }, pad: ->(a) { a.pad(0) }
  }
  thorough = {
    sort: ->(a) { a.sort(axis: 0) }, percentile: ->(a) { a.percentile([25, 75], axis: 0) }, uniq: ->(a) { a.uniq },
    "uniq rows": ->(a) { a.uniq(axis: 1, inverse: true) }, "best few": ->(a) { a.max(2, axis: 0) },
    "flat best few": ->(a) { a.max(3) }, cumsum: ->(a) { a.cumsum(axis: 0) }, cov: ->(a) { a.cov(axis: 0) },
    resize: ->(a) { a.resize([2, 2]) }, fft: ->(a) { a.fft(axis: 0) }, irfft: ->(a) { a.irfft(2, axis: 0) },
    inv: ->(a) { a.inv }, lstsq: ->(a) { a.lstsq(a) }, pinv: ->(a) { a.pinv }, svd: ->(a) { a.svd }, qr: ->(a) { a.qr },
    eigh: ->(a) { a.tile(3, 3).eigh }, cholesky: ->(a) { a.cholesky }, max_index: ->(a) { a.max_index(axis: 0) },
    "wide pinv": ->(a) { a.tile(2).pinv }, "wide svd": ->(a) { a.tile(2).svd },
    interp: ->(a) { a.interp([0, 9], [0, 1]) }
  }

  results.merge(thorough).each do |name, call|
    it "stays in the result of #{name}, which has a Buffer", thorough: thorough.key?(name) do
      [x, x.transpose, x[[0, 1]]].each do |operand|
        before = operand.to_a
        [call[operand]].flatten.each do |result|
          expect(result.fill(0).buffer.size).to eq(result.bytesize)
        end
        expect(operand.to_a).to eq(before)
      end
    end
  end

  describe "by the block of each" do
    let(:numbers) { gpu.array([1, 2, 3, 4]) }

    def seen(array) = array.each.with_index.map { |number, index| number.tap { yield _1, index + 1 if index < 3 } }

    it "shows in the elements that are still to come, whichever way it takes" do
      ways = [
        ->(array, number, index) { array[index] += number },
        ->(array, number, index) { gpu.scope { array[index..index] += number } },
        ->(array, number, index) { samples.add(queue, [1], array[index..], number) }
      ]
      totals = ways.map { |way| numbers.dup.then { |array| seen(array) { |*place| way[array, *place] } } }
      expect(totals).to all(eq([1, 3, 6, 10]))
    end

    it "shows when it goes through a Buffer or a recording from before" do
      buffer = numbers.buffer
      expect(seen(numbers) { |_, index| queue.enqueue_write_buffer(buffer, ints(-index), offset: 4 * index, size: 4) })
        .to eq([1, -1, -2, -3])
      recording = queue.record { samples.add(queue, [4], numbers, 10) }
      expect(seen(numbers) { recording.enqueue }).to eq([1, 9, 18, 27])
    end

    it "costs a few elements' download each, and other work costs none" do
      profiled = OpenCL::Compute.new(ComputeSpecs.profiling_queue)
      long = profiled.arange(300).compute
      bytes = [->(_) { (long + 1).compute }, ->(index) { long[index] = 0 }].map do |work|
        profiled.profile { long.each.with_index { |_, index| work[index] } }.rows.sum { _1[:bytes] || 0 }
      end
      expect(bytes).to match([long.bytesize, be <= 4 * long.bytesize])
    end
  end
end
