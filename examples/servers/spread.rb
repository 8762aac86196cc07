# frozen_string_literal: true

# Spreads a job over the workers of closest_job.rb, and merges its parts:
#   ruby spread.rb POINTS.npy TABLE.npy RESULT.npy [SECONDS_OF_PATIENCE]
require "securerandom"
require_relative "closest_job"

abort "usage: ruby spread.rb POINTS.npy TABLE.npy RESULT.npy [SECONDS_OF_PATIENCE]" unless ARGV.size.between?(3, 4)
part_size = 2048
patience = Float(ARGV.fetch(3, 60))

gpu = OpenCL.compute
points, table = ARGV.first(2).map { gpu.load_array(_1) }
parts = points.split((part_size...points.shape[0]).step(part_size).to_a)

shelf = Shelf.new(key = "closest #{SecureRandom.uuid}")
shelf["table"] = table
parts.each_with_index { |part, number| shelf["points #{number}"] = part }

# A worker that is killed takes its part with it. So when no result comes for a while, the missing ones are sent again.
missing = [*0...parts.size]
deadline = Time.now
until missing.empty?
  if Time.now >= deadline
    missing.each { |part| ClosestJob.perform_async(key, part) }
    deadline = Time.now + patience
  end
  sleep 0.05
  names = shelf.names
  deadline = Time.now + patience if missing.reject! { names.include?("result #{_1}") }
end

gpu.concatenate(Array.new(parts.size) { shelf["result #{_1}"] }).save(ARGV[2])
shelf.clear
