# frozen_string_literal: true

# Answers nearest-neighbour queries over the rows of a matrix:
#   EMBEDDINGS=rows.npy puma -C puma.rb
#   curl -d '[0.5, 1, -2]' http://127.0.0.1:9292/
require "json"
require "opencl_rust"

# The Rack application.
class Nearest
  COUNT = 5
  LONGEST_QUERY = 1 << 20

  def initialize(path)
    @path = path
    @loading = Mutex.new
  end

  def call(env)
    query = JSON.parse(env["rack.input"]&.read(LONGEST_QUERY).to_s)
    width = rows.shape[1]
    is_vector = query.is_a?(Array) && query.size == width && query.all?(Numeric)
    is_vector ? answer(200, rows: nearest(query)) : answer(400, error: "post a JSON list of #{width} numbers")
  rescue JSON::ParserError
    answer(400, error: "that is not JSON")
  end

  private

  # Drivers do not survive a fork, so each worker loads the matrix at its first request.
  def rows
    @loading.synchronize do
      @rows ||= OpenCL.compute.load_array(@path).then { _1 / _1.norm(axis: 1, keepdims: true) }.compute
    end
  end

  # The scope gives the memory of this request's arrays back at once.
  def nearest(query) = OpenCL.compute.scope { rows.dot(query.map(&:to_f)).argmax(COUNT).to_a }

  def answer(status, body) = [status, { "content-type" => "application/json" }, [JSON.generate(body)]]
end

run Nearest.new(File.expand_path(ENV.fetch("EMBEDDINGS")))
