# frozen_string_literal: true

require "tmpdir"

# Reads valgrind's XML report, and keeps what the gem can be blamed for.
module Memcheck
  OPTIONS = %w[--xml=yes --leak-check=full --show-leak-kinds=definite --undef-value-errors=no --num-callers=40
               --child-silent-after-fork=yes --fair-sched=yes --error-limit=no].freeze

  # The gem leaves the driver's objects alone at exit, which would read as leaks. So the process ends before that.
  RUNNER = "require 'rspec/core'; status = RSpec::Core::Runner.run(ARGV); GC.start; $stdout.flush; exit!(status)"

  def self.faults(report) = report.scan(%r{<error>.*?</error>}m).select { |error| ours?(error) }

  # Whether the gem made the access or the allocation, or anyone used freed memory. Ruby's own frames do not count,
  # nor do the dynamic loader's, whose `strncmp` reads whole words past the end of a string.
  def self.ours?(error)
    return false unless error.match?(/<kind>(Invalid|Mismatched|Leak_Definitely)/)

    objects = error[%r{<stack>.*?</stack>}m].scan(%r{<obj>(.*?)</obj>}).flatten
    nearest = objects.grep(%r{opencl_rust\.so|(ruby|ld-linux)[^/]*\z}).first
    nearest.to_s.end_with?("opencl_rust.so") || error.match?(/<auxwhat>.* inside a block .* free'd/)
  end

  def self.summary(error) = error.scan(/<(?:what|text|auxwhat|fn)>(.*?)</).flatten.first(16).join("\n    ")
end

desc "Make 5 million random calls from several threads; RANDOM_CALLS and RANDOM_SEED change them"
task soak: :compile do
  rspec(*Dir["spec/safety/random_*_spec.rb"], env: { "RANDOM_CALLS" => ENV.fetch("RANDOM_CALLS", "5000000") })
end

desc "Run the lifetime specs under valgrind, and fail on the gem's invalid accesses and leaks"
task memcheck: :compile do
  Dir.mktmpdir do |folder|
    report = File.join(folder, "memcheck.xml")
    sh({ "HANG_LIMIT" => "3600" }, "valgrind", *Memcheck::OPTIONS, "--xml-file=#{report}", FileUtils::RUBY,
       "-e", Memcheck::RUNNER, "--", "--tag", "~alone", "spec/safety/lifetime_spec.rb", "spec/safety/string_spec.rb")
    faults = Memcheck.faults(File.read(report).scrub)
    abort faults.map { |fault| Memcheck.summary(fault) }.join("\n\n") if faults.any?
    puts "valgrind found no invalid access and no leak in the gem"
  end
end
