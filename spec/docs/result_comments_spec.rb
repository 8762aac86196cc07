# frozen_string_literal: true

require "tmpdir"

RSpec.describe "a result comment in the manual" do
  # Runs a page that has one Ruby block, from its second line on.
  def run_page(code)
    Dir.mktmpdir do |folder|
      File.write(page = File.join(folder, "page.md"), "```ruby\n#{code}\n```\n")
      in_child("ARGV << #{page.dump}; load #{File.join(__dir__, "run_page.rb").dump}", bare: true)
    end
  end

  def fail_with(message) = have_attributes(success?: false, err: include(message))

  it "passes when it is the result's inspect" do
    expect(run_page("x = [1, 2.0] # => [1, 2.0]\n'é'.size + x.size # => 3")).to print_only("", "1 blocks")
  end

  it "fails with its line when it is wrong" do
    expect(run_page("x = 1\nx + 1 # => 3")).to fail_with("page.md:3: the page says 3, but the result is 2")
  end

  it "fails for an equal number of another class, and for the start of the result" do
    expect(run_page("2.0 # => 2")).to fail_with("the page says 2, but the result is 2.0")
  end

  it "fails on a line that never runs" do
    expect(run_page("if rand > 1\n  1 # => 1\nend")).to fail_with("page.md:3: the page says 1, but the line never ran")
  end

  it "takes ... for any characters, and compares the rest" do
    expect(run_page("Math::PI # => 3.14...")).to print_only("", "1 blocks")
    expect(run_page("Math::PI # => 3.15...")).to fail_with("the page says 3.15..., but the result is 3.14159")
  end

  it "is not looked for inside a String" do
    expect(run_page("puts '1 # => 2'")).to print_only("1 # => 2", "", "1 blocks")
  end
end
