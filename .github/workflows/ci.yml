name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The specs, the linters and the installs, with Debian's own Ruby and gems.
  debian:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        ruby: ["3.1", "3.2", "3.3", "3.4", "4.0"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: oxidize-rb/actions/setup-ruby-and-rust@v1
        with:
          ruby-version: ${{ matrix.ruby }}
          cargo-cache: true
      - run: gem install --no-document chunky_png ffi rantly rspec
      - run: rake compile
      # Before another driver is installed, the gem must open Apple's. A hosted runner may give that no device.
      - if: runner.os == 'macOS'
        run: |
          ruby -Ilib exe/opencl-rust devices --json | tee devices.json
          grep -q Apple devices.json
          if ruby -Ilib exe/opencl-rust doctor; then ruby -Ilib spec/install/main_job.rb; fi
      - uses: ./.github/actions/driver
      - run: ruby -Ilib exe/opencl-rust doctor
      - run: ruby -Ilib spec/install/main_job.rb
      - if: runner.os != 'Windows'
        run: rake spec
      # The other specs fork, or build C libraries in the Unix way.
      - if: runner.os == 'Windows'
        run: rspec --tag ~alone spec/classic spec/compute

  precompile:
    strategy:
      fail-fast: false
      matrix:
        # A library needs a glibc as new as the one that it was built with, so Linux is the oldest on offer.
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - { id: ruby31, uses: ruby/setup-ruby@v1, with: { ruby-version: "3.1" } }
      - { id: ruby32, uses: ruby/setup-ruby@v1, with: { ruby-version: "3.2" } }
      - { id: ruby33, uses: ruby/setup-ruby@v1, with: { ruby-version: "3.3" } }
      - { id: ruby34, uses: ruby/setup-ruby@v1, with: { ruby-version: "3.4" } }
      # The action's cache needs a tool that it cannot install on ARM Linux.
      - { uses: oxidize-rb/actions/setup-ruby-and-rust@v1, with: { ruby-version: "4.0", cargo-cache: false } }
      - run: rake gem:native
        env:
          RUBIES: >-
            ${{ steps.ruby31.outputs.ruby-prefix }}/bin/ruby,
            ${{ steps.ruby32.outputs.ruby-prefix }}/bin/ruby,
            ${{ steps.ruby33.outputs.ruby-prefix }}/bin/ruby,
            ${{ steps.ruby34.outputs.ruby-prefix }}/bin/ruby,
            ruby
      - uses: ./.github/actions/driver
      - run: gem install pkg/*.gem && ruby spec/install/main_job.rb
      - uses: actions/upload-artifact@v4
        with:
          name: gem-${{ matrix.os }}
          path: pkg/*.gem
