# frozen_string_literal: true

# A SPIR-V module, so that no assembler is needed: `kernel void answer(global uint *out) { *out = constant; }`,
# where the constant is 42 unless specialization constant 1 is set.
module SpirvSample
  HEADER = [0x07230203, 0x00010000, 0, 9, 0].freeze
  INSTRUCTIONS = [
    [17, 4], [17, 6], [14, 2, 2],           # capabilities Addresses and Kernel, 64-bit OpenCL memory
    [15, 6, 6, *"answer\0\0".unpack("L*")], # the entry point is %6
    [71, 5, 1, 1],                          # %5 has SpecId 1
    [19, 1], [21, 2, 32, 0],                # %1 void, %2 uint
    [32, 3, 5, 2], [33, 4, 1, 3],           # %3 global uint*, %4 the function's type
    [50, 2, 5, 42],                         # %5 the constant
    [54, 1, 6, 0, 4], [55, 3, 7], [248, 8], # %6 the function, %7 its parameter, %8 its block
    [62, 7, 5], [253], [56]                 # store, return, end
  ].freeze
  BYTES = (HEADER + INSTRUCTIONS.flat_map { |code, *operands| [((operands.size + 1) << 16) | code, *operands] })
          .pack("L*").freeze
end
