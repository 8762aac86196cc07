# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "ordering", :compute do
  # On Oclgrind each pass of the gpu kernels over each tile takes seconds, so bytes stand for the other types.
  def each_sample(type, kind = :wild)
    return super unless simulated? && kernel_shape == "gpu" && type.name != :uchar

    needs_speed unless type.name == :float
    values_of(type, 257, kind).then { |values| yield values, upload(values, type) }
  end

  property "sorts, with NaN last" do |type|
    each_sample(type) { |xs, x| expect(x.sort).to hold(Reference.sort(xs), type) }
  end

  property "gives the indexes of a stable sort", :uchar, :long, :float do |type|
    each_sample(type) { |xs, x| expect(x.sort_index).to hold(Reference.order(xs), :int) }
  end

  property "sorts values that are equal, in order, reversed or close", :int, over: ComputeSpecs::INTEGERS do |type|
    needs_speed
    rising = values_of(type, sizes.last).sort
    [[7] * sizes.last, rising, rising.reverse, values_of(type, sizes.last, :few)].each do |xs|
      expect(x = upload(xs, type).sort).to hold(xs.sort, type)
      expect(x.sort).to hold(xs.sort, type)
    end
  end

  property "keeps the two zeros and each NaN as they came", :float, over: ComputeSpecs::FLOATS do |type|
    xs = Array.new(300) { [0.0, -0.0, Float::NAN, -Float::NAN, -1.0].sample(random:) }
    pieces = type.pack(xs).unpack("a#{type.bytes}" * xs.size)
    expect(upload(xs, type).sort.to_binary).to eq(pieces.values_at(*Reference.order(xs)).join)
  end

  it "sorts a matrix as one run, keeps its shape, and leaves it as it was" do
    x = gpu.array([[4, 1], [3, 2]])
    expect([x.sort.to_a, x.to_a]).to eq([[[1, 2], [3, 4]], [[4, 1], [3, 2]]])
  end

  { max: %i[uchar int float], min: %i[ulong float] }.each do |which, usual|
    property "gives #{which}(k)", *usual do |type|
      (simulated? ? %i[wild] : %i[wild tame few]).each do |kind|
        each_sample(type, kind) do |xs, x|
          sorted = (which == :max ? Reference.falling_order(xs) : Reference.order(xs)).map { xs[_1] }
          counts = xs.size > 8192 ? [1, 10, 257, xs.size / 2, xs.size, 2**40] : [10]
          counts.each { |k| expect(x.public_send(which, k)).to hold(sorted.first([k, xs.size].min), type) }
        end
      end
    end
  end

  property "sorts along each axis", :float, :uchar, :long do |type|
    each_axis(type) do |xs, x, axis|
      expect(x.sort(axis:)).to hold_lanes(xs, x.shape, axis, type) { Reference.sort(_1) }
      expect(x.sort_index(axis:)).to hold_lanes(xs, x.shape, axis, :int) { Reference.order(_1) }
    end
  end

  property "gives the three best along each axis, and their first places", :float, :short do |type|
    %i[wild few].each do |kind|
      each_axis(type, kind) do |xs, x, axis|
        best = ->(own, &pick) { hold_lanes(xs, x.shape, axis, own, length: [3, x.shape[axis]].min, &pick) }
        expect(x.min(3, axis:)).to best.call(type) { Reference.sort(_1).first(3) }
        expect(x.max(3, axis:)).to best.call(type) { _1.values_at(*Reference.falling_order(_1).first(3)) }
        expect(x.argmin(3, axis:)).to best.call(:int) { Reference.order(_1).first(3) }
        expect(x.argmax(3, axis:)).to best.call(:int) { Reference.falling_order(_1).first(3) }
      end
    end
  end

  property "gives the best of a long axis, with ties and a ragged end", :float, :uchar do |type|
    needs_speed
    xs = values_of(type, 2 * 5003, :few)
    rows = xs.each_slice(5003).to_a
    x = upload(xs, type, [2, 5003])
    expect(x.argmax(4, axis: 1).to_a).to eq(rows.map { Reference.falling_order(_1).first(4) })
    expect(x.transpose.argmin(4, axis: 0).transpose.to_a).to eq(rows.map { Reference.order(_1).first(4) })
  end

  property "gives each distinct element once", :float, :uchar do |type|
    each_sample(type) do |xs, x|
      nans, numbers = Reference.sort(xs).partition { Reference.nan?(_1) }
      expect(x.uniq).to hold(numbers.uniq { _1 + 0 } + nans.first(1), type)
    end
  end

  property "finds where values would go", :float, :ulong do |type|
    wanted = values_of(type, 300).reject { Reference.nan?(_1) }
    each_sample(type) do |xs, _|
      sorted = Reference.sort(xs)
      { left: :>=, right: :> }.each do |side, beyond|
        places = wanted.map { |w| sorted.bsearch_index { Reference.nan?(_1) || _1.send(beyond, w) } || xs.size }
        expect(upload(sorted, type).search_sorted(upload(wanted, type), side:)).to hold(places, :int)
      end
    end
  end

  it "finds the place of one number, of any kind" do
    expect([2, 2.5, -1, 2**40].map { gpu.array([1, 2, 3]).search_sorted(_1) }).to eq([1, 2, 0, 3])
  end

  it_refuses(
    "a negative k" => [-> { gpu.zeros(2).max(-2) }, ArgumentError, "negative"],
    "k with keepdims" => [-> { gpu.zeros([2, 2]).max(1, axis: 0, keepdims: true) }, ArgumentError, "keepdims"],
    "an axis that is not there" => [-> { gpu.zeros([2, 2]).sort(axis: 2) }, ArgumentError, "axis 2"],
    "a search in a matrix" => [-> { gpu.zeros([2, 2]).search_sorted(1) }, ArgumentError, "one axis"],
    "an unknown side" => [-> { gpu.zeros(2).search_sorted(1, side: :up) }, ArgumentError, ":up"]
  )
end
