# frozen_string_literal: true

require "fileutils"
require "open3"
require "rbconfig"
require "rubygems"
require "shellwords"

# Builds the Rust library for the running Ruby. The Makefile and `rake compile` both use it.
module CargoBuild
  LIBRARY = "opencl_rust.#{RbConfig::CONFIG["DLEXT"]}".freeze

  MANIFEST = File.join(__dir__, "Cargo.toml")
  OLDEST_RUST = File.read(MANIFEST)[/^rust-version = "(.+)"/, 1]

  NO_LIBCLANG = "opencl_rust needs libclang to read Ruby's headers. Debian and Ubuntu: apt install libclang-dev. " \
                "Fedora: dnf install clang-devel. Elsewhere, install LLVM and set LIBCLANG_PATH."

  class << self
    def cargo = ENV.fetch("CARGO", "cargo")

    def check_rust
      found = rust_version
      return if found && Gem::Version.new(found) >= Gem::Version.new(OLDEST_RUST)

      abort "opencl_rust is built with Rust #{OLDEST_RUST} or newer, and " \
            "#{found ? "this cargo is #{found}" : "there is no working `cargo` on the PATH"}. " \
            "Install Rust from https://rustup.rs, or use a precompiled gem."
    end

    # What cargo needs to build against this Ruby.
    def environment(target)
      stand_ins = "-idirafter #{File.join(__dir__, "include").shellescape}"
      { "RUBY" => RbConfig.ruby, "CARGO_TARGET_DIR" => File.expand_path(target),
        "BINDGEN_EXTRA_CLANG_ARGS" => [ENV.fetch("BINDGEN_EXTRA_CLANG_ARGS", nil), stand_ins].compact.join(" ") }
    end

    # Builds in the folder `target`, and puts the library into the folder `destination`.
    def run(target, destination)
      check_rust
      log = stream(environment(target), cargo, "build", "--release", "--locked", "--manifest-path", MANIFEST)
      abort log.include?("Unable to find libclang") ? NO_LIBCLANG : "opencl_rust failed to build; see above." if log
      install(Dir.glob("{lib,}opencl_rust.{so,dylib,dll}", base: "#{target}/release").first, target, destination)
    end

    private

    def rust_version
      Open3.capture3(cargo, "--version").first[/\d+\.\d+\.\d+/]
    rescue SystemCallError
      nil
    end

    # Shows a command's output as it comes, and returns it if the command fails.
    def stream(*command)
      Open3.popen2e(*command) do |_input, output, child|
        log = output.each_line.map { |line| line.tap { $stderr.write(line) } }.join.scrub
        log unless child.value.success?
      end
    end

    # Renames into place, since writing over a library crashes the processes that have it loaded.
    def install(name, target, destination)
      built = File.join(target, "release", name)
      library = File.join(destination, LIBRARY)
      return if File.exist?(library) && FileUtils.identical?(built, library)

      FileUtils.mkdir_p(destination)
      FileUtils.cp(built, "#{library}.new")
      File.rename("#{library}.new", library)
    end
  end
end

if $PROGRAM_NAME == __FILE__
  begin
    CargoBuild.run("target", ".")
  ensure
    FileUtils.rm_rf("target")
  end
end
