# frozen_string_literal: true

# BERT's embedding of one sentence, a token at a time in Ruby's own Floats.
class PlainBert
  HEADS = 12

  def initialize(weights, layers:)
    @weights = weights.transform_values(&:to_a)
    @layers = Array.new(layers) { "encoder.layer.#{_1}" }
  end

  def embed(tokens)
    words, positions, types = %w[word position token_type].map { @weights["embeddings.#{_1}_embeddings.weight"] }
    start = tokens.map.with_index { |token, at| norm(add(words[token], positions[at], types[0]), "embeddings") }
    sum = add(*@layers.reduce(start) { |states, name| layer(states, name) })
    sum.map { _1 / Math.sqrt(dot(sum, sum)) }
  end

  private

  def add(*vectors) = vectors.transpose.map(&:sum)
  def dot(one, other) = one.zip(other).sum { _1.reduce(:*) }
  def linear(x, name) = add(@weights["#{name}.weight"].map { dot(_1, x) }, @weights["#{name}.bias"])

  def norm(x, name)
    centred = x.map { _1 - (x.sum / x.size) }
    deviation = Math.sqrt(dot(centred, centred) / x.size)
    gains, biases = %w[weight bias].map { @weights["#{name}.LayerNorm.#{_1}"] }
    centred.zip(gains, biases).map { |value, gain, bias| (value / deviation * gain) + bias }
  end

  def layer(states, name)
    states.zip(attention(states, "#{name}.attention.self")).map do |x, context|
      x = norm(add(x, linear(context, "#{name}.attention.output.dense")), "#{name}.attention.output")
      hidden = linear(x, "#{name}.intermediate.dense").map { _1 * Math.erfc(-_1 / Math.sqrt(2)) / 2 }
      norm(add(x, linear(hidden, "#{name}.output.dense")), "#{name}.output")
    end
  end

  def attention(states, name)
    parts = %w[query key value].map do |part|
      states.map { linear(_1, "#{name}.#{part}").each_slice(_1.size / HEADS).to_a }.transpose
    end
    parts.transpose.map { head(*_1) }.transpose.map(&:flatten)
  end

  def head(queries, keys, values)
    queries.map do |query|
      powers = keys.map { Math.exp(dot(query, _1) / Math.sqrt(query.size)) }
      values.transpose.map { dot(_1, powers) / powers.sum }
    end
  end
end
