# frozen_string_literal: true

require "tmpdir"

RSpec.describe "loading" do
  let(:type_files) { %w[opencl_types opencl_arithmetic_gen opencl_ruby_ffi_base_gen opencl_ruby_ffi_base] }
  let(:other_files) do
    %w[Buffer CommandQueue Context Device Event Image Kernel Mem Pipe Platform Program SVM Sampler egl ext gl_ext
       amd/device_attribute_query nv/device_attribute_query ext/device_fission opencl_ruby_ffi_library] +
      %w[d3d10_sharing d3d11_sharing device_uuid dx9_media_sharing egl_event egl_image fp16 fp64 gl_event gl_sharing
         icd initalize_memory priority_hints spir sub_groups terminate_context throttle_hints].map { "khr/#{_1}" } +
      %w[accelerator advanced_motion_estimation driver_diagnostics kernel_profiling motion_estimation
         unified_shared_memory_preview unofficial].map { "intel/#{_1}" }
  end

  %w[opencl_rust opencl_ruby_ffi].each do |feature|
    it "defines OpenCL and FFI, silently, on require #{feature.dump}" do
      code = "$VERBOSE = true; require #{feature.dump}; puts OpenCL::Buffer, FFI::MemoryPointer"
      expect(in_child(code, bare: true)).to print_only("OpenCL::Buffer", "FFI::MemoryPointer")
    end
  end

  it "opens the library that LIBOPENCL_SO names, on first use" do
    skip "no /proc" unless File.exist?("/proc/self/maps")
    expect(in_child(<<~RUBY, env: { "LIBOPENCL_SO" => CLibrary.recording })).to print_only("0", "Intel Recording")
      puts File.foreach("/proc/self/maps").grep(/librecording|libOpenCL/).size, OpenCL.platforms
    RUBY
  end

  it "warns of a LIBOPENCL_SO that cannot be opened, and uses the system's library" do
    child = in_child("puts platform", env: { "LIBOPENCL_SO" => "/nowhere/libOpenCL.so" })
    expect(child).to have_attributes(lines: [platform.name], err: include("/nowhere/libOpenCL.so"))
  end

  it "says what to install when the loader finds no driver" do
    Dir.mktmpdir do |empty|
      child = in_child("OpenCL.platforms", env: { "OCL_ICD_VENDORS" => empty, "OCL_ICD_FILENAMES" => nil })
      expect(child.err).to include("PLATFORM_NOT_FOUND_KHR", empty, "pocl-opencl-icd")
    end
  end

  it "takes every require path of opencl_ruby_ffi, together and with no warning" do
    requires = (type_files + other_files).map { |file| "require 'opencl_ruby_ffi/#{file}'" }
    expect(in_child("$VERBOSE = true; #{requires.join(";")}; puts :loaded")).to print_only("loaded")
  end

  it "still raises LoadError for a path that opencl_ruby_ffi never had" do
    expect { require "opencl_ruby_ffi/khr/nonsense" }.to raise_error(LoadError)
  end

  it "loads the type files first, with no OpenCL library" do
    requires = type_files.map { |file| "require 'opencl_ruby_ffi/#{file}'" }.join(";")
    child = in_child("#{requires}; puts OpenCL::BufferRegion.size, OpenCL::Int2.new(1, 2)",
                     bare: true, env: { "LIBOPENCL_SO" => "/nowhere" })
    expect(child).to print_only("16", "Int2{ 1, 2 }")
  end

  it "says so when opencl_ruby_ffi itself is already loaded" do
    child = in_child(<<~RUBY, bare: true)
      require "ffi"
      module OpenCL
        extend FFI::Library
        class ExtendedStruct < FFI::ManagedStruct; end
        class Platform < ExtendedStruct; end
        module InnerInterface; end
      end
      require "opencl_rust"
    RUBY
    expect(child).to have_attributes(success?: false, err: match(/opencl_ruby_ffi.*loaded/))
  end
end
