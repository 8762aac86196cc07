# frozen_string_literal: true

if defined?(OpenCL) && OpenCL.respond_to?(:find_type)
  raise LoadError, "the opencl_ruby_ffi gem is already loaded, and opencl_rust replaces it. Both define OpenCL, " \
                   "so remove opencl_ruby_ffi from the Gemfile, or uninstall it."
end

require "ffi"
require_relative "opencl_rust/version"

# A precompiled gem holds one library for each Ruby. A source install puts its own on the load path.
precompiled = File.join(__dir__, "opencl_rust", RUBY_VERSION[/\d+\.\d+/])
require File.directory?(precompiled) ? File.join(precompiled, "opencl_rust") : "opencl_rust/opencl_rust"

%w[
  types errors enums numeric_version options callbacks handles structs vectors pointers regions platform device context
  command_queue memory program kernel event module_functions raw_functions features check_journal
].each { |name| require_relative "opencl_rust/classic/#{name}" }

%w[compute compute/gradients compute/kernels compute/source_lines device_array struct/device_struct].each do |name|
  require_relative "opencl_rust/#{name}"
end

# An alias captures a method as it is, so they come last.
module OpenCL
  Native.define_aliases
  private_constant :Native
end
