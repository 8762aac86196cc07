# frozen_string_literal: true

require "etc"
require "json"
require "rbconfig"
require "shellwords"
require "tmpdir"

# Runs RSpec in one process for each core, and sums up their results. worker.rb says how they share the specs.
class ParallelSpecs
  RSPEC = [RbConfig.ruby, "-e", "require 'rspec/core'; RSpec::Core::Runner.invoke", "--"].freeze
  WORKER = ["--require", File.join(__dir__, "worker.rb"), "--format", "ParallelWorker::Formatter"].freeze

  # Each process has a driver of its own, with its own threads and memory.
  MOST_PROCESSES = 4

  # What one process left. `loaded` counts the examples of the whole run, and is nil if the process died.
  Worker = Struct.new(:status, :files, :loaded, :examples, keyword_init: true)

  # `options` and `env` go to each RSpec process.
  def initialize(files, options: [], env: {})
    @files = files
    @options = ["--seed", ENV.fetch("SEED") { rand(65_536).to_s }, *options]
    @env = env
  end

  # Gives whether every example ran, and none failed.
  def run
    puts "Running RSpec in #{process_count} processes, with #{@options.join(" ")}"
    $stdout.flush
    started = Time.now
    @workers = Dir.mktmpdir("specs") { |folder| run_workers(folder) }
    print_summary(Time.now - started)
    @workers.reject { |worker| passed?(worker) }.each { |worker| print_failure(worker) }
    @workers.all? { |worker| passed?(worker) } && complete?
  end

  private

  def process_count = Integer(ENV.fetch("SPEC_PROCESSES") { [Etc.nprocessors, MOST_PROCESSES].min })
  def examples = @workers.flat_map(&:examples)
  def with_status(status, list = examples) = list.select { |example| example[:status] == status }
  def died?(worker) = worker.loaded.nil? || with_status(nil, worker.examples).any?
  def passed?(worker) = worker.status.success? && !died?(worker)
  def complete? = examples.any? && @workers.all? { |worker| worker.loaded == examples.size }

  def run_workers(folder)
    env = @env.merge("SPEC_WORKER_FOLDER" => folder)
    running = Array.new(process_count) { Process.detach(spawn(env, *RSPEC, *WORKER, *@options, *@files)) }
    running.map { |waiter| read_worker(waiter.value, folder) }
  ensure
    running&.each(&:join) # After Ctrl-C too, the workers need the folder until they end.
  end

  def read_worker(status, folder)
    report, files = %w[report files].map { |kind| File.join(folder, "#{status.pid}.#{kind}") }
    results = File.exist?(report) ? JSON.parse(File.read(report, encoding: "UTF-8"), symbolize_names: true) : {}
    Worker.new(status:, files: File.exist?(files) ? File.readlines(files, chomp: true) : [], examples: [], **results)
  end

  def print_summary(seconds)
    skipped = with_status("pending")
    reasons = skipped.map { |example| example[:reason] }.tally.sort.map { |reason, count| "#{reason} (#{count})" }
    puts "", ""
    print_list "Skipped:", reasons
    print_list "Slowest files:", slowest_files
    puts "#{examples.size} examples, #{with_status("failed").size} failures, #{skipped.size} skipped, " \
         "in #{seconds.round} s"
    puts "The run is not complete." unless complete?
  end

  def slowest_files
    times = examples.group_by { _1[:file] }.transform_values { |list| list.sum { _1[:seconds] } }
    times.max_by(5, &:last).map { |file, seconds| "#{file} (#{seconds.round} s)" }
  end

  def print_failure(worker)
    puts
    puts "A process died in #{worker.files.last || "its start"}: #{worker.status}" if died?(worker)
    failures = with_status("failed", worker.examples)
    print_list("Failed:", failures.map { |example| "rspec '#{example[:id]}' # #{example[:description]}" })
    print_list "To repeat what that process ran, in the same order:", [repeat_command(worker)]
  end

  def repeat_command(worker)
    files = worker.files.empty? ? @files : worker.files.uniq
    "rspec #{(@options + files).shelljoin}"
  end

  def print_list(title, lines)
    puts title, lines.map { |line| "  #{line}" }, "" if lines.any?
  end
end
