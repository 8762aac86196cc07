# frozen_string_literal: true

require "ripper"

# Compares each `expression # => text` of a piece of code with the expression's `inspect`. They must be equal, except
# that `...` in the text stands for any characters. The expression must be the whole of its line.
module ResultComments
  MARK = /\A#\s*=>\s*/

  class << self
    # Runs `code`, which starts at `first_line` of `page`, and gives a message for each comment that is wrong.
    def check(code, scope, page, first_line)
      @results = Hash.new { |results, index| results[index] = [] }
      lines = code.lines
      comments = comments_in(code)
      comments.each { |index, column, _| lines[index] = noting(lines[index].byteslice(0, column), index) }
      scope.eval(lines.join, page, first_line)
      comments.filter_map do |index, _, text|
        fault = fault_of(text, @results[index])
        "#{page}:#{first_line + index}: #{fault}" if fault
      end
    end

    # The code calls this with the value of each line that has a result comment.
    def note(index, value)
      @results[index] << value.inspect
      value
    end

    private

    # The index of the line, the column in bytes and the text of each result comment.
    def comments_in(code)
      Ripper.lex(code).filter_map do |(line, column), kind, token|
        [line - 1, column, token.sub(MARK, "").strip] if kind == :on_comment && token.match?(MARK)
      end
    end

    def noting(expression, index) = "ResultComments.note(#{index}, (#{expression}))\n"

    def fault_of(text, results)
      return "the page says #{text}, but the line never ran" if results.empty?

      pattern = /\A#{text.split("...", -1).map { |part| Regexp.escape(part) }.join(".*")}\z/m
      wrong = results.grep_v(pattern).first
      "the page says #{text}, but the result is #{wrong}" if wrong
    end
  end
end
