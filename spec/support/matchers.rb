# frozen_string_literal: true

# Matchers that read as the gem's own terms.
module Matchers
  # `raise_cl(:INVALID_VALUE, "offset", /\d+ bytes/)`: that error class, with each detail in its message.
  def raise_cl(name, *details) = raise_naming(OpenCL::Error.const_get(name), *details)

  def raise_naming(error_class, *details)
    raise_error(error_class) do |error|
      details.each { |detail| expect(error.message).to detail.is_a?(String) ? include(detail) : match(detail) }
    end
  end

  # A child process that ended well, having printed these lines.
  def print_lines(*lines) = have_attributes(lines: match(lines), success?: true)

  # The same, with no warning.
  def print_only(*lines) = print_lines(*lines).and(have_attributes(err: ""))
end
