# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "making and rearranging arrays", :compute do
  let(:matrix) { gpu.array([[1, 2, 3], [4, 5, 6]]) }

  it "makes ones, zeros and eyes" do
    expect([gpu.ones(2, 1).to_a, gpu.zeros(1, 2, :int).to_a]).to eql([[[1.0], [1.0]], [[0, 0]]])
    expect([gpu.zeros_like(matrix), gpu.ones_like(matrix, :float)])
      .to match([hold([0] * 6, :int, shape: [2, 3]), hold([1] * 6, :float, shape: [2, 3])])
    expect(gpu.eye(2, 3).to_a).to eq([[1, 0, 0], [0, 1, 0]])
  end

  it "spaces numbers evenly, and ends on the last" do
    expect(gpu.linspace(0, 0.7, 8)).to hold(Array.new(8) { _1 / 10.0 }, :float, ulps: 1)
    expect([gpu.linspace(3, 9, 1).to_a, gpu.linspace(3, 9, 0).to_a]).to eq([[3], []])
  end

  it "counts in steps, as Ruby does", :thorough do
    [[2, 9, 3], [9, 2, -3], [5, 5, 1], [5, 1, 1], [2**40, (2**40) + 3, 1], [0.5, 2, 0.25]].each do |first, stop, step|
      expect(gpu.arange(first, stop, step).to_a).to eql((first...stop).step(step).to_a)
    end
  end

  it "adds and drops axes, in views" do
    view = matrix.expand_dims(-1).expand_dims(0)
    expect([view.shape, view.ndim, view.squeeze.shape,
            view.squeeze(axis: 0).shape]).to eq([[1, 2, 3, 1], 4, [2, 3], [2, 3, 1]])
    view.squeeze.reverse.diagonal[true] = 0
    expect(matrix.to_a).to eq([[1, 0, 3], [4, 5, 0]])
  end

  it "flattens and stretches, in copies" do
    copies = [matrix.flatten, matrix[0].broadcast_to(2, 3)]
    matrix[true] = 0
    expect(copies.map(&:to_a)).to eq([[1, 2, 3, 4, 5, 6], [[1, 2, 3], [1, 2, 3]]])
  end

  property "takes diagonals and triangles", :int, :double do |type|
    rows = values_of(type, 33 * 17).each_slice(17).to_a
    x = upload(rows.flatten, type, [33, 17])
    [-40, -2, 0, 3, 40].each do |offset|
      kept = ->(side) { Reference.indexes(x.shape).map { |i, j| (j - i).send(side, offset) ? rows[i][j] : 0 } }
      expect(x.tril(offset)).to hold(kept.call(:<=), type, shape: x.shape)
      expect(x.triu(offset)).to hold(kept.call(:>=), type, shape: x.shape)
      expect(x.diagonal(offset)).to hold((0...33).filter_map { rows[_1][_1 + offset] if _1 + offset >= 0 }, type)
    end
  end

  property "reverses, rolls and repeats along each axis", :int, :uchar do |type|
    each_axis(type) do |xs, x, axis|
      expect(x.reverse(axis:)).to hold_lanes(xs, x.shape, axis, type, &:reverse)
      [2, -300].each { |by| expect(x.roll(by, axis:)).to hold_lanes(xs, x.shape, axis, type) { _1.rotate(-by) } }
      twice = hold_lanes(xs, x.shape, axis, type, length: 2 * x.shape[axis]) { _1.zip(_1).flatten }
      expect(x.repeat(2, axis:)).to twice
    end
  end

  it "repeats each place by its own count, and rolls all elements", :thorough do
    expect(matrix.repeat([2, 0, 1], axis: 1).to_a).to eq([[1, 1, 3], [4, 4, 6]])
    expect([matrix.roll(1).to_a,
            matrix.roll([1, -1], axis: [0, 1]).to_a]).to eq([[[6, 1, 2], [3, 4, 5]], [[5, 6, 4], [2, 3, 1]]])
  end

  property "tiles, joins and splits along each axis", :int, :double do |type|
    each_axis(type) do |xs, x, axis|
      twice = hold_lanes(xs, x.shape, axis, type, length: 2 * x.shape[axis]) { _1 * 2 }
      expect(x.tile(Array.new(x.ndim) { _1 == axis ? 2 : 1 })).to twice
      expect(joined = gpu.concatenate([x, x], axis:)).to twice
      expect(joined.split([x.shape[axis]], axis:)).to all hold(xs, type, shape: x.shape)
      expect(gpu.stack([x, x], axis:).split(2, axis:).map { _1.squeeze(axis:) }).to all hold(xs, type, shape: x.shape)
    end
  end

  it "joins arrays of several types, and Ruby's", :thorough do
    expect(gpu.concatenate([matrix[0], [0.5]])).to hold([1, 2, 3, 0.5], floats_for(ElementType[:int]))
  end

  { zero: ->(at, length) { at if at.between?(0, length - 1) },
    edge: ->(at, length) { at.clamp(0, length - 1) },
    wrap: ->(at, length) { at % length },
    reflect: ->(at, length) { [*0...length, *(length - 2).downto(1)].rotate(at).first } }.each do |mode, source|
    it "pads with mode :#{mode}", thorough: mode != :zero do
      each_axis(ElementType[:int]) do |xs, x, axis|
        next if x.shape[axis].zero?

        places = (-7...(x.shape[axis] + 2)).map { source.call(_1, x.shape[axis]) }
        padded = hold_lanes(xs, x.shape, axis, :int, length: places.size) { |lane| places.map { _1 ? lane[_1] : 0 } }
        expect(x.pad(Array.new(x.ndim) { _1 == axis ? [7, 2] : [0, 0] }, mode:)).to padded
      end
    end
  end

  it "pads corners from the sides", :thorough do
    expect(matrix.pad(1, mode: :wrap).to_a).to eq([[6, 4, 5, 6, 4], [3, 1, 2, 3, 1]] * 2)
  end

  it_refuses(
    "a step of 0" => [-> { gpu.arange(0, 5, 0) }, ArgumentError, "step"],
    "to squeeze a long axis" => [-> { matrix.squeeze(axis: 1) }, ArgumentError, "not of length 1"],
    "a new axis out of range" => [-> { matrix.expand_dims(3) }, ArgumentError, "axis 3"],
    "to stretch an axis that is not 1" => [-> { matrix.broadcast_to(4, 3) }, ArgumentError, "[2, 3]"],
    "parts that cannot be equal" => [-> { matrix.split(2, axis: 1) }, ArgumentError, "equal parts"],
    "to join other shapes" => [-> { gpu.concatenate([matrix, gpu.zeros(2, 2)]) }, ArgumentError, "[2, 3]", "[2, 2]"],
    "to stack nothing" => [-> { gpu.stack([]) }, ArgumentError, "at least one"],
    "an unknown padding" => [-> { matrix.pad(1, mode: :constant) }, ArgumentError, ":constant", ":zero"],
    "a tiling that no device holds" => [-> { matrix.tile(2**30, 2**20).compute }, OpenCL::Error::INVALID_BUFFER_SIZE]
  )
end
