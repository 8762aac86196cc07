# frozen_string_literal: true

require "opencl_rust"
