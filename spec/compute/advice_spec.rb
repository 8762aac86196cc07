# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "a call in another library's manner", :compute do
  let(:x) { gpu.zeros(2, 3) }

  it_refuses(
    "a positional axis" => [-> { x.sum(1) }, ArgumentError, "x.sum(axis: 1)"],
    "two of them" => [-> { x.mean(0, 1) }, ArgumentError, "axis: [0, 1]"],
    "one after an argument" => [-> { x.roll(2, -1) }, ArgumentError, "x.roll(..., axis: -1)"],
    "std" => [-> { x.std }, NoMethodError, "x.stddev(ddof: 0)"],
    "argsort" => [-> { x.argsort }, NoMethodError, "x.sort_index"],
    "a count that could be an axis" => [-> { x.max(1) }, ArgumentError, "x.max(axis: 1)", "x.flatten.max(1, axis: 0)"],
    "one of a vector" => [-> { x[0].argmin(0) }, ArgumentError, "x.argmin(axis: 0)"],
    "an empty list of axes" => [-> { x.sum(axis: []) }, ArgumentError, "axis: []"],
    "T" => [-> { x.T }, NoMethodError, "x.transpose"],
    "a method called as a function" => [-> { gpu.sqrt(x) }, NoMethodError, "x.sqrt"]
  )

  it "gets a message of one line, at the caller's place" do
    expect { x.argsort }.to raise_error(have_attributes(message: /\A.*\z/, backtrace: start_with(include(__FILE__))))
  end

  it "is no method that an array claims to have" do
    expect(x).not_to respond_to(:std, :map, :length)
  end
end
