# frozen_string_literal: true

require_relative "setup"

# Holds gradients to central differences, in doubles.
module Differences
  STEP = 1e-6

  # Seeded values from 0.2 to 0.9, which every function takes, and of which no two are close.
  def drawn(*shape)
    count = shape.reduce(:*)
    gpu.array((0...count).to_a.shuffle(random:).map { 0.2 + (0.7 * (_1 + (random.rand / 2)) / count) }, :double)
       .reshape(shape)
  end

  # The numbers and the arrays of floats that a result holds.
  def floats_in(result)
    return result.flat_map { floats_in(_1) } if result.is_a?(Array)

    result.is_a?(Float) || (result.is_a?(OpenCL::DeviceArray) && result.type == :double) ? [result] : []
  end

  # One number that depends on each float of a result in a way of its own.
  def weighed(result)
    floats_in(result).each_with_index.sum do |floats, index|
      next floats * Math.cos(index) if floats.is_a?(Float)

      (floats * gpu.array(Array.new(floats.size) { Math.cos(_1 + index) }, :double).reshape(floats.shape)).sum
    end
  end

  # Each gradient must give the slope along a random direction.
  def expect_gradients(inputs, &function)
    loss = ->(arrays) { weighed(function.call(*arrays)) }
    value, gradients = gpu.value_and_grad(inputs, &loss)
    expect(value.to_f).to be_within(1e-9 * (1 + value.to_f.abs)).of(loss[inputs])
    expect(gradients.map(&:shape)).to eq(inputs.map(&:shape))
    gradients.each_with_index { |gradient, index| expect_slope(loss, inputs, index, gradient) }
  end

  # The same for the gradient itself.
  def expect_second_gradients(inputs, &function)
    expect_gradients(inputs) { |*arrays| gpu.value_and_grad(arrays) { weighed(function.call(*_1))**2 }.last }
  end

  private

  def expect_slope(loss, inputs, index, gradient)
    direction = drawn(*gradient.shape)
    ahead, behind = [STEP, -STEP].map { |step| loss[inputs.dup.tap { _1[index] += direction * step }] }
    slope = (ahead - behind) / (2 * STEP)
    expect((gradient * direction).sum).to be_within(2e-6 * (1 + slope.abs)).of(slope)
  end
end

RSpec.configure { _1.include Differences, :differences }
