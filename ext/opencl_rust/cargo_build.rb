# frozen_string_literal: true

require "fileutils"
require "json"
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

  # Rust's target for each Ruby of Windows. Rustup's default there is MSVC's, and RubyInstaller's Ruby is not.
  WINDOWS_TARGETS = {
    /\Ax(64|86_64)-mingw/ => "x86_64-pc-windows-gnu",
    /\Aaarch64-mingw/ => "aarch64-pc-windows-gnullvm",
    /\Ai[36]86-mingw/ => "i686-pc-windows-gnu",
    /\Ax64-mswin/ => "x86_64-pc-windows-msvc",
    /\Aarm64-mswin/ => "aarch64-pc-windows-msvc"
  }.freeze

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
    def environment(target, platform = RUBY_PLATFORM)
      stand_ins = "-idirafter #{File.join(__dir__, "include").shellescape}"
      { "RUBY" => RbConfig.ruby, "CARGO_TARGET_DIR" => File.expand_path(target),
        "BINDGEN_EXTRA_CLANG_ARGS" => [ENV.fetch("BINDGEN_EXTRA_CLANG_ARGS", nil), stand_ins].compact.join(" "),
        **dynamic_linking(platform) }
    end

    # Builds in the folder `target` with a `profile` of Cargo.toml, and puts the library into the folder `destination`.
    def run(target, destination, profile: "release")
      check_rust
      messages, log = build(environment(target), profile)
      abort log.include?("Unable to find libclang") ? NO_LIBCLANG : "opencl_rust failed to build; see above." if log
      install(library_in(messages), destination)
    end

    # The option that names Rust's target for a Ruby platform, unless Cargo's own choice or the user's serves.
    def target_option(platform = RUBY_PLATFORM)
      _, rust_target = WINDOWS_TARGETS.find { |pattern, _| pattern.match?(platform) }
      rust_target && ENV.fetch("CARGO_BUILD_TARGET", "").empty? ? ["--target", rust_target] : []
    end

    private

    # For musl, rustup's Rust links the C library statically, and Cargo then refuses to build a shared library. Cargo
    # takes its flags from the first of these variables that is set.
    def dynamic_linking(platform)
      return {} unless platform.include?("musl")

      name, separator = ENV.key?("CARGO_ENCODED_RUSTFLAGS") ? ["CARGO_ENCODED_RUSTFLAGS", "\x1f"] : ["RUSTFLAGS", " "]
      { name => [ENV.fetch(name, ""), "-Ctarget-feature=-crt-static"].reject(&:empty?).join(separator) }
    end

    def rust_version
      Open3.capture3(cargo, "--version").first[/\d+\.\d+\.\d+/]
    rescue SystemCallError
      nil
    end

    # Shows Cargo's log as it comes. Gives its messages, and the log if it fails.
    def build(env, profile)
      options = ["--profile", profile, "--locked", "--message-format", "json-render-diagnostics", *target_option]
      Open3.popen3(env, cargo, "build", "--manifest-path", MANIFEST, *options) do |_input, output, errors, child|
        messages = Thread.new { output.read }
        log = errors.each_line.map { |line| line.tap { $stderr.write(line) } }.join.scrub
        [messages.value, (log unless child.value.success?)]
      end
    end

    # Where the library lies depends on the target, which Cargo's settings may choose.
    def library_in(messages)
      lines = messages.force_encoding(Encoding::UTF_8).lines.select { _1.start_with?("{") }
      files = lines.flat_map { JSON.parse(_1).fetch("filenames", []) }
      files.grep(/opencl_rust\.(so|dylib|dll)\z/).last or abort "Cargo built no library of opencl_rust."
    end

    # Renames into place, since writing over a library crashes the processes that have it loaded.
    def install(built, destination)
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
