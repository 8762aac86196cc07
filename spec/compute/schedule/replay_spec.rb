# frozen_string_literal: true

require_relative "../support/setup"

RSpec.describe "arrays in a recording", :compute do
  let(:x) { gpu.array([1.0, 2.0]) }

  def record(&) = gpu.queue.record(&)

  it "draw at each replay what the block would draw if it ran again" do
    noise = gpu.zeros(7)
    runs = [true, false].map do |is_recorded|
      random = gpu.random(seed: 1)
      step = -> { noise[true] = random.uniform(7) - random.normal(7) }
      replay = is_recorded ? record { step.call }.dup.method(:enqueue) : step
      Array.new(3) { [replay.call && noise.to_a, random.uniform(3).to_a] }
    end
    expect(runs.first).to eq(runs.last)
  end

  it "repeat the numbers of a seed that the block gives, and of no other" do
    drawn = nil
    step = record { drawn = [gpu.random(seed: 1), gpu.random].map { _1.uniform(4) } }
    expect(Array.new(3) { step.enqueue && drawn.map(&:to_a) }.transpose.map { _1.uniq.size }).to eq([1, 3])
  end

  it "raise when they are used before the first replay" do
    doubled = quadrupled = nil
    first = x.then { |given| record { doubled = given * 2 } }
    second = record { quadrupled = doubled * 2 }
    [-> { doubled.to_a }, -> { doubled[1..] + 1 }, -> { doubled.buffer }, -> { doubled[0] = 1 }].each do |use|
      expect(&use).to raise_cl(:INVALID_OPERATION, "made inside record")
    end
    expect(doubled.inspect).to include("awaits a replay")
    expect { second.enqueue }.to raise_cl(:INVALID_OPERATION, "enqueue that one first")
    [first, second].each(&:enqueue)
    expect(quadrupled.to_a).to eq([4, 8])
  end

  it "are refused as the new value of a variable whose array was read" do
    total = @total = x
    other = x.dup
    state = { layers: [Struct.new(:weights).new(x)] }
    {
      "total" => proc { total += 1 }, "@total" => proc { @total *= 2 },
      "state[:layers][0].weights" => proc { state[:layers][0].weights -= 1 },
      "other" => proc { other = x.tap { _1[true] = other } }
    }.each do |name, step|
      expect { record(&step) }.to raise_naming(ArgumentError, "#{name}[true] = ...")
    end
  end

  it "go on from step to step when they are written in place" do
    total = x
    scratch = x.dup
    step = record { total[true] = (scratch = total + 1) }
    3.times { step.enqueue }
    expect([total.to_a, scratch.to_a]).to all(eq([4, 5]))
  end

  it "raise for an integer over 0 at the next read, once" do
    divisors = gpu.array([1, 2])
    quotients = nil
    step = record { quotients = 6 / divisors }
    expect(step.enqueue && quotients.to_a).to eq([6, 3])
    divisors[0] = 0
    expect { step.enqueue && quotients.to_a }.to raise_naming(ZeroDivisionError, "replay")
    expect { step.enqueue && gpu.finish }.to raise_error(ZeroDivisionError)
    divisors[0] = 3
    expect(step.enqueue && quotients.to_a).to eq([2, 3])
  end

  it "gather, scatter and count by indices on the device, and raise for a bad one at the next read" do
    from, to = [[1, 1, 0], [0, 1, 1]].map { gpu.array(_1) }
    values = x
    step = record { values[true] = gpu.zeros(2).scatter_add(to, values[from]) / to.bincount(size: 2) }
    2.times { step.enqueue }
    expect(x.to_a).to eq([1.5, 1.75])
    [from, to].each do |indices|
      indices[0] += 7
      expect { step.enqueue && x.to_a }.to raise_error(IndexError)
      indices[0] -= 7
    end
    expect { step.enqueue && gpu.finish }.not_to raise_error
  end

  it "do not wait for a divisor behind a user event" do
    skip_on(/Oclgrind/, "blocks in a flush of gated work")
    divisors = gpu.array([1, 1])
    quotients = gated do |gate|
      samples.add(gpu.queue, [1], divisors, -1, event_wait_list: gate)
      6 / divisors
    end
    expect { quotients.to_a }.to raise_error(ZeroDivisionError)
  end
end
