# frozen_string_literal: true

require "support/random_caller"

RSpec.describe "random calls" do
  quick = 2000
  counts = ENV.key?("RANDOM_CALLS") ? [Integer(ENV.fetch("RANDOM_CALLS"))] : [quick, 20_000]
  seed = Integer(ENV.fetch("RANDOM_SEED", 1))

  counts.each do |calls|
    it_alone "never crash, hang or read wrong bytes: #{calls} calls, seed #{seed}",
             hang_limit: 300 + (calls / 200), thorough: calls > quick do
      threads = platform.name == "Oclgrind" ? 1 : 4 # Oclgrind cannot run commands for two threads at once.
      kernel = samples.create_kernel("add")
      ValidCalls.program
      ModelledArrays.programs
      callers = Array.new(threads) { |index| RandomCaller.new((seed * threads) + index, kernel) }
      Thread.abort_on_exception = true
      complaints = stderr_of do
        expect(callers.map { |each| Thread.new { each.run(calls / threads) } }.sum(&:value)).to be > calls / 10
      end
      expect(complaints.lines.grep_v(/unknown option/)).to be_empty
    end
  end
end
