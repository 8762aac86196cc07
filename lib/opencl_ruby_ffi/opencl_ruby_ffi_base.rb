# frozen_string_literal: true

# Programs for opencl_ruby_ffi require this file by name. The gem defines all that it did.
require "opencl_rust"
