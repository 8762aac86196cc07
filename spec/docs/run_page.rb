# frozen_string_literal: true

# Runs the Ruby blocks of a Markdown page in order, as one program: run_page.rb PAGE.md
# It fails if a `# =>` comment is wrong. Otherwise it prints the number of blocks last.

require_relative "result_comments"

def top_level = binding

page = ARGV.shift
text = File.read(page, encoding: Encoding::UTF_8)
scope = top_level
blocks = text.to_enum(:scan, /^ *```ruby\n(.*?)^ *```$/m).map do |(code)|
  [code, Regexp.last_match.pre_match.count("\n") + 2]
end

faults = blocks.flat_map do |code, line|
  ResultComments.check(code, scope, page, line)
rescue LoadError => e
  raise unless e.path == "numo/narray"

  warn "#{page}:#{line}: passed over, since Numo is not installed"
  []
end
abort faults.join("\n") if faults.any?
puts "", "#{blocks.size} blocks"
