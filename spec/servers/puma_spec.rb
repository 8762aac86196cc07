# frozen_string_literal: true

require "json"
require "net/http"
require_relative "processes"

RSpec.describe "the Rack example under Puma", :thorough, hang_limit: 600 do
  include_context "with servers"

  let(:port) { free_port }
  let(:embeddings) { gpu.random(seed: 1).normal([1000, 16]) }

  # Queries, and the rows that plain Ruby finds for them.
  let(:answers) do
    rows = embeddings.to_a.map { |row| [row, Math.sqrt(row.sum(&:abs2))] }
    gpu.random(seed: 2).normal([50, 16]).to_a.map do |query|
      likeness = rows.map { |row, length| row.zip(query).sum { |a, b| a * b } / length }
      [JSON.generate(query), rows.each_index.max_by(5) { likeness[_1] }]
    end
  end

  def workers = log("puma").scan(/Worker \d \(PID: (\d+)\) booted/).flatten.map(&:to_i)
  def megabytes(pids) = pids.map { Integer(IO.popen(["ps", "-o", "rss=", "-p", _1.to_s], &:read)) / 1024.0 }

  # A connection that a stopping worker closes is made again, as any client would.
  def post(body, tries: 5)
    Net::HTTP.start("127.0.0.1", port, nil) { _1.post("/", body, "content-type" => "application/json") }
  rescue EOFError, Errno::ECONNRESET, Errno::EPIPE
    (tries -= 1).positive? ? retry : raise
  end

  # How many of so many requests, from eight threads, get the right answer.
  def right_answers(count)
    cases = answers.cycle.first(count / 8)
    threads = Array.new(8) do
      Thread.new { cases.count { |query, rows| JSON.parse(post(query).body) == { "rows" => rows } } }
    end
    threads.sum(&:value)
  end

  # The growth of each worker over 3,200 requests, after it has warmed up.
  def growth
    expect(right_answers(1400)).to eq(1400)
    before = megabytes(workers.last(2))
    expect(right_answers(3200)).to eq(3200)
    megabytes(workers.last(2)).zip(before).map { |after, earlier| after - earlier }
  end

  it "answers ten thousand requests rightly, in flat memory, through a restart of its workers" do
    embeddings.save("#{folder}/rows.npy")
    env = { "EMBEDDINGS" => "rows.npy", "PORT" => port.to_s }
    start("puma", *gem_command("puma", "-C", example("puma.rb")), env:)
    wait_for("the start of the workers") { workers.size == 2 }
    expect(log("puma")).to include("Preloading application", "Max threads: 4")
    expect(growth).to all(be < 12)

    during_restart = Thread.new { right_answers(800) }
    workers.each { Process.kill(:TERM, _1) }
    wait_for("the restart of the workers") { workers.size == 4 }
    expect(during_restart.value).to eq(800)
    expect(growth).to all(be < 12)
    expect(["[1, 2]", "{", "", JSON.generate([nil] * 16)].map { post(_1).code }).to all(eq("400"))
  end
end
