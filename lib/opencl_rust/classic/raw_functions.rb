# frozen_string_literal: true

require_relative "raw_signatures"

# The C functions themselves, through ffi: `OpenCL.clFinish(queue)`. None of the binding's checks apply to them.
module OpenCL
  # Binds each raw function on first use.
  module Raw
    TYPES = {
      "i32" => :int32, "u32" => :uint32, "u64" => :uint64, "size" => :size_t, "ptr" => :pointer, "void" => :void,
      "string" => :string, "waits" => %i[uint32 pointer pointer], "Queue" => CommandQueue
    }.freeze

    @functions = {}

    class << self
      # The ffi function for a name of the core API.
      def core(name)
        library = Native.library_name # It also refuses a forked child.
        @functions[name] ||= begin
          @library ||= FFI::DynamicLibrary.open(library, FFI::DynamicLibrary::RTLD_LAZY)
          bind(CORE.fetch(name), @library.find_function(name.to_s)) or lacking("the OpenCL library has no #{name}")
        end
      end

      # The ffi function of an extension, from the platform that `subject` belongs to, or else from the first platform
      # that has one of the `extensions`.
      def extension(name, signature, extensions, subject)
        owner = platform_of(subject)
        @functions[[name, owner]] ||= begin
          able = (owner ? [owner] : OpenCL.platforms).find { |platform| Native.offers?(platform, extensions) }
          bind(signature, able && Native.function_address(able, name)) or lacking("#{name} needs #{extensions.first}")
        end
      end

      # The ffi function at `address`, or nil if that is 0.
      def at(address, result, params, options)
        Function.new(result, params, FFI::Pointer.new(address), options) unless address.zero?
      end

      private

      def platform_of(subject) = subject.is_a?(Platform) ? subject : (subject.platform if subject.is_a?(Handle))

      # Makes an ffi function that gives up the GVL during a call. A handle that it returns is a bare pointer, which the
      # caller owns.
      def bind(signature, address)
        result, *params = types(signature)
        at(address.to_i, result.is_a?(Class) ? :pointer : result, params, { blocking: true })
      end

      def types(signature)
        signature.split.flat_map do |word|
          next TYPES.fetch(word) { OpenCL.const_get(word) } unless CALLBACKS.key?(word)

          FFI::CallbackInfo.new(FFI::Type::VOID, types(CALLBACKS[word]).map { |type| OpenCL.find_type(type) })
        end
      end

      def lacking(reason) = raise(Error::INVALID_OPERATION, "INVALID_OPERATION (-59): #{reason}")
    end
  end
  private_constant :Raw

  Raw::CORE.each_key { |name| define_singleton_method(name) { |*args, &block| Raw.core(name).call(*args, &block) } }

  Raw::EXTENSIONS.each do |extension, functions|
    functions.each do |name, signature|
      define_singleton_method(name) { |*args| Raw.extension(name, signature, [extension], args.first).call(*args) }
    end
  end

  usm = %w[cl_intel_unified_shared_memory cl_intel_unified_shared_memory_preview]
  Raw::USM.each do |owner, functions|
    functions.each do |name, signature|
      const_get(owner).define_method(name) do
        Raw.extension(name, signature, usm, self)
      end
    end
  end

  class << self
    def get_extension_function(name, result, params, options = {})
      Raw.at(_function_address(name), result, params, options)
    end

    def get_extension_function_for_platform(platform, name, result, params, options = {})
      Raw.at(Native.function_address(platform, name), result, params, options)
    end

    def attach_extension_function(name, result, params, options = {})
      function = get_extension_function(name, result, params, options)
      function ? function.attach(self, name.to_s) : warn("opencl_rust: could not find extension function #{name}")
    end
  end

  # Extension functions are found per platform.
  class Platform
    def get_extension_function(name, result, params, options = {})
      Raw.at(Native.function_address(self, name), result, params, options)
    end
  end
end
