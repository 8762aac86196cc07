# frozen_string_literal: true

# Asks the driver through the C functions, for answers that differ from driver to driver.
module DriverAnswers
  # The bytes that a `clGet...Info` function gives. `arguments` are its handles and then the query.
  def driver_bytes(function, *arguments)
    size = FFI::MemoryPointer.new(:size_t)
    bytes = FFI::MemoryPointer.new(1 << 16)
    status = OpenCL.public_send(function, *arguments, bytes.size, bytes, size)
    raise "#{function} gave the status #{status}" unless status.zero?

    bytes.read_bytes(size.read(:size_t))
  end

  # The same for an unsigned number of 32 or 64 bits.
  def driver_number(...) = driver_bytes(...).then { |bytes| bytes.unpack1(bytes.bytesize == 4 ? "L" : "Q") }
end
