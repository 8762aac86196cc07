# frozen_string_literal: true

# Runs the Ruby blocks of a Markdown page in order, as one program, and prints their count last: run_page.rb PAGE.md

def top_level = binding

page = ARGV.shift
text = File.read(page, encoding: Encoding::UTF_8)
scope = top_level
blocks = text.to_enum(:scan, /^ *```ruby\n(.*?)^ *```$/m).map do |(code)|
  [code, Regexp.last_match.pre_match.count("\n") + 2]
end

blocks.each do |code, line|
  scope.eval(code, page, line)
rescue LoadError => e
  raise unless e.path == "numo/narray"

  warn "#{page}:#{line}: passed over, since Numo is not installed"
end
puts "", "#{blocks.size} blocks"
