# frozen_string_literal: true

module Signatures
  # The C functions: `OpenCL.clFinish` and its kin.
  module RawFunctions
    RAW = OpenCL.const_get(:Raw)
    NUMBERS = %w[i32 u32 u64 size].freeze
    POINTER = "type raw_pointer = (FFI::Pointer | String | Integer | _ToPtr | Proc)?"

    class << self
      include Text

      def rbs
        functions = { "the core" => RAW::CORE, **RAW::EXTENSIONS }.flat_map do |origin, signatures|
          signatures.map do |name, signature|
            described("The C function of #{origin}, unchecked.", "def self.#{name}: #{type(signature)}")
          end
        end
        file("lib/opencl_rust/classic/raw_signatures.rb",
             [described("What ffi can pass as a pointer.", POINTER), *functions, *getters])
      end

      private

      def getters
        RAW::USM.map do |owner, signatures|
          block("class #{owner}", signatures.keys.map do |name|
            described("Its platform's C function of this name.", "def #{name}: () -> Function")
          end)
        end
      end

      def type(signature)
        result, *params = signature.sub("waits", "u32 ptr ptr").split
        returned = NUMBERS.include?(result) ? "Integer" : { "void" => "nil" }.fetch(result, "FFI::Pointer")
        plain = "(#{params.map { |word| NUMBERS.include?(word) ? "int" : "raw_pointer" }.join(", ")}) -> #{returned}"
        return plain if (params & RAW::CALLBACKS.keys).empty?

        "#{plain} | (*untyped) { (*untyped) -> void } -> #{returned}"
      end
    end
  end
end
