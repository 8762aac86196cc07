# frozen_string_literal: true

require_relative "support/setup"

require "json"

RSpec.describe "a profile", :compute do
  let(:gpu) { OpenCL.compute }
  let(:kernels) { gpu.compile(File.read(SharedObjects::SAMPLES)) }
  let(:x) { gpu.zeros(1000, :int) }
  let(:report) do
    x
    gpu.profile do
      3.times { kernels.add(x, 1, global: 1000) }
      kernels.program.store(gpu.queue, [1], x, 0)
      2.times { x.to_a }
    end
  end

  def calls(report) = report.rows.to_h { |row| row.values_at(:name, :calls) }

  def trace_of(report, name = "trace.json")
    with_files do |folder|
      report.save(path = File.join(folder, name))
      JSON.parse(File.read(path, encoding: "UTF-8")).fetch("traceEvents").select { |event| event["ph"] == "X" }
    end
  end

  it "shows the programs that were built, and their time" do
    compute = OpenCL::Compute.new(ComputeSpecs.profiling_queue)
    first, second = Array.new(2) { compute.profile { (compute.array([1]) + 1).compute } }
    expect(first.builds).to match([{ name: "array_add", seconds: be_positive }])
    expect([first.to_s, second.builds]).to match([include("1 build took"), []])
  end

  describe "of a first call" do
    let(:first_call) { <<~RUBY }
      gpu = OpenCL.compute
      matrix = gpu.array([[2.0, 1.0], [1.0, 3.0]]).tap(&:to_a)
      started = Time.now
      report = gpu.profile { (matrix.dot(matrix) + 1).sort.to_a }
      p report.builds.sum { _1[:seconds] } / (Time.now - started)
    RUBY

    before { skip "only PoCL's cache is known here" unless platform.name.include?("Portable") }

    it "has builds that account for its time, and a second process makes no more code", :thorough do
      with_files do |cache|
        code = -> { Dir["#{cache}/**/*.{bc,so}"].to_h { [_1, File.mtime(_1)] } }
        expect(Float(in_child(first_call, env: { "POCL_CACHE_DIR" => cache }).out)).to be_between(0.85, 1)
        expect(code.call).not_to be_empty
        expect { in_child(first_call, env: { "POCL_CACHE_DIR" => cache }) }.not_to(change { code.call })
      end
    end
  end

  it "has a row for each kernel and transfer, from either API" do
    expect(calls(report)).to eq("add" => 3, "store" => 1, "read_buffer" => 2)
    expect(report.rows.to_h { _1.values_at(:name, :bytes) }).to include("read_buffer" => 8000, "add" => nil)
  end

  it "gives shares that add up, the longest first" do
    seconds = report.rows.map { _1[:seconds] }
    expect(seconds).to eq(seconds.sort.reverse).and all(be_positive).and have_attributes(size: 3)
    expect(report.rows.map { _1[:share] }).to match(seconds.map { be_within(1e-9).of(_1 / seconds.sum) })
  end

  it "gives the time that the Events do" do
    x
    events = nil
    rows = gpu.profile { events = Array.new(3) { kernels.add(x, 1, global: 1000) } }.rows
    expect(rows.first[:seconds]).to be_within(1e-9).of(events.sum(&:duration))
  end

  it "prints a table" do
    expect(report.inspect).to eq(report.to_s)
    expect(report.to_s).to match(/^\s*add\s+3\s.*%/).and match(/^\s*read_buffer\s+2\s/).and include("GB/s")
  end

  it "names array operations as the caller knows them" do
    x
    expect(calls(gpu.profile { [x.sum, x.sort, x.cumsum] }).keys).to include(/sum/, /sort/, /cumsum|scan/)
  end

  it "saves a Chrome trace, in microseconds" do
    events = trace_of(report, "ma trace é.json")
    expect(events.map { _1["name"] }).to eq(%w[add add add store read_buffer read_buffer])
    expect(events).to all(include("ts" => be >= 0, "dur" => be >= 0, "pid" => 0, "tid" => 0))
    expect(events.map { _1["ts"] }.min).to eq(0)
    expect(events.sum { _1["dur"] }).to be_within(0.01).of(report.rows.sum { _1[:seconds] } * 1e6)
  end

  it "keeps an expression's text as text" do
    x
    hostile = gpu.profile { gpu.map("x /* \"}], \\ é \t %s </script> \e[2J */\n + 1", x:) }
    expect(trace_of(hostile).map { _1["name"] }).to eq(hostile.rows.map { _1[:name] }).and eq(["array_map"])
    expect(hostile.to_s).to be_valid_encoding.and satisfy { !_1.include?("\e") }
  end

  it "is empty when nothing ran" do
    empty = gpu.profile { nil }
    expect([empty.rows, trace_of(empty)]).to all(be_empty)
    expect(empty.to_s).not_to include("NaN")
  end

  it "covers its own block alone, inside another or after one that raised" do
    x
    expect do
      gpu.profile do
        kernels.add(x, 1, global: 1)
        raise KeyError
      end
    end.to raise_error(KeyError)
    inner = nil
    outer = gpu.profile do
      kernels.add(x, 1, global: 1)
      inner = gpu.profile { kernels.store(x, 1, global: 1) }
      kernels.add(x, 1, global: 1)
    end
    expect([calls(inner), calls(outer)]).to eq([{ "store" => 1 }, { "add" => 2, "store" => 1 }])
  end

  it "keeps every one of many commands" do
    needs_speed
    x
    expect(calls(gpu.profile { 20_000.times { kernels.add(x, 1, global: 1) } })).to eq("add" => 20_000)
  end

  it_refuses(
    "to run without a block" => [-> { gpu.profile }, ArgumentError, "block"],
    "a queue that is not profiling" =>
      [-> { OpenCL::Compute.new(queue).profile { nil } }, OpenCL::Error::PROFILING_INFO_NOT_AVAILABLE],
    "to save into a folder that is not there" => [-> { report.save("absent/trace.json") }, Errno::ENOENT]
  )
end
