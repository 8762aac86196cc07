# frozen_string_literal: true

# The tokenizer of an uncased BERT: it cuts each word into the longest pieces that the vocabulary has.
class WordPiece
  # The model was trained on no more tokens than this.
  MOST_TOKENS = 256
  LONGEST_WORD = 100

  # Each sign and each Chinese character is a word of its own.
  ALONE = %r{[!-/:-@\[-`\{-~\p{P}\p{Han}]}

  def initialize(path)
    @numbers = File.readlines(path, chomp: true, encoding: "BOM|UTF-8").each_with_index.to_h
  end

  # A row of token numbers for each text, padded with 0.
  def encode(texts)
    rows = texts.map do |text|
      tokens = words(text).flat_map { pieces(_1) }.first(MOST_TOKENS - 2)
      @numbers.fetch_values("[CLS]", *tokens, "[SEP]")
    end
    longest = rows.map(&:size).max
    rows.map { _1 + ([0] * (longest - _1.size)) }
  end

  private

  def words(text)
    plain = text.dup.force_encoding(Encoding::UTF_8).downcase.unicode_normalize(:nfd).gsub(/[\p{Mn}\p{Cf}]/, "")
    plain.gsub(ALONE) { " #{_1} " }.scan(/[^[:space:]]+/)
  end

  def pieces(word)
    return ["[UNK]"] if word.size > LONGEST_WORD

    found = []
    until word.empty?
      prefix = found.empty? ? "" : "##"
      length = word.size.downto(1).find { @numbers.key?(prefix + word[0, _1]) } or return ["[UNK]"]
      found << (prefix + word[0, length])
      word = word[length..]
    end
    found
  end
end
