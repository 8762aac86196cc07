# frozen_string_literal: true

require "fileutils"
require "tmpdir"

# These compile the gem several times, so this file is not named as a spec: `rake spec:install` runs it.
RSpec.describe "an install", hang_limit: 1800 do
  # The installs share Cargo's intermediate files, so the crates are compiled once. Cargo before 1.91 ignores this.
  before(:context) { @cargo_files = Dir.mktmpdir("opencl-cargo") }
  after(:context) { FileUtils.rm_rf(@cargo_files) }

  let(:root) { File.expand_path("../..", __dir__) }
  let(:folder) { File.realpath(Dir.mktmpdir("opencl-install")) }
  let(:home) { File.join(folder, "gems") }

  # No trace of the checkout or of Bundler. ffi comes from the gems already here, so no registry is needed.
  # The build is not optimised, which halves its time.
  let(:env) do
    ENV.keys.grep(/\A(BUNDLE|RUBYLIB|RUBYOPT|RUBIES|CARGO_(BUILD_)?TARGET)/).to_h { |name| [name, nil] }.merge(
      "GEM_HOME" => home, "GEM_PATH" => [home, *Gem.path].join(File::PATH_SEPARATOR),
      "CARGO_PROFILE_RELEASE_OPT_LEVEL" => "0", "CARGO_PROFILE_RELEASE_LTO" => "off",
      "CARGO_BUILD_BUILD_DIR" => @cargo_files
    )
  end

  after { FileUtils.rm_rf(folder) }

  def attempt(*command, with: {}, within: folder) = Open3.capture2e(env.merge(with), *command, chdir: within)

  def run(...)
    output, status = attempt(...)
    raise "a step failed:\n#{output}" unless status.success?

    output
  end

  def ruby = RbConfig.ruby
  def gem_command(*arguments) = [ruby, "-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)", "--", *arguments]
  def bundle(*arguments) = [ruby, "-rbundler", "-e", "load Gem.bin_path('bundler', 'bundle')", "--", *arguments]

  def install(package)
    gem_command("install", "--local", "--no-document", "--ignore-dependencies", "--install-dir", home, package)
  end

  def source_gem
    File.join(folder, "source.gem").tap { |package| run(*gem_command("build", "--output", package), within: root) }
  end

  # A PATH that has only these programs.
  def path_of(*programs)
    bin = FileUtils.mkdir_p(File.join(folder, "bin")).first
    folders = ENV.fetch("PATH").split(File::PATH_SEPARATOR)
    FileUtils.ln_s(programs.map { |name| folders.map { File.join(_1, name) }.find { File.exist?(_1) } }, bin)
    { "PATH" => bin }
  end

  def expect_to_work(*launcher, command: [ruby, File.join(home, "bin/opencl-rust")], with: {})
    expect(run(*launcher, ruby, File.join(__dir__, "main_job.rb"), with:).lines(chomp: true).last(4))
      .to match ["[2.0, 4.0, 6.0]", "[-6.0, -4.0, -2.0]", "12.0", start_with(home)]
    expect(run(*launcher, *command, "doctor", with:)).to include "ran a kernel"
  end

  def build_folders = Dir.glob("**/target", base: home)

  describe "from the source gem" do
    it "runs the main job and the command, and leaves no build folder" do
      run(*install(source_gem))
      expect_to_work
      expect(build_folders).to be_empty
    end

    it "builds when CARGO_BUILD_TARGET is set" do
      run(*install(source_gem), with: { "CARGO_BUILD_TARGET" => run("rustc", "-vV")[/^host: (\S+)/, 1] })
      expect_to_work
    end

    it "names Rust's target for a Ruby of Windows, and for no other" do
      require_relative "../../ext/opencl_rust/cargo_build"
      expect(%w[x64-mingw-ucrt x64-mswin64_140 arm64-darwin23].map { CargoBuild.target_option(_1).last })
        .to eq(["x86_64-pc-windows-gnu", "x86_64-pc-windows-msvc", nil])
    end

    it "lets Cargo build a shared library for Alpine's Ruby" do
      require_relative "../../ext/opencl_rust/cargo_build"
      flags = CargoBuild.environment("target", "x86_64-linux-musl").fetch("RUSTFLAGS").split
      musl = %w[rustc --print cfg --target x86_64-unknown-linux-musl]
      expect([run(*musl), run(*musl, *flags)].map { _1.include?("crt-static") }).to eq([true, false])
    end

    it "says that Rust is missing" do
      expect(attempt(*install(source_gem), with: path_of("make")))
        .to match [include("no working `cargo`", "rustup.rs"), have_attributes(success?: false)]
    end

    it "says that Rust is too old" do
      File.write(cargo = File.join(folder, "cargo"), "#!/bin/sh\necho cargo 1.65.0\n", perm: 0o755)
      expect(attempt(*install(source_gem), with: { "CARGO" => cargo }))
        .to match [include("or newer, and this cargo is 1.65.0"), have_attributes(success?: false)]
    end

    it "says that libclang is missing, and leaves no build folder" do
      expect(attempt(*install(source_gem), with: { "LIBCLANG_PATH" => FileUtils.mkdir_p("#{folder}/empty").first }))
        .to match [include("needs libclang", "apt install libclang-dev"), have_attributes(success?: false)]
      expect(build_folders).to be_empty
    end
  end

  describe "from a Gemfile with a git URL" do
    # A repository of the working tree's files, committed or not.
    def repository
      File.join(folder, "repository").tap do |copy|
        [*Gem::Specification.load("#{root}/opencl_rust.gemspec").files, "opencl_rust.gemspec"].each do |file|
          FileUtils.cp(File.join(root, file), FileUtils.mkdir_p(File.dirname("#{copy}/#{file}")).first, preserve: true)
        end
        git = %w[git -c user.name=spec -c user.email=spec@example.com -c commit.gpgsign=false]
        [%w[init], %w[add .], %w[commit -m Copy]].each { |arguments| run(*git, *arguments, within: copy) }
      end
    end

    it "runs the main job and the command, and leaves no build folder" do
      File.write(File.join(folder, "Gemfile"), "gem 'opencl_rust', git: #{"file://#{repository}".dump}\n")
      run(*bundle("install", "--local"))
      expect_to_work(*bundle("exec"), command: ["opencl-rust"])
      expect(build_folders).to be_empty
    end
  end

  describe "from the precompiled gem" do
    it "runs the main job and the command, with no Rust, compiler or make on the PATH" do
      system(ruby, "-rrake", "-e", "Rake.application.run", "gem:native[#{folder}]", chdir: root, exception: true)
      tag = Gem.rubygems_version >= Gem::Version.new("3.3.22") ? /-linux-(gnu|musl)\w*\.gem\z/ : /-linux\.gem\z/
      expect(Dir.children(folder).grep(/linux/)).to all(match(tag))
      bare = path_of("ld") # PoCL links each kernel with it.
      run(*install(Dir[File.join(folder, "*.gem")].first), with: bare)
      expect_to_work(with: bare)
      expect(Dir.glob("**/*.rs", base: home)).to be_empty
    end
  end
end
