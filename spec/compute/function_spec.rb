# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "functions of elements", :compute do
  def reference
    yield
  rescue Math::DomainError
    Float::NAN
  end

  def sample(type, kind = :wild) = values_of(type, 259, kind).then { [_1, upload(_1, type)] }

  # Near 0, the first terms of their series are more exact than the plain forms.
  functions = %i[cbrt log2 log10 tan asin acos atan sinh cosh asinh acosh atanh erf erfc].to_h { [_1, Math.method(_1)] }
  functions[:log1p] = lambda { |x|
    if x.abs < 1e-9
      x
    else
      Math.log(1 + x) * (x.finite? && x != -1 ? x / ((1 + x) - 1) : 1)
    end
  }
  functions[:expm1] = ->(x) { x.abs < 1 ? (1..25).sum { |n| (x**n) / Math.gamma(n + 1) } : Math.exp(x) - 1 }

  functions.each do |name, function|
    ComputeSpecs::FLOATS.each do |type_name|
      it "give #{name} of #{type_name}", :thorough, needs: (:doubles if type_name == :double) do
        type = ElementType[type_name]
        # Some drivers lose the angle of the largest float.
        xs = values_of(type, 259).reject { name == :tan && _1.abs == type.max }
        expected = xs.map { |x| reference { function.call(x) } }
        expect(upload(xs, type).public_send(name)).to hold(expected, type, ulps: 32)
      end
    end
  end

  # A CPU has forms of ours, which its compiler makes vectors of.
  describe "on a CPU" do
    let(:spread) { Array.new(3000) { ((2 * random.rand) - 1) * (2.0**random.rand(-20..6)) } }

    before { skip "a GPU has its maker's functions" unless cpu? && !simulated? }

    ComputeSpecs::FLOATS.each do |name|
      it "are within a few roundings, for #{name}", :thorough, needs: (:doubles if name == :double) do
        type = ElementType[name]
        xs = type.cast(spread)
        %i[sin cos tan atan sinh cosh tanh asinh cbrt].each do |function|
          expect(upload(xs, type).public_send(function)).to hold(xs.map { Math.send(function, _1) }, type, ulps: 4)
        end
        expect(upload(xs, type).abs.log).to hold(xs.map { Math.log(_1.abs) }, type, ulps: 4)
        expect(upload(xs, type).abs**2.5).to hold(xs.map { _1.abs**2.5 }, type, ulps: 4)
      end
    end
  end

  it "take integers, and fuse" do
    x = gpu.array([1])
    names = functions.keys - [:atanh]
    total = names.map { x.public_send(_1) }.reduce(:+) + (x * 0.5).atanh
    expect(total).to hold([names.sum { functions[_1].call(1.0) } + Math.atanh(0.5)], :float, ulps: 32)
  end

  property "round, cut and give the sign", :float, :double, :char, everywhere: false do |type|
    xs = values_of(type, 259) + type.cast(type.float? ? [0.5, -0.5, 2.5, -1.5] : [])
    x = upload(xs, type)
    expect(x.round).to hold(xs.map { Reference.whole(:round, _1) }, type)
    expect(x.trunc).to hold(xs.map { Reference.whole(:truncate, _1) }, type)
    expect(x.sign).to hold(xs.map { (_1 <=> 0) || _1 }, type)
  end

  it "round to digits as Ruby does", :thorough do
    expect(gpu.array([1.234, -5.678, 3e38,
                      Float::NAN]).round(2)).to hold([1.23, -5.68, 3e38, Float::NAN], :float, ulps: 1)
    expect(gpu.array([149, 150, -150, -249]).round(-2)).to hold([100, 200, -200, -200], :int)
  end

  property "tell NaN and infinities", :float, :int, everywhere: false do |type|
    xs, x = sample(type)
    kinds = x.isnan + (x.isinf * 2) + (x.isfinite * 3) - 1
    expect(kinds).to hold(xs.map { [Reference.nan?(_1), _1.infinite?, _1.finite?].index(&:itself) }, :int)
  end

  property "give the greater and the lesser, or NaN", :float, :ulong, everywhere: false do |type|
    xs, x = sample(type)
    ys, y = sample(type)
    pick = ->(which) { xs.zip(ys).map { |pair| pair.find { Reference.nan?(_1) } || pair.public_send(which) } }
    expect([x.maximum(y), x.minimum(y)]).to match([hold(pick.call(:max), type), hold(pick.call(:min), type)])
  end

  property "give angles and lengths", :float, over: ComputeSpecs::FLOATS, everywhere: false do |type|
    xs, x = sample(type, :tame)
    ys, y = sample(type, :tame)
    expect(y.atan2(x)).to hold(ys.zip(xs).map { Math.atan2(*_1) }, type, ulps: 8)
    expect(y.hypot(x)).to hold(ys.zip(xs).map { Math.hypot(*_1) }, type, ulps: 8)
  end

  property "shift bits, even past the width", :int, :uchar, :long, over: ComputeSpecs::INTEGERS do |type|
    xs, x = sample(type)
    counts = Array.new(xs.size) { random.rand(70) }
    expect(x << upload(counts, type)).to hold(xs.zip(counts).map { |a, b| a << b }, type)
    expect(x >> upload(counts, type)).to hold(xs.zip(counts).map { |a, b| a >> b }, type)
  end

  property "choose by a mask", :float, :long do |type|
    each_sample(type) do |xs, x|
      flags = values_of(ElementType[:uchar], xs.size, :few).map { _1 % 2 }
      chosen = gpu.where(upload(flags, ElementType[:uchar]), x, 7)
      expect(chosen).to hold(xs.zip(flags).map { |value, flag| flag.zero? ? 7 : value }, type)
    end
  end

  it "tell whether all elements are close" do
    x = gpu.array([1.0, Float::INFINITY])
    others = [[1.000001, Float::INFINITY], [1.1, Float::INFINITY], [1.0, -Float::INFINITY], [1.0, Float::NAN]]
    expect(others.map { x.allclose?(_1) }).to eq([true, false, false, false])
    expect(x.allclose?(others[1], atol: 0.2)).to be(true)
  end

  it "take max, min and abs of floats in an expression", :thorough do
    x = gpu.array([-1.5, 2.5])
    expect(gpu.map("max(x, 0) + abs(x) + min(1, x)", x:)).to hold([0, 6], :float)
    expect(gpu.map("max(i, 0) + abs(i)", i: gpu.array([-3, 4]))).to hold([3, 8], :int)
  end

  it_refuses(
    "a shift of floats" => [-> { gpu.zeros(2) << 1 }, TypeError, "integers"],
    "digits that are no Integer" => [-> { gpu.zeros(2).round(0.5) }, TypeError, "digits"],
    "choices of other shapes" => [-> { gpu.where([true], gpu.zeros(2), gpu.zeros(3)) }, ArgumentError, "[2]", "[3]"]
  )
end
