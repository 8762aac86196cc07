# frozen_string_literal: true

namespace :spec do
  desc "Install the gem in each way that users do, and run it from there"
  task(:install) { rspec("--format", "documentation", "spec/install/installs.rb") }
end
