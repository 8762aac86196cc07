# frozen_string_literal: true

require_relative "setup"

# What the specs of products, solvers, transforms and filters share. The references are plain Ruby, in doubles.
module AlgebraSpecs
  # The distance from 1 to the next number of each type.
  EPSILONS = { half: 2.0**-10, float: 2.0**-23, double: 2.0**-52, complex: 2.0**-23, double_complex: 2.0**-52 }.freeze
  SOLVED = %i[float double complex double_complex].freeze

  # Defines examples.
  module Macros
    # An example for each type in the device's own shape, of which the first is quick if `quick` is set. The first type
    # gets the GPU's shape too, and in a full run all do.
    def for_types(description, *types, quick: false, &body)
      pairings(types, types.first(1)).each do |type, shape|
        thorough = !quick || [type, shape] != [types.first, nil]
        needs = :doubles if type.start_with?("double")
        it_in_shape(shape, "#{description}, for #{type}", needs:, thorough:) do
          skip "the device's own shape is the same" if repeats_own_shape?
          instance_exec(type, &body)
        end
      end
    end
  end

  def repeats_own_shape? = kernel_shape && !cpu? && !ComputeSpecs::FULL
  def complex?(type) = type.end_with?("complex")

  # Seeded normal values.
  def noise(shape, type)
    stream = gpu.random(seed: random.rand(1 << 30))
    part = -> { stream.normal(shape, type.start_with?("double") ? :double : :float) }
    (complex?(type) ? part.call + (part.call * 1i) : part.call).astype(type)
  end

  # Seeded whole numbers, so small that sums of their products are exact.
  def digits(shape, type)
    part = -> { random.rand(type.start_with?("u") ? 0..3 : -2..2) }
    gpu.array(Array.new(shape.reduce(:*)) { complex?(type) ? Complex(part.call, part.call) : part.call }, type)
       .reshape(shape)
  end

  # The cases that Oclgrind and the method trace have time for, by the number of steps that the block gives.
  def within_reach(cases) = simulated? ? cases.select { yield(_1) <= 300_000 } : cases

  def product_of(left, right)
    columns = right.transpose
    left.map { |row| columns.map { |column| row.each_index.sum { row[_1] * column[_1] } } }
  end

  def adjoint_of(matrix) = matrix.transpose.map { |row| row.map(&:conj) }
  def length_of(values) = Math.sqrt(values.flatten.sum(&:abs2))
  def distance(one, other) = length_of(one.flatten.zip(other.flatten).map { |a, b| a - b })

  # Holds these nested values, with an error of so many `epsilons` of their length.
  def be_close_to(expected, type, epsilons)
    bound = epsilons * EPSILONS.fetch(type) * length_of(expected)
    shape = Enumerator.produce(expected, &:first).take_while { _1.is_a?(Array) }.map(&:size)
    have_attributes(type:, shape:).and satisfy("be within #{bound}") { distance(_1.to_a, expected) <= bound }
  end
end

RSpec.configure do |config|
  config.include AlgebraSpecs, :algebra
  config.extend AlgebraSpecs::Macros, :algebra
end
