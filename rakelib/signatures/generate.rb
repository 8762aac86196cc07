# frozen_string_literal: true

# Writes the signatures that follow from the gem's tables: generate.rb FOLDER

%w[loaded_gem declared text constants queries vectors raw_functions other_names].each { |name| require_relative name }

write = ->(name, text) { File.write(File.join(ARGV.fetch(0), "#{name}.rbs"), text) }

{ constants: Signatures::Constants, queries: Signatures::Queries, vectors: Signatures::Vectors,
  raw_functions: Signatures::RawFunctions }.each { |name, part| write.call(name, part.rbs) }

declared = Signatures::Declared.new([ARGV.fetch(0), *Dir["#{Signatures::FOLDER}/{opencl_rust,_private}"]])
write.call(:module_functions, Signatures::OtherNames.module_forms(declared))
write.call(:aliases, Signatures::OtherNames.aliases)
