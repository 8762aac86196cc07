# frozen_string_literal: true

require "support/valid_calls"

RSpec.describe "every entry point" do
  let(:calls) { ValidCalls.new }

  # How each call ends when `replacement` stands for a value that the pattern matches: "call place" => outcome.
  def outcomes(pattern, &replacement)
    calls.all.flat_map { |call| [call].product(call.places) }.filter_map do |call, place|
      value = call.value_at(place)
      ["#{call} #{place}", outcome_of(call.with(place, replacement.call(value)))] if pattern === value # rubocop:disable Style/CaseEquality
    end
  end

  def outcome_of(call)
    call.run
    :accepted
  rescue StandardError => e
    e
  ensure
    calls.queue.finish
  end

  def expect_each(outcomes, matcher)
    expect(outcomes).not_to be_empty
    expect(outcomes.reject { |_, outcome| matcher === outcome }).to be_empty # rubocop:disable Style/CaseEquality
  end

  it_alone "takes its valid call" do
    expect_each(calls.all.map { |call| [call.to_s, outcome_of(call)] }, :accepted)
  end

  it_alone "survives any value in any place, and leaves its queue working" do
    stderr_of do
      calls.all.product(calls.odd_values) do |call, value|
        call.places.each { |place| outcome_of(call.with(place, value)) unless ValidCalls.endless?(call, place, value) }
      end
    end
    expect(ints_in(buffer_of(ints(7)), through: calls.queue)).to eq([7])
  end

  it_alone "refuses a handle of the wrong class with a TypeError" do
    handle = ->(value) { value.respond_to?(:reference_count) }
    expect_each(outcomes(handle) { platform }, be_a(TypeError))
  end

  it_alone "refuses a handle as host memory" do
    expect_each(outcomes(FFI::MemoryPointer) { context }, be_a(TypeError) | be_a(ArgumentError))
  end

  it_alone "refuses a released memory object" do
    expect_each(outcomes(OpenCL::Mem) { |mem| mem.dup.tap(&:release) },
                be_a(OpenCL::Error) & having_attributes(message: /released/))
  end

  it_alone "refuses a buffer of another context" do
    expect_each(outcomes(OpenCL::Buffer) { ValidCalls.other_context.create_buffer(64) }, OpenCL::Error::INVALID_CONTEXT)
  end

  it_alone "refuses host memory that is too small" do
    expect_each(outcomes(FFI::MemoryPointer) { FFI::MemoryPointer.new(3) },
                be_a(OpenCL::Error::INVALID_VALUE) | be_a(OpenCL::Error::INVALID_HOST_PTR))
  end

  it_alone "refuses a failed event to wait for" do
    expect_each(outcomes(OpenCL::Event) { context.create_user_event.set_status(-5) },
                OpenCL::Error::EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
  end

  { "negative" => -4, "huge" => (2**63) + 4, "wrapping" => (2**64) - 4 }.each do |kind, number|
    it_alone "refuses a #{kind} size, offset, origin or pitch" do
      geometry = ->(value) { value.is_a?(Array) && value.size == 3 }
      spoilt = outcomes(Integer) { number }.select { |label, _| label.match?(/size|offset|pitch|create_image.* \d/) } +
               outcomes(geometry) { |axes| [axes[0], number, axes[2]] }
      expect_each(spoilt, be_a(OpenCL::Error))
    end
  end

  it_alone "refuses a number past 64 bits with a RangeError" do
    expect_each(outcomes(Integer) { 2**64 }, be_a(RangeError))
  end

  it_alone "warns of an unknown option, and carries on" do
    warned = calls.all.select(&:options).each_with_index.map do |call, index|
      [call.to_s, stderr_of { call.with(:"unknown_#{index}", 1).run }]
    end
    expect_each(warned, /unknown_\d+/)
  end
end
