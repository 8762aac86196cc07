# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "opencl_rust"
  spec.version = File.read(File.join(__dir__, "lib/opencl_rust/version.rb"))[/"(.+)"/, 1]
  spec.summary = "OpenCL for Ruby: safe, at the cost of C, with arrays on the GPU"
  spec.description = "A native OpenCL binding written in Rust. It runs programs written for opencl_ruby_ffi " \
                     "unchanged, and adds OpenCL.compute for GPU work in a few lines."
  spec.authors = ["The opencl_rust maintainers"]
  spec.license = "BSD-2-Clause"
  spec.required_ruby_version = ">= 3.1"
  spec.metadata = { "rubygems_mfa_required" => "true" }

  spec.files = Dir.glob(%w[Cargo.{toml,lock} LICENSE {README,CHANGELOG}.md docs/*.{md,svg} exe/*
                           ext/**/*.{rs,cl,h,rb,toml} lib/**/*.{rb,cl} sig/**/*.rbs], base: __dir__)
  spec.bindir = "exe"
  spec.executables = Dir.glob("*", base: File.join(__dir__, "exe"))
  spec.extensions = ["ext/opencl_rust/extconf.rb"]

  spec.add_dependency "ffi", "~> 1.15"
end
