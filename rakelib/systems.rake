# frozen_string_literal: true

# Checks the Rust source for a system that is not at hand, with this Ruby's headers. Nothing is linked, so it proves
# only types and `cfg`.
OtherSystem = Struct.new(:target, :ruby_os) do
  def check
    env = CargoBuild.environment("target").merge("RBCONFIG_target_os" => ruby_os)
    # One crate has a file of assembly, and Clang knows every target's.
    env["TARGET_CC"] = "clang"
    env.merge!(target.include?("windows") ? windows_headers : linux_headers)
    system(env, CargoBuild.cargo, "check", "--locked", "--target", target) or abort "The check for #{target} failed."
  end

  private

  def clang_options(options) = { "BINDGEN_EXTRA_CLANG_ARGS_#{target.tr("-", "_")}" => options }

  # The other two systems have the sizes of this one.
  def linux_headers = clang_options("--target=#{RbConfig::CONFIG["target_cpu"]}-linux-gnu")

  # MinGW's, and Ruby's `config.h` as it would be where a `long` has 32 bits.
  def windows_headers
    config = File.read(File.join(RbConfig::CONFIG["rubyarchhdrdir"], "ruby/config.h"))
    config = config.gsub(/^#define (SIZEOF_LONG) 8/, '#define \1 4')
    config = config.gsub(/^#define HAVE_(ALLOCA_H|SYS_SELECT_H|POLL) .*/, "")
    folder = File.expand_path("target/windows-headers")
    windows_only.merge("config.h" => config).each do |name, text|
      FileUtils.mkdir_p(File.dirname(path = "#{folder}/ruby/#{name}"))
      File.write(path, text)
    end
    # The headers of the intrinsics are skipped, since they suit only their own version of Clang.
    options = "-isystem /usr/x86_64-w64-mingw32/include -D__X86INTRIN_H -D__IMMINTRIN_H -D__EMMINTRIN_H"
    clang_options(options).merge("RBCONFIG_rubyarchhdrdir" => folder)
  end

  # Stand-ins for the headers that only a Ruby of Windows has.
  def windows_only
    { "win32.h" => "#include <winsock2.h>\ntypedef int uid_t, gid_t;\n",
      "internal/intern/select/win32.h" => "#include <ruby/internal/intern/select/posix.h>\n" }
  end
end

namespace :lint do
  desc "Check that the Rust source compiles for Windows, macOS and aarch64 Linux"
  task :systems do
    OtherSystem.new("x86_64-pc-windows-gnu", "mingw32").check
    OtherSystem.new("aarch64-apple-darwin", "darwin23").check
    OtherSystem.new("aarch64-unknown-linux-gnu", "linux").check
  end
end
