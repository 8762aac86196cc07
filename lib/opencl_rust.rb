# frozen_string_literal: true

# The entry point of the gem: loads the native library, and then the Ruby layer on top of it.

if defined?(OpenCL) && OpenCL.respond_to?(:find_type)
  raise LoadError, "the opencl_ruby_ffi gem is already loaded, and opencl_rust replaces it. Both define OpenCL, " \
                   "so remove opencl_ruby_ffi from the Gemfile, or uninstall it."
end

require "ffi"
require_relative "opencl_rust/version"

# A precompiled gem holds one native library for each Ruby version. A source install puts the library that it has built
# on the load path.
precompiled = File.join(__dir__, "opencl_rust", RUBY_VERSION[/\d+\.\d+/])
require File.directory?(precompiled) ? File.join(precompiled, "opencl_rust") : "opencl_rust/opencl_rust"

%w[
  types errors enums numeric_version options callbacks handles structs vectors pointers regions platform device context
  command_queue memory program kernel event module_functions raw_functions features check_journal
].each { |name| require_relative "opencl_rust/classic/#{name}" }

%w[compute compute/gradients compute/kernels compute/source_lines device_array struct/device_struct].each do |name|
  require_relative "opencl_rust/#{name}"
end

# An alias captures a method as it is at that moment, so the aliases are defined last.
module OpenCL
  Native.define_aliases
  private_constant :Native
end
