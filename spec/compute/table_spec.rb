# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe "tables", :algebra, :compute do
  def nan = Float::NAN
  def shown(array) = array.to_a.inspect

  property "cummax and cummin keep the extreme so far", :float, :char, :ulong do |type|
    each_axis(type, :small) do |values, array, axis|
      { cummax: :max, cummin: :min }.each do |name, extreme|
        running = lambda { |lane|
          lane.each_with_object([]) do |own, all|
            all << [own, all.last || own].public_send(extreme)
          end
        }
        expect(array.public_send(name, axis:)).to hold_lanes(values, array.shape, axis, type, &running)
      end
    end
  end

  it "lets NaN stay in a running extreme, and keeps masks and halves", :thorough do
    expect(shown(gpu.array([1, 3, nil, 5], :half).cummax)).to eq("[1.0, 3.0, NaN, NaN]")
    expect(gpu.array([true, false, true]).cummin).to have_attributes(type: :bool, to_a: [1, 0, 0])
  end

  property "scatter_min and scatter_max keep the extreme of each group", :int, :float, :uchar, :long, :ulong do |type|
    start, values = [10, 600].map { |count| values_of(type, 3 * count).reject { Reference.nan?(_1) }.first(count) }
    labels = Array.new(300) { random.rand(-4..3) }
    { scatter_max: :max, scatter_min: :min }.each do |name, extreme|
      wanted = start.each_slice(2).to_a
      labels.zip(values.each_slice(2)) { |label, row| wanted[label] = wanted[label].zip(row).map(&extreme) }
      array = upload(start, type, [5, 2])
      expect(array.public_send(name, labels, upload(values, type, [300, 2]))).to be(array)
      expect(array.to_a).to eq(wanted)
    end
  end

  it "scatters NaN as maximum does, and one number to all", :thorough do
    expect(shown(gpu.zeros(3).scatter_max([0, 0, 1], [nan, 5, 2]))).to eq("[NaN, 2.0, 0.0]")
    expect(gpu.zeros(3, :short).scatter_min([2, 0], -7).to_a).to eq([-7, 0, -7])
  end

  it "labels each element with its place among the distinct ones" do
    values, labels = gpu.array([[2.5, nan, -0.0], [0.0, nan, 2.5]]).uniq(inverse: true)
    expect([shown(values.abs), labels.to_a]).to eq(["[0.0, 2.5, NaN]", [[1, 2, 0], [0, 2, 1]]])
  end

  it "groups by several keys as Ruby does", :thorough do
    [[200, 1], [200, 2], [300, 5], [1, 3], [0, 2], [3, 0]].each do |count, width|
      rows = Array.new(count) { Array.new(width) { [-(2**40), 0, 2**40].sample(random:) } }
      table = gpu.array(rows.flatten, :long).reshape(count, width)
      keys, labels = table.uniq(axis: 0, inverse: true)
      expect([keys.to_a, labels.to_a]).to eq([rows.uniq.sort, rows.map { rows.uniq.sort.index(_1) }])
      expect(table.transpose.uniq(axis: 1).transpose.to_a).to eq(keys.to_a)
    end
  end

  it "isin finds exactly the equal elements" do
    expect(gpu.array([[0.1, nan], [-0.0, 3]]).isin([0, 0.1, nan]).to_a).to eq([[1, 0], [1, 0]])
  end

  it "isin takes any collection, and compares wide integers by all their digits", :thorough do
    times = gpu.array([1_700_000_000, 1_700_000_001, 2])
    found = [[1_700_000_001], { 2 => :two }.each_key, 1..3, [], gpu.array([2.5])].map { times.isin(_1).to_a }
    expect(found).to eq([[0, 1, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0], [0, 0, 0]])
  end

  it "interp follows the lines between its points, and is level beyond them" do
    x = gpu.array([-Float::INFINITY, -5, -2, -1, 0, 1.5, 3, 9, nan])
    expect(shown(x.interp([-2, 0, 0, 3], [1, 5, 7, 1]))).to eq("[1.0, 1.0, 1.0, 3.0, 7.0, 4.0, 1.0, 1.0, NaN]")
  end

  it "interp keeps the last digits of Unix times", :thorough do
    expect(gpu.array([1_700_000_001]).interp([1_700_000_000, 1_700_000_004], [0.0, 8.0]).to_a).to eq([2])
  end

  it "reads nil as NaN in a list that is given a type of floats" do
    expect(shown(gpu.array([[nil, 1], [2.5, nil]], :float))).to eq("[[NaN, 1.0], [2.5, NaN]]")
  end

  for_types("cov and corrcoef follow their definitions", :float, :double_complex, quick: true) do |type|
    table = noise([2, 40, 3], type) + 10_000
    centred = table[1].to_a.transpose.map { |column| column.map { _1 - (column.sum / 40) } }
    sums = product_of(centred, adjoint_of(centred))
    expect(table.cov(axis: 1)[1]).to be_close_to(sums.map { |row| row.map { _1 / 39 } }, type, 16)
    expect(table[1].transpose.cov(axis: 1, ddof: 0)).to be_close_to(sums.map { |row| row.map { _1 / 40 } }, type, 16)
    ratios = Array.new(3) { |i| Array.new(3) { |j| sums[i][j] / Math.sqrt((sums[i][i] * sums[j][j]).real) } }
    expect((table[1] * (2.0**70)).corrcoef(axis: 0)).to be_close_to(ratios, type, 16)
  end

  it "softmax, logsumexp and sigmoid do not overflow" do
    x = gpu.array([[1000.0, 1001, -Float::INFINITY], [-1000, -1000, -1000]])
    expect(x.softmax).to be_close_to([[1 / (1 + Math::E), Math::E / (1 + Math::E), 0], [1 / 3.0] * 3], :float, 4)
    expect(x.logsumexp(axis: 1)).to be_close_to([1000 + Math.log(1 + Math::E), Math.log(3) - 1000], :float, 2)
    expect(gpu.array([-200.0, -80, 0, 200]).sigmoid.to_a).to match([0, be_within(1e-40).of(Math.exp(-80)), 0.5, 1])
  end

  it "logsumexp of nothing, and of no chance at all, is minus infinity", :thorough do
    expect([gpu.zeros(0), gpu.full(2, -Float::INFINITY)].map(&:logsumexp)).to all(eq(-Float::INFINITY))
    expect(gpu.zeros(2, 0).softmax.shape).to eq([2, 0])
  end

  it_refuses(
    "nil with no type" => [-> { gpu.array([1.0, nil]) }, TypeError, "nil", ":float"],
    "nil as an integer" => [-> { gpu.array([1, nil], :int) }, TypeError, "nil"],
    "cov with no axis" => [-> { gpu.ones(2, 2).cov }, ArgumentError, "axis"],
    "xs out of order" => [-> { gpu.ones(2).interp([1, 0], [0, 1]) }, ArgumentError, "xs", "rising"],
    "fewer ys than xs" => [-> { gpu.ones(2).interp([0, 1], [0]) }, ArgumentError, "[2] and [1]"],
    "a running maximum of complex numbers" => [-> { gpu.array([1i]).cummax }, TypeError, "cummax"],
    "a group outside" => [-> { gpu.zeros(2).scatter_max([2], 1) }, IndexError, "2"],
    "a frozen target" => [-> { gpu.zeros(2).freeze.scatter_min([0], 1) }, FrozenError]
  )
end
