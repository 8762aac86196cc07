# frozen_string_literal: true

module OpenCL
  # Finds where a line of an OpenCL program was written: in its source file, in a header, or in the Ruby file that has
  # the source as a String. Oclgrind reports a line and a column but no file, and a compiler knows nothing of Ruby
  # files.
  #
  # For a String, the line is searched for in the user's files. If `y[i] = 0;` stands in two heredocs, the match whose
  # surrounding lines agree best with the String is taken.
  class SourceLines
    # How many lines on either side are compared, to tell equal lines of a file apart.
    NEIGHBOURS = 8

    # A source or a header: its path (nil for a String), and its lines.
    Text = ::Struct.new(:path, :lines)

    # `launch` has the keys `:source`, `:options`, `:folder` (the working directory) and `:ruby_files`, as CheckJournal
    # writes them. It may also have the `:path` of a source that has no `#line` directive.
    def initialize(launch)
      @launch = launch
    end

    # Lines of text with the location and the code at this position. Since the file is unknown, the source and every
    # header that has code there are listed as alternatives.
    def describe(line, column)
      found = texts.select { code_at?(_1.lines[line - 1], column) }
      found = texts.first(1) if found.empty?
      found.each_with_index.flat_map do |text, index|
        listing(text, line).tap { _1.first.prepend("or ") if index.positive? }
      end
    end

    # Lines of text with the location and the code of a line of the main source.
    def of_main(line) = main.lines[line - 1] ? listing(main, line) : []

    private

    def listing(text, line) = ["at ".b + place(text, line).b, "  ".b + text.lines[line - 1].to_s.strip]

    def texts = @texts ||= [main].tap { |all| all.each { |text| all.concat(headers_of(text, all)) } }

    # The user's source as a Text. `compile` and `load` put a `#line` directive before it, in which some characters of
    # the file's name are escaped in octal.
    def main
      name, text = @launch[:source].match(/^#line 1 "([^\n]*)"\n(.*)/m)&.captures || ["source", @launch[:source]]
      Text.new(name == "source" ? @launch[:path] : name.gsub(/\\([0-7]{3})/) { _1[1..].oct.chr }, text.lines)
    end

    def headers_of(text, known)
      folders = [*(File.dirname(text.path) if text.path), *@launch[:options].scan(/-I\s*(\S+)/).flatten, "."]
      folders.map! { File.absolute_path(_1, @launch[:folder].b).b }
      names = text.lines.filter_map { _1[/\A\s*#\s*include\s*["<](.+)[">]/, 1] }
      paths = names.filter_map { |name| first_file(name, folders) }
      (paths.uniq - known.map(&:path)).map { Text.new(_1, File.binread(_1).lines) }
    end

    def first_file(name, folders) = folders.map { File.absolute_path(name, _1).b }.find { File.file?(_1) }

    # Whether a word or an operator begins at the column.
    def code_at?(line, column)
      return false unless line && column <= line.size && line[column - 1].match?(/\S/)

      column == 1 || !line[column - 2, 2].match?(/\w\w/)
    end

    def place(text, line)
      path, number = text.path ? [text.path, line] : origin(text.lines, line - 1)
      path ? "#{path.b.delete_prefix("#{Dir.pwd}/".b)}:#{number}" : "line #{line} of the kernel's source"
    end

    # The path and the line number where a line of a String was written: the matching line of the user's files that has
    # the most matching neighbours.
    def origin(lines, index)
      wanted = lines.map(&:strip)
      users_files.flat_map { matches_in(_1, wanted, index) }.max_by(&:first)&.drop(1) if wanted[index]
    end

    # For each line of the file that contains `wanted[index]`: how many of its neighbours match, the path, and the line
    # number.
    def matches_in(path, wanted, index)
      written = File.binread(path).lines.map(&:strip)
      positions = written.each_index.select { written[_1].include?(wanted[index]) }
      positions.map { |position| [likeness(wanted, index, written, position), path, position + 1] }
    end

    def likeness(wanted, index, written, position)
      (-[NEIGHBOURS, index, position].min..NEIGHBOURS).count { wanted[index + _1] == written[position + _1].to_s }
    end

    def users_files
      ruby_files = @launch[:ruby_files].select { File.file?(_1) }
      folders = [@launch[:folder], *ruby_files.map { File.dirname(_1) }].uniq
      ruby_files + folders.flat_map { |folder| Dir.glob("*.cl", base: folder).map { File.join(folder, _1) } }
    end
  end
  private_constant :SourceLines
end
