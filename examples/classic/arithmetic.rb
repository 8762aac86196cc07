# frozen_string_literal: true

# Integer arithmetic on the device, checked against Ruby: ruby arithmetic.rb A B
require "opencl_rust"

SOURCE = <<~C
  kernel void arithmetic(int a, int b, global long *results) {
    long wide = a;
    results[0] = wide + b;
    results[1] = wide - b;
    results[2] = wide * b;
    if (b != 0) {
      results[3] = wide / b;
      results[4] = wide % b;
    }
  }
C

a, b = operands = ARGV.map { |text| Integer(text, 10, exception: false) }
abort "usage: ruby arithmetic.rb A B, with two integers" unless operands.size == 2 && operands.all?

# C rounds a quotient towards zero, where Ruby's `/` rounds it down.
expected = { "+" => a + b, "-" => a - b, "*" => a * b }
expected.update("/" => a.quo(b).truncate, "%" => a.remainder(b)) unless b.zero?

device = OpenCL.platforms.first.devices.first
context = OpenCL.create_context(device)
queue = context.create_command_queue(device)
program = context.create_program_with_source(SOURCE).build

bytes = "\0".b * (8 * expected.size)
results = context.create_buffer(bytes.bytesize)
begin
  program.arithmetic(queue, [1], a, b, results)
rescue RangeError, OpenCL::Error => e
  abort e.message
end
queue.enqueue_read_buffer(results, bytes, blocking: true)

expected.zip(bytes.unpack("q*")) do |(sign, right), result|
  abort "#{a} #{sign} #{b} is #{right}, and the device gave #{result}" unless result == right
  puts "#{a} #{sign} #{b} = #{result}"
end
