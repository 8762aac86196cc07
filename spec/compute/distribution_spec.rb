# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "distributions", :compute do
  let(:stream) { gpu.random(seed: 5) }
  let(:count) { simulated? ? 500 : 400_000 }

  def log_factorial(number) = Math.lgamma(number + 1).first
  def poisson(mean, k) = Math.exp((k * Math.log(mean)) - mean - log_factorial(k))

  def binomial(n, p, k)
    log_ways = log_factorial(n) - log_factorial(k) - log_factorial(n - k)
    Math.exp(log_ways + (k * Math.log(p)) + ((n - k) * Math.log(1 - p)))
  end

  # So many draws, within five deviations and a few draws.
  def be_about(chance) = be_within((5 * Math.sqrt(count * chance * (1 - chance).abs)) + 3).of(count * chance)

  def expect_moments(draws, mean, variance, kurtosis = 3)
    expect(draws.isfinite).to be_all
    gaps = draws - mean.round
    expect(gaps.mean).to be_within(5 * Math.sqrt(variance / count)).of(mean - mean.round)
    expect(gaps.var).to be_within(5 * variance * Math.sqrt((kurtosis - 1.0) / count)).of(variance)
  end

  # Each value comes as often as the block says, far into both tails.
  def expect_chances(draws)
    counts = draws.bincount.to_a
    expect(counts).to match(counts.each_index.map { be_about(yield(_1)) })
  end

  it "poisson gives each count its chance" do
    [0.01, 3, 9.99, 10, 40.5, 700].each { |mean| expect_chances(stream.poisson(mean, count)) { poisson(mean, _1) } }
  end

  it "binomial gives each count its chance" do
    [[1, 0.5], [12, 0.3], [20, 0.5], [30, 0.95], [1000, 0.3], [200, 0.8], [10**6, 2e-6]].each do |n, p|
      expect_chances(stream.binomial(n, p, count)) { binomial(n, p, _1) }
    end
  end

  it "keeps the moments of huge counts", :thorough do
    expect_moments(stream.poisson(10**9, count), 1e9, 1e9)
    expect_moments(stream.binomial(2**32, 0.25, count), 2.0**30, 0.75 * (2**30))
    expect_moments(stream.binomial(10**9, 1 - 1e-9, count), 1e9 - 1, 1.0, 4)
  end

  property "gamma and exponential have their moments and tails", :float, :double, over: ComputeSpecs::FLOATS do |type|
    [0.05, 0.5, 1, 7.5, 1e6].each { expect_moments(stream.gamma(_1, count, type.name), _1, _1.to_f, 3 + (6.0 / _1)) }
    # For a whole k, the chance beyond x is that of fewer than k Poisson events. A half gives a normal square.
    tails = { stream.exponential(count, type.name) => ->(x) { Math.exp(-x) },
              stream.gamma(3, count, type.name) => ->(x) { (0..2).sum { poisson(x, _1) } },
              stream.gamma(0.5, count, type.name) => ->(x) { Math.erfc(Math.sqrt(x)) } }
    tails.to_a.product([1e-6, 0.01, 0.3, 1, 4, 9, 14]) do |(draws, tail), x|
      expect((draws > x).count).to be_about(tail[x])
    end
  end

  it "choice follows its weights, and never draws one of 0" do
    weights = [0, 1e30, 0, 3e30, 4e27, 0]
    draws = stream.choice(6, count, weights:)
    expect_chances(draws) { weights[_1] / weights.sum }
    expect(draws.uniq.to_a - [1, 3, 4]).to be_empty
    expect_chances(stream.choice(3, count)) { 1 / 3.0 }
  end

  it "takes a parameter for each draw, and its certain ends", :thorough do
    means = stream.poisson([0, 2, 500], [count, 3]).mean(axis: 0).to_a
    expect(means).to match([0, *[2, 500].map { be_within(5 * Math.sqrt(_1.fdiv(count))).of(_1) }])
    expect(stream.binomial([[0], [7]], gpu.array([0, 1.0]), [2, 2]).to_a).to eq([[0, 0], [0, 7]])
    expect([stream.gamma(0, 2).to_a, stream.poisson(1, [0, 2]).shape]).to eq([[0, 0], [0, 2]])
  end

  it "draws anew in each scope, as the same calls would", :thorough do
    weights = gpu.array([1.0, 2.0, 3.0])
    draw = ->(from) { from.poisson(30, 50) + from.choice(3, 50, weights:) }
    twin = stream.dup
    drawn = gpu.zeros(50, :long)
    in_scopes = Array.new(2) do
      gpu.scope { drawn[] = draw[stream] }
      drawn.to_a
    end
    expect(in_scopes).to eq(Array.new(2) { draw[twin].to_a })
  end

  it_refuses(
    "a negative weight" => [-> { stream.choice(2, 1, weights: [2, -1]) }, ArgumentError, "weights:"],
    "weights of 0 alone" => [-> { stream.choice(2, 1, weights: [0, 0]) }, ArgumentError, "above 0"],
    "too few weights" => [-> { stream.choice(3, 1, weights: [1, 1]) }, ArgumentError, "3", "[2]"],
    "a mean that is NaN" => [-> { stream.poisson(Float::NAN, 1) }, ArgumentError, "mean of poisson"],
    "a negative k in an array" => [-> { stream.gamma([1, -1], 2) }, ArgumentError, "k of gamma"],
    "a chance above 1" => [-> { stream.binomial(3, 1.5, 1) }, ArgumentError, "p of binomial"],
    "half a trial" => [-> { stream.binomial(2.5, 0.5, 1) }, TypeError, "n of binomial"]
  )
end
