AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude: [target/**/*, tmp/**/*, pkg/**/*, vendor/**/*, .*/**/*]

Layout/LineLength:
  Max: 120

Metrics/AbcSize:
  Max: 30

Metrics/BlockLength:
  Exclude: [spec/**/*, rakelib/*]

# They list each public method, each family of kernels, and each step of a random program.
Metrics/ClassLength:
  Exclude: [lib/opencl_rust/device_array.rb, lib/opencl_rust/cli/doctor/families.rb, spec/support/modelled_arrays.rb]

Metrics/MethodLength:
  Max: 20

Metrics/ModuleLength:
  CountAsOne: [array, hash]

# Ruby 3.3.0 refuses a nameless `&` inside another block.
Naming/BlockForwarding:
  Enabled: false

Naming/MethodParameterName:
  MinNameLength: 1

Naming/VariableNumber:
  Enabled: false

# `array > 0` is a mask, and an array has no `positive?`.
Style/NumericPredicate:
  Enabled: false

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
