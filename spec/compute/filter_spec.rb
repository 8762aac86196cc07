# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe "convolve", :algebra, :compute do
  # The definition: each weight adds a shifted copy of the image.
  def full_convolution(image, weights)
    sums = Array.new(image.size + weights.size - 1) { [0] * (image[0].size + weights[0].size - 1) }
    weights.each_with_index do |line, down|
      line.each_with_index do |weight, across|
        image.each_with_index { |row, y| add_to(sums[y + down], across, row, weight) }
      end
    end
    sums
  end

  def add_to(sums, start, row, weight) = row.each_with_index { |value, x| sums[start + x] += value * weight }

  it "keeps the part that its mode names, as NumPy does" do
    signal = gpu.array([1.0, 2.0, 3.0, 4.0, 5.0])
    modes = ->(array, weights) { %i[full same valid].map { array.convolve(weights, mode: _1).to_a } }
    expected = [[1, 12, 23, 34, 45, 50], [1, 12, 23, 34, 45], [12, 23, 34, 45]]
    expect([modes[signal, [1.0, 10.0]], modes[gpu.array([1.0, 10.0]), signal]]).to all(eq(expected))
  end

  it "keeps the shape of an image that is smaller than the weights" do
    expect(gpu.array([[2.0]]).convolve(gpu.arange(9, :float).reshape(3, 3)).to_a).to eq([[8]])
  end

  for_types "is exact for small whole numbers, around the edges of tiles and chunks", :float, :half, :double_complex,
            :char do |type|
    cases = [[[1, 1], [1, 1]], [[1, 1025], [1, 3]], [[1, 300], [1, 257]], [[33, 65], [3, 2]], [[17, 63], [1, 5]],
             [[26, 30], [25, 9]], [[9, 40], [2, 25]]]
    within_reach(cases) { _1.flatten.reduce(:*) }.each do |image_shape, weights_shape|
      image = digits(image_shape, type)
      weights = digits(weights_shape, type)
      expect(image.convolve(weights, mode: :full))
        .to have_attributes(type: type == :char ? :long : type, to_a: full_convolution(image.to_a, weights.to_a))
    end
  end

  for_types "takes the last axes of a batch, and strided views", :float do |type|
    images = digits([2, 7, 18], type)[:rest, (-1..0).step(-2)]
    weights = digits([4, 3], type).transpose
    full = images.to_a.map { full_convolution(_1, weights.to_a) }
    expect(images.convolve(weights).to_a).to eq(full.map { |rows| rows[1, 7].map { _1[1, 9] } })
    expect(images.convolve(weights, mode: :valid).to_a).to eq(full.map { |rows| rows[2..6].map { _1[3..8] } })
    line = weights[0]
    expect(images.convolve(line, mode: :full).to_a).to eq(images.to_a.map { full_convolution(_1, [line.to_a]) })
  end

  for_types "goes through the FFT for many weights, with a small error", :float, :double, :complex do |type|
    needs_speed
    signal = noise([2, 900], type)
    taps = noise(601, type)
    middle = full_convolution(signal.to_a, [taps.to_a]).map { _1[300, 900] }
    %i[auto fft direct].each { expect(signal.convolve(taps, method: _1)).to be_close_to(middle, type, 8) }
    image = noise([25, 26], type)
    weights = noise([24, 23], type)
    expect(image.convolve(weights, mode: :full)).to be_close_to(full_convolution(image.to_a, weights.to_a), type, 8)
  end

  for_types "keeps each small result beside a large one, with many weights", :float, :double do |type|
    needs_speed
    [1e4, 1e9, 1e36].product([1, -1]) do |spike, sign|
      means = gpu.array([spike, *[sign] * 2999], type).convolve([1.0 / 1024] * 1024, mode: :valid)
      expect((means[1..] - sign).abs.max).to be < 8 * AlgebraSpecs::EPSILONS[type]
    end
  end

  it "takes the FFT where that is exact enough", :thorough do
    needs_speed
    watched = OpenCL::Compute.new(ComputeSpecs.profiling_queue)
    signal, taps = [9000, 601].map { watched.random(seed: _1).normal(_1) }
    names = watched.profile { signal.convolve(taps) }.rows.map { _1[:name] }
    expect(names).to include(/fft/).and satisfy { _1.grep(/convolve/).empty? }
  end

  it "keeps the digits of wide integers beside Floats", :thorough, needs: :doubles do
    times = gpu.array([1_700_000_001, 1_700_000_002, 1_700_000_004])
    expect(times.convolve([0.1, -0.1], mode: :valid)).to hold([0.1, 0.2], :float, ulps: 2)
    expect(times.expand_dims(0).dot([-0.1, 0.0, 0.1])).to hold([0.3], :float, ulps: 2)
  end

  it "keeps integers exact, and a NaN near its place, with many weights", :thorough do
    needs_speed
    large = (2**26) + 1
    expect(gpu.full(700, large).convolve(gpu.full(700, large), mode: :valid).to_a).to eq([700 * large * large])
    signal = gpu.ones(3000)
    signal[0] = Float::NAN
    expect(signal.convolve(gpu.ones(600), mode: :full).isnan.where.to_a).to eq([*0...600])
  end

  it "gives nothing for an empty batch" do
    expect(gpu.zeros([0, 5]).convolve([1.0, 2.0], mode: :full).shape).to eq([0, 6])
  end

  it_refuses(
    "an unknown mode" => [-> { gpu.zeros(3).convolve([1], mode: :wrap) }, ArgumentError, ":wrap", ":valid"],
    "weights with more axes than the array" => [-> { gpu.zeros(3).convolve([[1]]) }, ArgumentError, "[3]", "[1, 1]"],
    "weights of three axes" => [-> { gpu.zeros([2, 2, 2]).convolve([[[1]]]) }, ArgumentError, "one or two axes"],
    "an unknown method" => [-> { gpu.zeros(3).convolve([1], method: :fast) }, ArgumentError, ":fast", ":fft"],
    "the FFT for integers" => [-> { gpu.arange(3).convolve([1], method: :fft) }, TypeError, "astype"],
    "no weights" => [-> { gpu.zeros(3).convolve([]) }, ArgumentError, "empty"],
    "a number" => [-> { gpu.zeros(3).convolve(2) }, TypeError, "convolve takes an array"],
    "a valid part where neither fits" =>
      [-> { gpu.zeros([2, 5]).convolve(gpu.zeros([3, 3]), mode: :valid) }, ArgumentError, "[2, 5] and [3, 3]"]
  )
end
