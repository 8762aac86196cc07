# frozen_string_literal: true

RSpec.describe "Events that are used early, late and never" do
  rounds = Integer(ENV.fetch("RANDOM_CALLS", 30_000)) / 1000
  seed = Integer(ENV.fetch("RANDOM_SEED", 1))

  # Each way of waiting for an Event.
  def uses
    [->(event) { event.wait },
     ->(event) { event.dup.wait },
     ->(event) { OpenCL::Event.new(event.to_ptr).wait },
     ->(event) { new_queue.enqueue_marker(event.tap { _1.command_queue.flush }).wait },
     ->(event) { Queue.new.tap { |done| event.set_callback(0) { done << true }.command_queue.flush }.pop }]
  end

  # Each command adds 1 to a counter of its own, which must be 1 as soon as its Event has ended.
  def round(random, through, reader)
    count = random.rand(1..150)
    counters = Array.new(count) { buffer_of(ints(0)) }
    events = counters.map { |counter| samples.add(through, [1], counter, 1) }
    gated { |gate| through.enqueue_marker(gate) } if random.rand(8).zero?
    GC.start(full_mark: false) if random.rand(8).zero?
    Array.new(random.rand(4)) { random.rand(count) }.map do |index|
      uses.sample(random:).call(events[index])
      ints_in(counters[index], through: reader).first
    end
  end

  it_alone "end no sooner than their commands: #{rounds} rounds, seed #{seed}", hang_limit: 300 + (rounds / 5) do
    threads = platform.name == "Oclgrind" ? 1 : 3 # Oclgrind cannot run commands for two threads at once.
    shared = new_queue
    samples
    workers = Array.new(threads) do |index|
      random = Random.new((seed * threads) + index)
      reader = new_queue
      Thread.new { Array.new(rounds) { round(random, shared, reader) } }
    end
    expect(workers.flat_map(&:value).flatten.uniq).to eq([1])
  end
end
