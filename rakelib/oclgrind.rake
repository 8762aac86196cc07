# frozen_string_literal: true

namespace :spec do
  desc "Run the specs of OpenCL.compute on Oclgrind, and fail on any race or overrun; SPEC picks files"
  task oclgrind: :compile do
    library = installed_drivers.grep(/oclgrind/).first or abort "Oclgrind is not installed"
    with_driver(library) do |env|
      log = File.join(env.fetch("OCL_ICD_VENDORS"), "reports.log")
      # The reports go to the standard error, along with the compiler's tallies.
      passed = system(env.merge("OCLGRIND_DATA_RACES" => "1", "HANG_LIMIT" => ENV.fetch("HANG_LIMIT", "900")),
                      FileUtils::RUBY, "-S", "rspec", *ENV.fetch("SPEC", "spec/compute").split, err: log)
      reports = File.readlines(log).grep_v(/\A\d+ (warning|error).* generated\.$/).join
      abort "Oclgrind reported:\n#{reports}" unless reports.empty?
      abort "The specs failed on Oclgrind" unless passed
      puts "Oclgrind found no race and no overrun"
    end
  end
end
