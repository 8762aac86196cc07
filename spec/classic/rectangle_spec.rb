# frozen_string_literal: true

RSpec.describe "rectangular transfers" do
  let(:source) { noise(1024, 1) }
  let(:target) { noise(1024, 2) }
  let(:region) { [5, 3, 2] }
  let(:from) { { origin: [1, 2, 1], row_pitch: 11, slice_pitch: 77 } }
  let(:to) { { origin: [3, 1, 2], row_pitch: 16, slice_pitch: 96 } }

  def named(prefix, layout) = layout.transform_keys { |key| :"#{prefix}_#{key}" }

  # The target after a copy on the host.
  def expected
    [*0...region[1]].product([*0...region[2]]).each_with_object(target.dup) do |row, bytes|
      bytes[start(to, *row), region[0]] = source[start(from, *row), region[0]]
    end
  end

  def start(layout, row, slice)
    x, y, z = layout[:origin]
    x + ((y + row) * layout[:row_pitch]) + ((z + slice) * layout[:slice_pitch])
  end

  in_both_forms do
    { "src" => "dst", "buffer" => "host" }.each do |device_side, host_side|
      it "read with #{device_side}_ and #{host_side}_ origins and pitches" do
        options = { **named(device_side, from), **named(host_side, to), blocking: true }
        via(queue).enqueue_read_buffer_rect(buffer_of(source), host = target.dup, region, options)
        expect(host).to eq(expected)
      end
    end

    { "src" => "dst", "host" => "buffer" }.each do |host_side, device_side|
      it "write with #{host_side}_ and #{device_side}_ origins and pitches" do
        options = { **named(host_side, from), **named(device_side, to) }
        via(queue).enqueue_write_buffer_rect(buffer = buffer_of(target), source, region, options)
        expect(bytes_in(buffer)).to eq(expected)
      end
    end

    it "copy with each origin and pitch" do
      options = { **named("src", from), **named("dst", to) }
      via(queue).enqueue_copy_buffer_rect(buffer_of(source), buffer = buffer_of(target), region, options)
      expect(bytes_in(buffer)).to eq(expected)
    end
  end

  it "pad a short region with 1 and a short origin with 0, and pack the host's rows" do
    queue.enqueue_read_buffer_rect(buffer_of("abcdefghijkl"), host = zeros(4), [2, 2],
                                   src_origin: [1], src_row_pitch: 4, blocking_read: true)
    expect(host).to eq("bcfg")
  end

  it "prefer src_ and dst_ options to buffer_ and host_ ones" do
    queue.enqueue_read_buffer_rect(buffer_of("abcd"), host = zeros(1), [1],
                                   src_origin: [2], buffer_origin: [1], blocking: true)
    expect(host).to eq("c")
  end

  it "need no host memory past the end of the last row" do
    queue.enqueue_read_buffer_rect(buffer_of("abcd"), host = +"......", [2, 2], dst_row_pitch: 4, blocking: true)
    expect(host).to eq("ab..cd")
  end

  it "give the origins, region and pitches when they fail" do
    options = { **named("src", from), **named("dst", to) }
    expect { queue.enqueue_copy_buffer_rect(buffer_of(source), buffer_of(zeros(64)), region, options) }
      .to raise_cl(:INVALID_VALUE, /1, 2, 1/, /3, 1, 2/, /5, 3, 2/, /11/, /77/, /16/, /96/)
  end
end
