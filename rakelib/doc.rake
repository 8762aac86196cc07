# frozen_string_literal: true

desc "Write sig/generated from the gem's tables"
task(sig: :compile) { ruby "rakelib/signatures/generate.rb", "sig/generated" }

desc "Write the reference of every public method to doc/index.html"
task doc: :compile do
  mkdir_p "doc"
  ruby "rakelib/signatures/reference.rb", "doc/index.html"
end
