# frozen_string_literal: true

# Five loops as a user types them, and with each step in a scope. Each row gives the work to time, and a check.
module LoopRows
  def k_means = clustering { |start, step| 10.times.reduce(start) { |centers, _| step[centers] } }
  def k_means_scoped = clustering { |start, step| scoped(10, start) { step[_1] } }
  def adam = training { |start, step| 100.times.reduce(start) { |state, _| step[*state] } }
  def adam_scoped = training { |start, step| scoped(100, start) { step[*_1] } }
  def paths = pricing { |start, step| 250.times.reduce(start) { |prices, _| step[prices] } }
  def paths_scoped = pricing { |start, step| scoped(250, start) { step[_1] } }
  def gradients = solving(keepdims: false) { |start, step| 100.times.reduce(start) { |state, _| step[*state] } }
  def gradients_scoped = solving(keepdims: true) { |start, step| scoped(100, start) { step[*_1] } }
  def heat = heating { |plate, step| plate.dup.tap { |u| 200.times { step[u] } } }
  def heat_scoped = heating { |plate, step| plate.dup.tap { |u| 200.times { @gpu.scope { step[u] } } } }

  private

  # The state after so many steps from `start`. The block gives the next state.
  def scoped(steps, start) = steps.times.reduce(start) { |state, _| @gpu.scope { yield state } }

  def clustering
    points = @random.normal([200_000, 32])
    distances = ->(some, centers) { ((some[true, :new, true] - centers)**2).sum(axis: 2) }
    step = lambda do |centers|
      labels = distances[points, centers].argmin(axis: 1)
      @gpu.zeros(64, 32).scatter_add(labels, points) / labels.bincount(size: 64).maximum(1)[true, :new]
    end
    # A random center lies 64 from a point, in squares, and the origin 32.
    [-> { yield points[0...64].dup, step }, ->(centers) { distances[points[0...999], centers].min(axis: 1).mean < 28 }]
  end

  def laplace(u) = u.pad(1).then { (4 * u) - _1[..-3, 1..-2] - _1[2.., 1..-2] - _1[1..-2, ..-3] - _1[1..-2, 2..] }

  def solving(keepdims:)
    field = @random.uniform([512, 512])
    step = lambda do |x, rest, direction, old|
      image = laplace(direction)
      length = old / (direction * image).sum(keepdims:)
      rest -= length * image
      fresh = (rest * rest).sum(keepdims:)
      [x + (length * direction), rest, rest + ((fresh / old) * direction), fresh]
    end
    [-> { yield([@gpu.zeros_like(field), field, field, (field * field).sum(keepdims:)], step).first },
     ->(x) { solves?(x, field) }]
  end

  # What is left over stands at a right angle to the solution.
  def solves?(x, field) = ((x * laplace(x)).sum / (x * field).sum).between?(0.99, 1.01)

  # `slopes` names the method that finds those.
  def training(slopes = :slopes)
    inputs = @random.normal([256, 784])
    targets = @gpu.eye(10)[@random.integers(0..9, 256)]
    start = [[784, 256], [256], [256, 10], [10]].map { (@random.normal(_1) * 0.05).compute }
    step = ->(*state) { next_state(send(slopes, inputs, targets, state), state) }
    [-> { yield(start + (start * 2).map { @gpu.zeros_like(_1) }, step).first(4).each(&:compute) },
     ->(weights) { layers(inputs, weights).last.argmax(axis: 1) == targets.argmax(axis: 1) }]
  end

  def next_state(slopes, state) = slopes.zip(*state.each_slice(4)).map { updated(*_1) }.transpose.flatten

  def layers(inputs, weights)
    hidden = (inputs.dot(weights[0]) + weights[1]).maximum(0)
    [hidden, hidden.dot(weights[2]) + weights[3]]
  end

  def slopes(inputs, targets, weights)
    hidden, scores = layers(inputs, weights)
    error = (scores.softmax - targets) / 256
    back = error.dot(weights[2].transpose) * (hidden > 0)
    [inputs.transpose.dot(back), back.sum(axis: 0), hidden.transpose.dot(error), error.sum(axis: 0)]
  end

  def updated(slope, weight, mean, square)
    mean = (0.9 * mean) + (0.1 * slope)
    square = (0.999 * square) + (0.001 * slope * slope)
    [weight - (0.001 * mean / (square.sqrt + 1e-8)), mean, square]
  end

  # Black and Scholes's formula gives 10.59.
  def pricing
    step = ->(prices) { prices * (0.0001 + (0.0126 * @random.normal(prices.size))).exp }
    [-> { (yield(@gpu.full(1_000_000, 100.0), step) - 100).maximum(0).mean }, ->(price) { price.between?(10.3, 10.8) }]
  end

  # Noise of deviation 0.289 that has spread for 200 steps has one of about 0.0115.
  def heating
    plate = @random.uniform([1024, 1024])
    step = lambda do |u|
      u[1..-2, 1..-2] = 0.25 * (u[..-3, 1..-2] + u[2.., 1..-2] + u[1..-2, ..-3] + u[1..-2, 2..])
      nil # A scope keeps what its block returns.
    end
    [-> { yield plate, step }, ->(u) { u[100..-100, 100..-100].stddev.between?(0.008, 0.016) }]
  end
end
