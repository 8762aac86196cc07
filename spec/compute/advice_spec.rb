# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a call in another library's manner", :compute do
  let(:x) { gpu.zeros(2, 3) }

  it_refuses(
    "a positional axis" => [-> { x.sum(1) }, ArgumentError, "x.sum(axis: 1)"],
    "two of them" => [-> { x.mean(0, 1) }, ArgumentError, "axis: [0, 1]"],
    "one after an argument" => [-> { x.roll(2, -1) }, ArgumentError, "x.roll(..., axis: -1)"],
    "clip" => [-> { x.clip(0, 1) }, NoMethodError, "x.clamp(least, most)"],
    "std" => [-> { x.std }, NoMethodError, "x.stddev(ddof: 0)"],
    "argsort" => [-> { x.argsort }, NoMethodError, "x.sort_index"],
    "T" => [-> { x.T }, NoMethodError, "x.transpose"],
    "a method called as a function" => [-> { gpu.sqrt(x) }, NoMethodError, "x.sqrt"]
  )

  it "is no method that an array claims to have" do
    expect(x).not_to respond_to(:clip, :each, :length)
  end
end
