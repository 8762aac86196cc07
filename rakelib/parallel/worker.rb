# frozen_string_literal: true

require "json"

# For `rspec --require`: makes that process one of the workers of ParallelSpecs.
#
# Every worker loads the same specs and goes through their top-level groups in the same order. It runs those that no
# other worker has claimed. A whole group stays in one process, so its examples share the kernels that they build.
module ParallelWorker
  FOLDER = ENV.fetch("SPEC_WORKER_FOLDER")

  # Takes the place of RSpec's `run` for a group.
  module Claiming
    def run(reporter)
      return super unless top_level?
      return true unless ParallelWorker.claim(self)

      super
    end
  end

  # Prints a dot for each example, and leaves a report for ParallelSpecs at the end.
  class Formatter
    RSpec::Core::Formatters.register(self, :example_passed, :example_pending, :example_failed, :message, :dump_summary)

    def initialize(output)
      @output = output
      @output.sync = true
    end

    def example_passed(_notification) = @output.print(".")
    def example_pending(_notification) = @output.print("*")
    def message(notification) = @output.puts(notification.message)

    # A failure is shown at once, so that it is not lost if the process dies later.
    def example_failed(notification) = @output.print("\n#{notification.fully_formatted("FAILED")}\n")

    def dump_summary(summary)
      report = { loaded: RSpec.world.example_count, examples: summary.examples.map { |example| describe(example) } }
      File.write(File.join(FOLDER, "#{Process.pid}.report"), JSON.generate(report))
    end

    private

    def describe(example)
      result = example.execution_result
      { id: example.id, file: example.metadata[:rerun_file_path], description: example.full_description.scrub,
        status: result.status, reason: result.pending_message&.scrub, seconds: result.run_time }
    end
  end

  # Only one process can create a group's file. Each worker also lists the spec files that it has begun.
  def self.claim(group)
    File.open(File.join(FOLDER, "#{group.name}.claim"), File::WRONLY | File::CREAT | File::EXCL).close
    return false if group.descendant_filtered_examples.empty?

    File.write(File.join(FOLDER, "#{Process.pid}.files"), "#{group.file_path}\n", mode: "a")
    true
  rescue Errno::EEXIST
    false
  end
end

RSpec::Core::ExampleGroup.singleton_class.prepend(ParallelWorker::Claiming)
RSpec.configure { |config| config.silence_filter_announcements = true }
