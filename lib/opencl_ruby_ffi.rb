# frozen_string_literal: true

require "opencl_rust"

# Programs for the old gem got NArray through narray_ffi, which they no longer need.
unless Object.const_defined?(:NArray)
  installed = $LOAD_PATH.resolve_feature_path("narray") ||
              (defined?(Gem) && Gem::Specification.find_all_by_name("narray").any?)
  autoload :NArray, "narray" if installed
end
