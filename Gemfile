# frozen_string_literal: true

source "https://rubygems.org"

gemspec

gem "chunky_png"
gem "narray"
gem "puma"
gem "rake"
gem "rantly"
gem "rbs"
gem "rspec"
gem "rubocop"
gem "ruby-vips"
gem "sidekiq"
