# frozen_string_literal: true

require_relative "../support/setup"

RSpec.describe "an error that a scope finds late", :compute do
  let!(:x) { gpu.array([10, 20, 30]) }
  let!(:bad) { gpu.array([0, 7]) }

  # What the block gives, from a scope that is still open in a fiber of its own.
  def escaped = (@scopes = Enumerator.new { |out| gpu.scope { out << yield } }).next

  # Runs the block in a scope, which is then left by calling `ending`.
  def scope_ending_in(ending)
    gpu.scope do
      yield
      ending.call
    end
  end

  {
    "an index" => [-> { x[bad] }, IndexError],
    "a divisor" => [-> { x[1..] / bad }, ZeroDivisionError],
    "a parameter" => [-> { gpu.random.poisson(bad - 1, 2) }, ArgumentError]
  }.each do |name, (work, error)|
    it "is raised for #{name} by each read of what depends on it, and by no other" do
      result, unrelated = escaped { [instance_exec(&work) + 1, x + 1] }
      2.times { expect { result.to_a }.to raise_error(error) }
      Thread.new { expect { result.sum }.to raise_error(error) }.join
      gpu.finish
      expect([unrelated.to_a, x.to_a, bad.to_a]).to eq([[11, 21, 31], [10, 20, 30], [0, 7]])
    end

    it "is raised for #{name} by the end of the scope, even if nothing reads the result" do
      expect { scope_ending_in(-> {}) { instance_exec(&work) } }.to raise_naming(error, "in this scope")
    end
  end

  it "is raised for a part of the result that the bad index is not in" do
    expect { gpu.scope { x[bad][0..0] * 2 } }.to raise_error(IndexError)
  end

  {
    "a sort" => -> { _1.sort }, "a running total" => -> { _1.cumsum }, "a product" => -> { _1.dot(gpu.eye(2, :int)) },
    "a copy" => -> { _1.dup }, "a join" => -> { gpu.concatenate([_1] * 5) },
    "a write" => ->(values) { gpu.zeros(3, :int).tap { _1[1..] = values } }
  }.each do |name, work|
    it "passes through #{name}" do
      result = escaped { instance_exec(x[bad], &work) }
      expect { result.to_a }.to raise_error(IndexError)
    end
  end

  it "is raised by the classic API" do
    result = escaped { x[bad] }
    expect { gpu.queue.enqueue_read_buffer(result, zeros(8)) }.to raise_error(IndexError)
    expect { samples.add(gpu.queue, [2], result, 1) }.to raise_error(IndexError)
    expect { result.buffer }.to raise_error(IndexError)
  end

  it "stays with an array that it was written into, until all of that is written again" do
    total = gpu.zeros(2, :int)
    expect { gpu.scope { total[true] = total + x[bad] } }.to raise_error(IndexError)
    expect { total.to_a }.to raise_error(IndexError)
    expect(total.fill(3).to_a).to eq([3, 3])
  end

  it "is raised however the scope ends" do
    expect { loop { scope_ending_in(-> { raise StopIteration }) { x[bad] } } }
      .to raise_error(an_instance_of(IndexError) & having_attributes(cause: be_a(StopIteration)))
    expect { gpu.scope { break x[bad] } }.to raise_error(IndexError)
    expect { catch { |tag| scope_ending_in(-> { throw tag }) { x[bad] } } }.to raise_error(IndexError)
  end

  it "is not raised again by the end of a scope that has rescued it" do
    rescued = gpu.scope do
      x[bad].to_a
    rescue IndexError => e
      e
    end
    expect(rescued).to be_a(IndexError)
  end

  it "is found among thousands of sound indices", :thorough do
    needs_speed
    good = gpu.array([0, 2])
    loop_over = ->(lists) { gpu.scope { lists.reduce(0) { |sum, list| sum + x[list] } } }
    expect(loop_over[[good] * 5000].to_a).to eq([50_000, 150_000])
    expect { loop_over[[good, bad, *[good] * 600]] }.to raise_error(IndexError)
  end

  it "is not looked for among indices that cannot be bad" do
    profiled = OpenCL::Compute.new(ComputeSpecs.profiling_queue)
    rows = profiled.array([[1, 9], [8, 2]])
    report = profiled.profile { profiled.scope { rows[rows.argmax(axis: 1)] } }
    expect(report.rows.map { _1[:name] }).to all(start_with("array"))
  end

  it "is looked for again once those indices have been written" do
    places = gpu.array([[1, 9], [8, 2]]).argmax(axis: 1)
    places[0] = 7
    expect { x[places] }.to raise_error(IndexError)
  end

  it "does not wait for a divisor behind a user event" do
    skip_on(/Oclgrind/, "blocks in a flush of gated work")
    divisors = gpu.array([1, 1])
    quotients = gated do |gate|
      samples.add(gpu.queue, [1], divisors, -1, event_wait_list: gate)
      6 / divisors
    end
    expect(x.to_a).to eq([10, 20, 30])
    expect { quotients.to_a }.to raise_error(ZeroDivisionError)
  end
end
