# frozen_string_literal: true

require_relative "support/setup"
require_relative "support/random_program"

# Nearly every fourth step needs a new kernel. PROGRAM_STEPS makes the long programs longer.
RSpec.describe "a random program", :compute do
  let(:steps) { simulated? ? RandomProgram::STEPS - RandomProgram::INTERRUPTIONS : RandomProgram::STEPS }
  let(:long) { Integer(ENV.fetch("PROGRAM_STEPS", 250)) }

  def verified_by(compute, seed, count) = RandomProgram.new(compute, seed).run(count, steps).verified

  it "gives what plain Ruby gives" do
    expect(verified_by(gpu, ComputeSpecs::SEED, 30)).to be >= 10
  end

  it_in_each_shape "does so for hundreds of steps", thorough: true, hang_limit: 3600 do
    expect(verified_by(gpu, ComputeSpecs::SEED + kernel_shape.sum, long)).to be >= long / 4
  end

  it "does so with fusion off", :thorough, hang_limit: 3600 do
    expect(verified_by(without_fusion, ComputeSpecs::SEED + 1, long)).to be >= long / 4
  end
end
