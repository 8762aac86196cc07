# frozen_string_literal: true

require_relative "cargo_build"

CargoBuild.check_rust

quote = ->(path) { path.shellescape.gsub("$", "$$") }
library = CargoBuild::LIBRARY

File.write("Makefile", <<~MAKE)
  sitearchdir = #{RbConfig::CONFIG["sitearchdir"]}
  RUBY = #{quote[RbConfig.ruby]}

  all: #{library}

  #{library}:
  \t$(RUBY) #{quote[File.join(__dir__, "cargo_build.rb")]}

  install: #{library}
  \t$(RUBY) -run -e mkdir -- -p "$(DESTDIR)$(sitearchdir)/opencl_rust"
  \t$(RUBY) -run -e mv -- #{library} "$(DESTDIR)$(sitearchdir)/opencl_rust"

  clean:
  \t$(RUBY) -run -e rm -- -rf #{library} target
MAKE
