# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "indices for every axis", :compute do
  # Each element tells its place: 123 is in plane 1, row 2 and column 3.
  def block_of(planes, rows, columns)
    planes.map { |plane| rows.map { |row| columns.map { |column| (100 * plane) + (10 * row) + column } } }
  end

  let(:cube) { gpu.array(block_of(0..1, 0..2, 0..3)) }
  let(:line) { gpu.array([*10..19]) }

  # The indices, then the planes, rows and columns that they select, and the result's shape.
  views = {
    "places" => [[1, -1], [1], [2], 0..3, [4]],
    "a place between whole axes" => [[true, 1, true], 0..1, [1], 0..3, [2, 4]],
    "runs" => [[0..0, 1.., 1...-1], [0], 1..2, 1..2, [1, 2, 2]],
    "steps" => [[true, (0..) % 2, (1..).step(2)], 0..1, [0, 2], [1, 3], [2, 2, 2]],
    "steps backwards" => [[(-1..0).step(-1), 2.step(0, -2), (3...0).step(-2)], [1, 0], [2, 0], [3, 1], [2, 2, 2]],
    "the spare axes" => [[:rest, -1], 0..1, 0..2, [3], [2, 3]],
    "new axes" => [[:new, 1, :new, :rest, :new], [1], 0..2, 0..3, [1, 1, 3, 4, 1]],
    "an empty run" => [[true, 2...2], 0..1, [], 0..3, [2, 0, 4]]
  }
  copies = {
    "a list" => [[true, [2, -3]], 0..1, [2, 0], 0..3, [2, 2, 4]],
    "two lists, each along its own axis" => [[[1, 0], 1, [3, 0, 1]], [1, 0], [1], [3, 0, 1], [2, 3]],
    "a list with two axes" => [[0, true, [[0, 1], [3, 2]]], [0], 0..2, [0, 1, 3, 2], [3, 2, 2]],
    "a mask of one axis" => [[1, [true, false, true], 1..2], [1], [0, 2], 1..2, [2, 2]],
    "an empty list" => [[true, []], 0..1, [], 0..3, [2, 0, 4]]
  }

  views.merge(copies).each do |form, (indices, *places, shape)|
    it_in_each_shape "reads and writes by #{form}", everywhere: false do
      selected = block_of(*places).flatten
      expect(cube[*indices]).to hold(selected, :int, shape:)
      cube[*indices] = gpu.array(selected.map(&:~), :int).reshape(*shape)
      expect(cube.to_a.flatten).to eq(block_of(0..1, 0..2, 0..3).flatten.map { selected.include?(_1) ? ~_1 : _1 })
    end
  end

  it "gives views for runs, and copies for lists and masks" do
    parts = [line[(0..) % 5], line[[0, 5]], line[(line % 5).eq(0)]]
    line[5] = 0
    expect(parts.map(&:to_a)).to eq([[10, 0], [10, 15], [10, 15]])
  end

  it "gives a number when no axis is left, and views of views" do
    expect([cube[1, 2, 3], cube[true, (-1..0).step(-1), (1..) % 2][1, 0, 1]]).to eql([123, 123])
  end

  it "takes a list that is on the device, and looks bytes up in a table" do
    expect(line[gpu.array([[9, 0], [1, 1]], :uchar)].to_a).to eq([[19, 10], [11, 11]])
  end

  it "selects and stores by a mask of the array's shape" do
    odd = (cube % 2).eq(1) & (cube > 110)
    expect(cube[odd].to_a).to eq([111, 113, 121, 123])
    cube[odd] = [1, 2, 3, 4]
    cube[cube > 4] = 0
    expect(cube[1].to_a).to eq([[0, 0, 0, 0], [0, 1, 0, 2], [0, 3, 0, 4]])
  end

  it "reads the right side whole before it writes" do
    line[true] = line[(-1..0).step(-1)]
    line[[1, 2, 3]] = line[0..2]
    expect(line.to_a).to eq([19, 19, 18, 17, 15, 14, 13, 12, 11, 10])
  end

  it "takes a value with spare leading axes of length 1" do
    line[0..1] = [[[1, 2]]]
    line[[2, 3]] = gpu.array([[3, 4]])
    expect(line[..4].to_a).to eq([1, 2, 3, 4, 14])
  end

  it "lets one of repeated indices win" do
    skip "Oclgrind reports that as a race" if simulated?
    line[[0, 0]] = [1, 2]
    expect(line[0]).to eq(1).or eq(2)
  end

  it "writes nothing when one index is out of range" do
    [[0, 10], gpu.array([0, -11])].each { |list| expect { line[list] = 0 }.to raise_error(IndexError) }
    expect(line.to_a).to eq([*10..19])
  end

  it_refuses(
    "too many indices" => [-> { cube[0, 0, 0, 0] }, IndexError, "4 indices", "[2, 3, 4]"],
    "a place outside a later axis" => [-> { cube[0, 3] }, IndexError, "index 3", "size 3"],
    "a run with a step that ends outside" => [-> { line[(0..10) % 2] }, IndexError, "(0..10).step(2)"],
    "a step that is a Float" => [-> { line[(0..).step(0.5)] }, TypeError, "step"],
    ":rest twice" => [-> { cube[:rest, 0, :rest] }, IndexError, "only one"],
    "a list of Floats" => [-> { line[[0.5]] }, TypeError, "integers"],
    "a list of floats on the device" => [-> { line[gpu.array([0.5])] }, TypeError, "integers"],
    "a mask of another length" => [-> { line[[true, false]] }, IndexError, "mask", "10"],
    "too few values for a mask" => [-> { line[line > 16] = [1, 2] }, ArgumentError, "[2]", "[3]"],
    "a list of another Compute" => [-> { line[stranger.array([0])] }, ArgumentError, "different"]
  )

  describe "a mask" do
    let(:mask) { gpu.array([true, false, true]) }

    it "is made by comparisons, and stays one through views and logic" do
      masks = [mask, line > 1, mask[1..], mask[[0]], mask.dup, mask & ~mask, mask | ~mask, mask ^ ~mask]
      expect(masks.map { [_1.type, _1.mask?] }).to all(eq([:bool, true]))
    end

    it "gives plain numbers in arithmetic" do
      numbers = [mask + mask, mask * 1, mask & 1, mask.astype(:uchar), gpu.array([1], :uchar)]
      expect(numbers.map(&:mask?)).to all(be(false))
    end

    it "is negated logically, where integers are complemented" do
      expect([~mask, ~gpu.array([1, 0], :uchar), mask ^ (line[..2] > 10), 3 ^ line[..1]].map(&:to_a))
        .to eq([[0, 1, 0], [254, 255], [1, 1, 0], [9, 8]])
    end
  end
end
