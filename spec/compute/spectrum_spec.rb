# frozen_string_literal: true

require_relative "support/algebra"

RSpec.describe "Fourier transforms", :algebra, :compute do
  def spectrum_type(type) = type.start_with?("double") ? :double_complex : :complex

  # The definition, at the chosen frequencies. Each angle is made small before it is rounded.
  def spectrum_of(values, frequencies = 0...values.size)
    size = values.size
    roots = Array.new(size) { Complex.polar(1, -2 * Math::PI * (2 * _1 > size ? _1 - size : _1) / size) }
    frequencies.map do |frequency|
      terms = values.each_with_index.map { |value, place| value * roots[place * frequency % size] }
      Complex(terms.sum(&:real), terms.sum(&:imag))
    end
  end

  def expect_spectrum(signal)
    type = spectrum_type(signal.type)
    spectrum = signal.fft
    size = signal.size
    frequencies = size < 300 ? [*0...size] : [0, 1, size - 1, *Array.new(9) { random.rand(size) }]
    expect(spectrum[frequencies]).to be_close_to(spectrum_of(signal.to_a, frequencies), type, 6)
    expect(spectrum.ifft).to be_close_to(signal.to_a, type, 8)
  end

  it "transform a short signal exactly" do
    signal = gpu.array([1, 2, 3, 4])
    expect(signal.fft.to_a).to eq([10, -2 + 2i, -2, -2 - 2i])
    expect(signal.rfft.to_a).to eq([10, -2 + 2i, -2])
    expect([signal.fft.ifft.to_a, signal.rfft.irfft.to_a]).to all(eq([1, 2, 3, 4]))
  end

  for_types "match the definition, for each radix", :complex, :double_complex do |type|
    [1, 2, 13, 16, 77, 360, 1024].each { expect_spectrum(noise(_1, type)) }
  end

  for_types "match the definition, in one pass at its longest and in two", :complex, :double_complex do |type|
    within_reach([4096, 8192, 15_000]) { 30 * _1 }.each { expect_spectrum(noise(_1, type)) }
  end

  for_types "match the definition, for lengths with large prime factors", :complex, :double do |type|
    within_reach([17, 2 * 19, 4099]) { 200 * _1 }.each { expect_spectrum(noise(_1, type)) }
  end

  # The spectrum of one impulse is the roots of unity themselves, so it shows each twiddle's error.
  it "keep every root of unity accurate in a long transform", :thorough, needs: :doubles do
    needs_speed
    size = 2**(cpu? ? 21 : 24)
    impulse = gpu.zeros(size, :complex)
    impulse[1_234_567] = 1
    angles = (gpu.arange(size, :long) * 1_234_567 % size).astype(:double) * (-2 * Math::PI / size)
    expect((impulse.fft - (angles * 1i).exp).abs.max).to be < 8 * AlgebraSpecs::EPSILONS[:float]
  end

  for_types "go along any axis of a strided view, or several", :float do |type|
    view = noise([6, 20, 35], type)[true, 1.., (-1..0).step(-7)]
    expected = (0..2).reduce(view.to_a.flatten) do |values, axis|
      along = ->(given) { Reference.lanes(given, view.shape, axis).map { spectrum_of(_1) } }
      alone = Reference.from_lanes(along[view.to_a.flatten], view.shape, axis)
      expect(view.fft(axis:).flatten).to be_close_to(alone, :complex, 6)
      Reference.from_lanes(along[values], view.shape, axis)
    end
    expect(view.fft(axis: [0, 1, 2]).flatten).to be_close_to(expected, :complex, 8)
    expect(view.fft(axis: [0, 1]).ifft(axis: [1, 0])).to be_close_to(view.to_a, :complex, 8)
  end

  for_types "take batches that fill several work-groups, along and across", :complex do |type|
    within_reach([[300, 16], [5, 1024], [3, 8192]]) { 30 * _1.reduce(:*) }.each do |shape|
      rows = noise(shape, type)
      expect(rows.fft[-1]).to eq(rows[-1].fft)
      expect(rows.transpose.fft(axis: 0)).to be_close_to(rows.fft.to_a.transpose, type, 6)
    end
  end

  for_types "give half the spectrum of real values, and those back", :float, :double do |type|
    [[3, 16], [3, 15], [2, 17], [3, 1]].each do |shape|
      signal = noise(shape, type)
      half = signal.to_a.map { spectrum_of(_1, 0..(shape[1] / 2)) }
      expect(signal.rfft).to be_close_to(half, spectrum_type(type), 6)
      expect(signal.rfft.irfft(shape[1])).to be_close_to(signal.to_a, type, 8)
    end
    signal = noise([16, 3], type)
    expect(signal.rfft(axis: [1, 0]).irfft(16, axis: [1, 0])).to be_close_to(signal.to_a, type, 8)
  end

  it "ignore the imaginary parts that a real signal cannot have", :thorough do
    [16, 17].product([1e6, Float::NAN]) do |length, part|
      expect(gpu.array([Complex(length, part), *[0] * 8]).irfft(length)).to be_close_to([1] * length, :float, 4)
    end
  end

  it "cut or pad a half spectrum to the length that irfft is given", :thorough do
    half = gpu.array([4, 2i, 8, 100])
    expect(half.irfft(4).to_a).to eq([3, -2, 3, 0])
    expect(half[0..0].irfft(4).to_a).to eq([1, 1, 1, 1])
  end

  it "give nothing for an empty batch" do
    expect(gpu.zeros([0, 6]).rfft).to have_attributes(shape: [0, 4], type: :complex)
  end

  it "keep their tables when the scope that made them ends", :thorough do
    fresh = OpenCL::Compute.new(queue)
    signal = fresh.zeros(17, :complex)
    signal[0] = 2
    expect([fresh.scope { signal.fft }, signal.fft]).to all(be_close_to([2] * 17, :complex, 6))
  end

  it_refuses(
    "an empty axis" => [-> { gpu.zeros([2, 0]).fft }, ArgumentError, "axis 1", "empty"],
    "an axis that it lacks" => [-> { gpu.zeros(4).ifft(axis: 1) }, ArgumentError, "axis 1"],
    "an axis twice" => [-> { gpu.zeros([4, 4]).fft(axis: [1, -1]) }, ArgumentError, "different"],
    "complex values for rfft" => [-> { gpu.zeros(4, :complex).rfft }, TypeError, "use fft"],
    "a length of 0" => [-> { gpu.zeros(1, :complex).irfft }, ArgumentError, "length of 0"],
    "a length that is no Integer" => [-> { gpu.zeros(3, :complex).irfft(4.0) }, TypeError, "4.0"],
    "a length that no device holds" => [-> { gpu.zeros(3, :complex).irfft(1 << 50) }, OpenCL::Error, "bytes"]
  )
end
