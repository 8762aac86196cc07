# frozen_string_literal: true

require "open3"
require "tmpdir"

# Checks one generated source for GPUs that are not at hand. Each check gives a complaint, or nil.
class ForeignCompilers
  CLANG = "clang-15"
  ROCM_LIBRARIES = Dir["/usr/lib{,/*}/amdgcn/bitcode"].first

  # The reserved types and keywords of OpenCL C, which Clang accepts as names and Apple's compiler does not.
  RESERVED = /\b(?:(?:bool|quad|half)\d+|quad|complex|imaginary|(?:float|double)\d+x\d+|generic|uniform|pipe|
              (?:u?(?:char|short|int|long)|float|double)(?!(?:2|3|4|8|16)\b)\d+|u?long\s+(?:long|double))\b/x

  # What programs/compiler.rs adds on Intel's driver.
  EXACT_DIVISION = "-cl-fp32-correctly-rounded-divide-sqrt"

  # The stack that runtime/builds.rs gives a driver's compiler, which a deeply nested expression needs.
  STACK_BYTES = 64 << 20

  attr_reader :path

  # The first line has the options that the source was built with.
  def initialize(path, doubles:)
    @path = path
    @text = File.read(path)
    @macros = @text.lines.first.split.grep(/\A-D/)
    @extensions = ["byte_addressable_store", *(%w[fp64 int64_base_atomics] if doubles)].map { "+cl_khr_#{_1}" }
  end

  def generated? = @text.include?("\n#define GROUP_SIZE ")
  def size = @text.size

  # A source ends with its template.
  def template = @text[-150..]

  def reserved_names
    names = @text.gsub(%r{/\*.*?\*/|//[^\n]*}m, "").scan(RESERVED).uniq
    "it uses reserved names: #{names.join(", ")}" if names.any?
  end

  def strict = complaint(*spir, "-fsyntax-only", "-pedantic-errors")

  def gfx1030
    complaint(*clang, "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030", "--rocm-device-lib-path=#{ROCM_LIBRARIES}",
              "-O3", "-S", "-o", File::NULL)
  end

  # Iris Xe divides by a reciprocal and a product. Refining that takes more multiply-adds.
  def tgllp
    refined = multiply_adds(*@macros, EXACT_DIVISION)
    return "it does not compile" unless refined

    "its division is not refined" if divides? && refined <= multiply_adds
  end

  private

  def clang = [CLANG, "-x", "cl", "-cl-std=CL1.2", *@macros, path]
  def spir = [*clang, "-target", "spir64", "-Xclang", "-cl-ext=-all,#{@extensions.join(",")}"]

  def complaint(*command)
    log, status = Open3.capture2e(*command, rlimit_stack: [STACK_BYTES, Process.getrlimit(:STACK).last].min)
    "#{log}#{status}" unless status.success?
  end

  def divides?
    code, = Open3.capture2(*spir, "-w", "-O1", "-S", "-emit-llvm", "-o", "-")
    code.scan(/^define [^\n]*spir_kernel .*?^\}/m).any?(/fdiv float/)
  end

  def multiply_adds(*options)
    Dir.mktmpdir do |folder|
      env = { "IGC_ShaderDumpEnable" => "1", "IGC_DumpToCustomDir" => folder }
      command = ["ocloc", "compile", "-file", path, "-device", "tgllp", "-out_dir", folder]
      next if complaint(env, *command, "-options", ["-w", *options].join(" "))

      Dir["#{folder}/*.asm"].sum { File.read(_1).scan(/\bmadm?\b/).size }
    end
  end
end
