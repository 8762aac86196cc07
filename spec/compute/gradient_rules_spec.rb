# frozen_string_literal: true

require_relative "support/differences"

RSpec.describe "the rules of gradients", :compute, :differences, :thorough, needs: :doubles do
  before { needs_speed }

  def gapped(array) = gpu.where(array < 0.3, Float::NAN, array)
  def square(array) = array + (3 * gpu.eye(array.shape.last))

  # The shapes of the inputs, and a function of those. A name that ends in "twice" is held to that a second time.
  {
    "broadcasting, twice" => [[2, 1, 4], [3, 1], ->(a, b) { ((1 + a - b) * a / (a + b))**b }],
    "numbers on either side, twice" => [[5], ->(a) { (2 - a) * (3 / a) * (1.5**a) * (a**2) * (a**-0.5) * (7 % a) }],
    "integers and masks beside floats" => [[4], ->(a) { (a**gpu.arange(4)) * (a > 0.5) / [1, 2, 3, 4] }],
    "acosh" => [[4], ->(a) { (a + 1).acosh }],
    "choices" => [[6], [6], ->(a, b) { [gpu.where(a > b, a, 2), gpu.where(a > b, 1, b), a.clamp(b * 0.8, b)] }],
    "views, twice" => [[4, 6], ->(a) { [a.transpose[1.., (3..0).step(-2)], a[2, 3], a[:new, 1], a.diagonal(1)] }],
    "copies of views" => [[2, 3, 4], ->(a) { [a.swapaxes(0, 2).reshape(6, 4), a[true, 1].tile(2, 1), a.diag(1)] }],
    "gathers, twice" => [[4, 3], ->(a) { [a[[3, 3, -1]], a[1.., [0, 0]], a[a > 0.5], a.take([[1, 1], [9, 0]])] }],
    "gathers from views" => [[3, 4], ->(a) { [a.transpose[[1, 1]], a[1..].take([2, 2], axis: 1), a.at([0, 2], 1)] }],
    "a gather along an axis" => [[3, 4], ->(a) { a.take_along([[0, 0], [3, 1], [2, -1]], axis: 1) }],
    "joins, twice" => [[2, 3], [2, 3], lambda { |a, b|
      [gpu.stack([a, b, a], axis: 1), gpu.hstack([a, [[1.0], [2.0]], b])]
    }],
    "borders, twice" => [[2, 3], lambda { |a|
      [a.pad([1, 2], value: 4), *%i[edge wrap reflect].map { |mode| a.pad(4, mode:) }]
    }],
    "reductions, twice" => [[2, 3, 4], ->(a) { %i[sum mean prod max min].map { a.send(_1, axis: [0, 2]) } }],
    "statistics, twice" => [[3, 4], ->(a) { %i[var stddev norm logsumexp median].map { a.send(_1, axis: 0) } }],
    "skipped NaN" => [[3, 5], lambda { |a|
      %i[sum mean prod max var stddev norm median].map { gapped(a).send(_1, nan: true) }
    }],
    "percentiles" => [[2, 3, 4], ->(a) { a.percentile([0, 35, 100], axis: [0, 2], keepdims: true) }],
    "shares, twice" => [[3, 4], ->(a) { [a.softmax(axis: 0), a.log_softmax] }],
    "covariances, twice" => [[2, 5, 3], ->(a) { [a.cov(axis: 1), a.corrcoef(axis: 1), a.cov(axis: 2, ddof: 0)] }],
    "running totals, twice" => [[5, 2], ->(a) { %i[cumsum cumprod cummax cummin].map { a.send(_1, axis: 0) } }],
    "orders, twice" => [[3, 5], ->(a) { [a.sort(axis: 0), a.max(2, axis: 1), a.min(4)] }],
    "products of batches, twice" => [[2, 1, 3, 4], [3, 4, 2], [2, 2], ->(a, b, c) { a.dot(b).dot(c) }],
    "products of vectors" => [[3], [2, 3, 3], ->(v, a) { [v.dot(a), a.dot(v), v.dot(v), v.outer(v)] }],
    "equations, twice" => [[2, 3, 3], [3], [3, 2], ->(a, v, b) { [square(a).solve(v), square(a[0]).solve(b)] }],
    "inverses and determinants, twice" => [[2, 3, 3], ->(a) { square(a).then { [_1.inv, _1.det, _1[0].slogdet] } }],
    "cholesky, twice" => [[2, 3, 3], ->(a) { square(a.dot(a.swapaxes(1, 2))).cholesky }],
    "sparse products, twice" => [[3, 2], lambda { |a|
      matrix = gpu.sparse([0, 0, 3], [2, 1, 2], gpu.array([2, 3, 5], :double), shape: [4, 3])
      [matrix.dot(a), matrix.dot(a[true, 0])]
    }],
    "filters, twice" => [[2, 6], [3], ->(a, w) { %i[same full valid].map { a.convolve(w, mode: _1) } }],
    "filters with longer weights" => [[3], [6], ->(a, w) { %i[same valid].map { a.convolve(w, mode: _1) } }],
    "filters of pictures" => [[5, 2, 4], [2, 3], ->(a, w) { a.convolve(w, axis: [2, 0]) }],
    "conv2d, twice" => [[2, 4, 7, 6], [8, 2, 2, 3], lambda { |a, w|
      a.conv2d(w, stride: [2, 3], padding: [1, 0], dilation: [2, 1], groups: 2)
    }],
    "conv2d of each channel" => [[2, 3, 5, 4], [3, 1, 3, 3], ->(a, w) { a.conv2d(w, padding: 1, groups: 3) }],
    "pooling, twice" => [[2, 5, 6], lambda { |a|
      [a.max_pool2d(3, stride: 2, padding: 1), a.avg_pool2d([2, 3]), a.avg_pool2d(3, stride: 1, padding: 1)]
    }]
  }.each do |name, (*shapes, function)|
    it "hold for #{name}" do
      inputs = shapes.map { drawn(*_1) }
      expect_gradients(inputs) { |*arrays| instance_exec(*arrays, &function) }
      expect_second_gradients(inputs) { |*arrays| instance_exec(*arrays, &function) } if name.end_with?("twice")
    end
  end

  it "hold for products with zeros" do
    inputs = [drawn(3, 4) * [[1, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]]]
    expect_gradients(inputs) { [_1.prod(axis: 1), _1.cumprod(axis: 1)] }
  end

  it "hold for strided parameters" do
    expect_gradients([drawn(6, 4).transpose[(0..) % 2]]) { [_1[1], _1[[0, 0]], _1.max_pool2d(2), _1.dot(_1.transpose)] }
  end

  describe "of every public method" do
    # Each method is called with the first of these that it takes.
    def calls
      [[], [2], [1, 0], [0.3, 0.8], [:double], [[2, 0]], [gpu.array([[1, 0, 1]] * 3) > 0], [[3, 3]], [9], [3, 3], [3],
       [[0, 1], [2, 1]], [[0.1, 1.0], [1.0, 2.0]], [4, 0..1], [[0, 1], 1.0], [[[0]], { axis: 0 }], [{ axis: 0 }],
       [drawn(3, 3)], [StringIO.new]]
    end

    def call(array, name, arguments)
      *plain, options = arguments.last.is_a?(Hash) ? arguments : [*arguments, {}]
      array.public_send(name, *plain, **options).then { _1.is_a?(Enumerator) ? _1.to_a : _1 }
    end

    def takes?(array, name, arguments)
      call(array.dup, name, arguments)
      true
    rescue ArgumentError, TypeError, IndexError, NoMethodError
      false
    end

    # These have no floats to take, or give them to other libraries.
    others = { "&": [1], "|": [1], "^": [1], "<<": [1], ">>": [1], "~": [], bincount: [], to_numo: [], to_narray: [],
               to_vips: [], encode_with: [nil] }
    # These are held elsewhere, or are not for floats.
    elsewhere = %i[conv2d release detach where coerce]
    (OpenCL::DeviceArray.public_instance_methods(false) - others.keys - elsewhere).sort.each do |name|
      it "give #{name} a right gradient, none that is due, or an error" do
        require "stringio"
        arrays = [(drawn(3, 3) + (gpu.eye(3) * 3)) / 4, drawn(1)].map { name == :acosh ? _1 + 1 : _1 }
        x, arguments = arrays.product(calls).find { |array, given| takes?(array, name, given) }
        raise "add a call that #{name} takes" unless x

        # Only the symmetric part of a change keeps a matrix symmetric.
        expect_gradients([x]) { call(name == :cholesky ? (_1 + _1.transpose) / 2 : _1.dup, name, arguments) }
      rescue TypeError => e
        expect(e.message).to include("tracked", "detach", "custom_gradient")
      end
    end

    it "raise for the others" do
      gpu.value_and_grad(drawn(3, 3)) do |x|
        others.each { |name, arguments| expect { x.public_send(name, *arguments) }.to raise_error(StandardError) }
        x.sum
      end
    end
  end
end
