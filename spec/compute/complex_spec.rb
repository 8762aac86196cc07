# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "arrays of complex numbers", :compute do
  def numbers(count) = Array.new(count) { Complex(random.rand(-99..99) / 32.0, (random.rand(-49..49) + 0.5) / 16) }

  def be_near(expected, tolerance)
    satisfy("be near #{expected.first(3)}") do |array|
      array.to_a.flatten.zip(expected).all? { |got, wanted| (got - wanted).abs <= tolerance * (1 + wanted.abs) }
    end
  end

  exp = ->(z) { Complex.polar(Math.exp(z.real), z.imag) }
  log = ->(z) { Complex(Math.log(z.abs), z.arg) }
  sinh = ->(z) { (exp[z] - exp[-z]) / 2 }
  cosh = ->(z) { (exp[z] + exp[-z]) / 2 }
  asinh = ->(z) { log[z + (((z * z) + 1)**0.5)] }
  atanh = ->(z) { (log[1 + z] - log[1 - z]) / 2 }
  functions = {
    exp:, log:, sinh:, cosh:, asinh:, atanh:,
    sqrt: ->(z) { z**0.5 }, tanh: ->(z) { sinh[z] / cosh[z] }, expm1: ->(z) { exp[z] - 1 }, log1p: ->(z) { log[z + 1] },
    log2: ->(z) { log[z] / Math.log(2) }, log10: ->(z) { log[z] / Math.log(10) }, sign: ->(z) { z / z.abs },
    sin: ->(z) { sinh[z * 1i] / 1i }, cos: ->(z) { cosh[z * 1i] }, tan: ->(z) { sinh[z * 1i] / cosh[z * 1i] / 1i },
    asin: ->(z) { asinh[z * 1i] / 1i }, acos: ->(z) { (Math::PI / 2) - (asinh[z * 1i] / 1i) },
    atan: ->(z) { atanh[z * 1i] / 1i }, acosh: ->(z) { log[z + (((z + 1)**0.5) * ((z - 1)**0.5))] }
  }

  it "meet Ruby's Complex, and have parts" do
    z = gpu.array([3 + 4i, -1])
    expect([z.type, z.to_a, z[0], (z * 1i).conj.to_a]).to eq([:complex, [3 + 4i, -1], 3 + 4i, [-4 - 3i, 1i]])
    expect(z.real + (z.imag * 10) + (z.abs * 100) + z.arg).to hold([543 + (3 + 4i).arg, 99 + Math::PI], :float, ulps: 4)
  end

  { complex: 2e-5, double_complex: 1e-12 }.each do |type, tolerance|
    describe "of :#{type}", :thorough, needs: (:doubles if type == :double_complex) do
      let(:zs) { numbers(259) }
      let(:z) { gpu.array(zs, type) }

      it "do arithmetic" do
        ws = numbers(259)
        %i[+ - * / **].each do |operator|
          expect(z.send(operator, gpu.array(ws, type))).to be_near(zs.zip(ws).map { _1.reduce(operator) }, tolerance)
        end
      end

      it "have the functions" do
        chosen = ComputeSpecs::FULL || type == :complex ? functions : functions.slice(:exp, :sqrt, :asin)
        chosen.each { |name, function| expect(z.public_send(name)).to be_near(zs.map(&function), tolerance), name.to_s }
      end

      it_in_each_shape "are added, multiplied and scanned along each axis" do
        matrix = z.reshape(37, 7)
        2.times do |axis|
          lanes = Reference.lanes(zs, [37, 7], axis)
          expect(matrix.mean(axis:)).to be_near(lanes.map { _1.sum / _1.size }, tolerance)
          expect(matrix.prod(axis:)).to be_near(lanes.map { _1.reduce(:*) }, tolerance)
          sums = Reference.from_lanes(lanes.map { Reference.running_sums(_1) }, [37, 7], axis)
          expect(matrix.cumsum(axis:)).to be_near(sums, tolerance)
        end
        expect([z.sum, z.norm]).to match([zs.sum, be_within(1e-3).of(Math.sqrt(zs.sum(&:abs2)))])
      end

      it "are moved, chosen and compared" do
        expect(z.roll(2)[z.real > 0].to_a).to eq(zs.rotate(-2).select.with_index { |_, at| zs[at].real.positive? })
        expect([z.eq(zs[5]).count, z[[3, 1]].to_a]).to eq([zs.count(zs[5]), zs.values_at(3, 1)])
      end
    end
  end

  it "divide without overflow", :thorough do
    expect(gpu.array([3e30 + 4e30i]) / Complex(3e30, 4e30)).to be_near([1], 1e-6)
  end

  it "meet Numo's", :thorough, needs: :doubles do
    needs_library "numo/narray"
    [Numo::SComplex[1 + 2i, 3], Numo::DComplex[0.1i]].each do |theirs|
      expect(gpu.array(theirs).to_numo).to eq(theirs).and be_a(theirs.class)
    end
  end

  it_refuses(
    "an order" => [-> { gpu.array([1i]) > 0 }, TypeError, "complex"],
    "a sort" => [-> { gpu.array([1i]).sort }, TypeError, "complex"],
    "a median" => [-> { gpu.array([1i]).median }, TypeError, "complex"],
    "to drop the imaginary part unasked" => [-> { gpu.array([1i]).astype(:float) }, TypeError, "real"]
  )
end
