# frozen_string_literal: true

# One part of a large job: for each of some points, the closest row of a table. Start a worker for each device:
#   OPENCL_DEVICE=0:0 sidekiq -c 1 -r ./closest_job.rb
require "opencl_rust"
require "sidekiq"
require "stringio"

# The arrays of one job, as `.npy` bytes in Redis. They go when nobody has added to them for a day.
class Shelf
  SECONDS = 24 * 60 * 60

  def initialize(key)
    @key = key
  end

  def [](name) = Sidekiq.redis { _1.hget(@key, name) }&.then { OpenCL.compute.load_array(StringIO.new(_1)) }
  def names = Sidekiq.redis { _1.hkeys(@key) }
  def clear = Sidekiq.redis { _1.del(@key) }

  def []=(name, array)
    array.save(bytes = StringIO.new("".b))
    Sidekiq.redis { _1.hset(@key, name, bytes.string) }
    Sidekiq.redis { _1.expire(@key, SECONDS) }
  end
end

# A part gives the same result however often it runs, so doing one again is safe.
class ClosestJob
  include Sidekiq::Worker

  # The squared distance, less the point's own squared length, which is the same for every row.
  def self.closest(points, table) = ((table**2).sum(axis: 1) - (2 * points.dot(table.transpose))).argmin(axis: 1)

  def perform(key, part)
    shelf = Shelf.new(key)
    OpenCL.compute.scope do
      points = shelf["points #{part}"] or next
      shelf["result #{part}"] = ClosestJob.closest(points, shelf["table"])
      logger.info("part #{part} was done on #{OpenCL.compute.device.name}")
    end
  end
end
