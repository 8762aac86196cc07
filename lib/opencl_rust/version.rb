# frozen_string_literal: true

module OpenCL
  # The version of the opencl_rust gem.
  GEM_VERSION = "0.3.0"
end
