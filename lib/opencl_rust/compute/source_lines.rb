# frozen_string_literal: true

module OpenCL
  # Finds where a line of a program was written: in its source, in a header, or in the Ruby file that has its String.
  # Oclgrind reports a line and a column but no file, and a compiler knows nothing of Ruby's files.
  class SourceLines
    # The lines on either side that tell equal lines of a file apart.
    NEIGHBOURS = 8

    # The name of a file, or nil for a String, and its lines.
    Text = ::Struct.new(:path, :lines)

    # `launch` has the `:source`, the `:options`, the working `:folder` and the `:ruby_files`, as in the CheckJournal.
    # A source with no `#line` may have a `:path`.
    def initialize(launch)
      @launch = launch
    end

    # For each text that has code at that position, the place and the code.
    def describe(line, column)
      found = texts.select { code_at?(_1.lines[line - 1], column) }
      found = texts.first(1) if found.empty?
      found.each_with_index.flat_map do |text, index|
        listing(text, line).tap { _1.first.prepend("or ") if index.positive? }
      end
    end

    # The same for a line of the source itself.
    def of_main(line) = main.lines[line - 1] ? listing(main, line) : []

    private

    def listing(text, line) = ["at ".b + place(text, line).b, "  ".b + text.lines[line - 1].to_s.strip]

    def texts = @texts ||= [main].tap { |all| all.each { |text| all.concat(headers_of(text, all)) } }

    # `compile` and `load` put a `#line` before the user's text, with some letters of the file's name in octal.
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

    # Where a line of a String was written: the equal line of the user's files with the most equal neighbours.
    def origin(lines, index)
      wanted = lines.map(&:strip)
      users_files.flat_map { matches_in(_1, wanted, index) }.max_by(&:first)&.drop(1) if wanted[index]
    end

    # For each line of the file that holds the wanted one: its likeness, the file and its number.
    def matches_in(path, wanted, index)
      written = File.binread(path).lines.map(&:strip)
      places = written.each_index.select { written[_1].include?(wanted[index]) }
      places.map { |place| [likeness(wanted, index, written, place), path, place + 1] }
    end

    def likeness(wanted, index, written, place)
      (-[NEIGHBOURS, index, place].min..NEIGHBOURS).count { wanted[index + _1] == written[place + _1].to_s }
    end

    def users_files
      ruby_files = @launch[:ruby_files].select { File.file?(_1) }
      folders = [@launch[:folder], *ruby_files.map { File.dirname(_1) }].uniq
      ruby_files + folders.flat_map { |folder| Dir.glob("*.cl", base: folder).map { File.join(folder, _1) } }
    end
  end
  private_constant :SourceLines
end
