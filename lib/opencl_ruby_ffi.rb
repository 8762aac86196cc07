# frozen_string_literal: true

# Loads this gem for a program that requires its predecessor, opencl_ruby_ffi.
require "opencl_rust"

# Programs for opencl_ruby_ffi got NArray through narray_ffi, which this gem does not load. So NArray is autoloaded if
# it is installed.
unless Object.const_defined?(:NArray)
  installed = $LOAD_PATH.resolve_feature_path("narray") ||
              (defined?(Gem) && Gem::Specification.find_all_by_name("narray").any?)
  autoload :NArray, "narray" if installed
end
