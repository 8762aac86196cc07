# frozen_string_literal: true

RSpec.describe "an unknown option" do
  let(:buffer) { buffer_of(ints(1)) }

  it "warns with the call site and the nearest right name, and the call goes on" do
    warning = stderr_of { queue.enqueue_read_buffer(buffer, zeros(4), blokcing: true).wait }
    expect(warning).to include("#{__FILE__}:#{__LINE__ - 1}", "blokcing", "blocking")
  end

  it "warns once for each call site and key" do
    warnings = stderr_of do
      3.times { context.create_buffer(4, flag: 1, hots_ptr: nil) }
      3.times { OpenCL.create_buffer(context, 4, flag: 1) }
    end
    expect(warnings.scan(/\b(flag|hots_ptr)\b/).flatten.tally).to eq("flag" => 2, "hots_ptr" => 1)
  end

  it "warns in a call by name" do
    expect(stderr_of { samples.add(queue, [1], buffer, 1, local_size: [1]) }).to include(__FILE__, "local_work_size")
  end

  it "warns of a String where a Symbol belongs" do
    expect(stderr_of { context.create_buffer(4, "flags" => 1) }).to include('"flags"', ":flags")
  end

  it "leaves the caller's Hash as it was" do
    options = { blocking: true, offset: 0, other: 1 }
    read = -> { stderr_of { queue.enqueue_read_buffer(buffer, zeros(4), options) } }
    read.call
    expect(options).to eq(blocking: true, offset: 0, other: 1)
    options.freeze
    expect(&read).not_to raise_error
  end
end
