# frozen_string_literal: true

require_relative "processes"

RSpec.describe "the Sidekiq example", :thorough, hang_limit: 600 do
  include_context "with servers"

  let(:port) { free_port }

  # PoCL then has two devices. Elsewhere both workers share the one that the specs use.
  let(:is_pocl) { platform.name == "Portable Computing Language" }
  let(:env) { { "REDIS_URL" => "redis://127.0.0.1:#{port}", "REDIS_PROVIDER" => nil } }

  def start_worker(name, number, program = example("closest_job.rb"))
    device = { "POCL_DEVICES" => "basic pthread", "OPENCL_DEVICE" => "#{OpenCL.platforms.index(platform)}:#{number}" }
    command = gem_command("sidekiq", "-c", "1", "-t", "1", "-r", program)
    start(name, *command, env: is_pocl ? env.merge(device) : env)
  end

  def parts_done(name) = log(name).scan(/part (\d+) was done on (.*)/)

  # The example's worker, which computes its first part and then stalls before it has stored that.
  def stalling_worker
    File.write(program = File.join(folder, "stalling.rb"), <<~RUBY)
      require #{example("closest_job.rb").dump}
      stalling = Module.new do
        def closest(*)
          super.to_a
          warn "halfway"
          sleep
        end
      end
      ClosestJob.singleton_class.prepend(stalling)
    RUBY
    start_worker("stalling", 0, program)
  end

  # A worker that is asked to stop puts its part back. That of a killed one is sent again, after so many seconds.
  { TERM: "600", KILL: "5" }.each do |signal, patience|
    it "gives the result of one process when a worker gets SIG#{signal} halfway through a part" do
      stream = gpu.random(seed: 1)
      points, table = [9000, 3000].map { |count| stream.integers(-9..9, [count, 8]).astype(:float) }
      { points:, table: }.each { |name, array| array.save("#{folder}/#{name}.npy") }
      start("redis", "redis-server", "--bind", "127.0.0.1", "--port", port.to_s, "--save", "")
      wait_for("the start of Redis") { log("redis").include?("Ready to accept") }
      stalling = stalling_worker
      files = %w[points.npy table.npy result.npy]
      spread = start("spread", *ruby_command(example("spread.rb"), *files, patience), env:)
      wait_for("half a part") { log("stalling").include?("halfway") }
      Process.kill(signal, stalling)
      Process.wait(stalling)
      %w[one other].each_with_index { |name, number| start_worker(name, number) }

      expect(wait_for("the merge") { Process.wait2(spread, Process::WNOHANG) }.last).to be_success
      alone = ((points[true, :new] - table)**2).sum(axis: -1).argmin(axis: 1)
      expect(gpu.load_array("#{folder}/result.npy")).to eq(alone)
      expect(parts_done("stalling")).to be_empty
      expect(parts_done("one").map(&:last) & parts_done("other").map(&:last)).to be_empty if is_pocl
    end
  end
end
