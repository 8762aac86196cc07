# frozen_string_literal: true

module OpenCL
  module CLI
    # Formats tables and byte counts for the terminal.
    module Table
      UNITS = %w[B KiB MiB GiB TiB].freeze

      # The rows as lines of text, with their cells aligned in columns.
      def self.lines(rows)
        widths = rows.transpose.map { |column| column.map { |cell| cell.to_s.size }.max }
        rows.map { |row| row.zip(widths).map { |cell, width| cell.to_s.ljust(width) }.join("  ").rstrip }
      end

      def self.bytes(count)
        power = ((count.bit_length - 1) / 10).clamp(0, UNITS.size - 1)
        "#{count.fdiv(1024**power).round(1).to_s.delete_suffix(".0")} #{UNITS[power]}"
      end
    end
  end
end
