# frozen_string_literal: true

# A BERT encoder whose tokens are averaged, as in sentence-transformers/all-MiniLM-L6-v2.
class MiniLM
  HEADS = 12

  # Weights of the model's shapes, by its names.
  def self.random_weights(gpu, width: 384, layers: 6, words: 30_522)
    shapes = { "word_embeddings" => [words, width], "position_embeddings" => [512, width],
               "token_type_embeddings" => [2, width], "LayerNorm" => [width] }.transform_keys { "embeddings.#{_1}" }
    layers.times { |number| shapes.update(layer_shapes(width).transform_keys { "encoder.layer.#{number}.#{_1}" }) }
    random = gpu.random(seed: 1)
    shapes.flat_map do |name, shape|
      [["#{name}.weight", (random.normal(shape) * 0.05) + (shape.one? ? 1 : 0)],
       ["#{name}.bias", random.normal(shape.first) * 0.05]]
    end.to_h.transform_values(&:compute)
  end

  def self.layer_shapes(width)
    { **%w[self.query self.key self.value output.dense].to_h { ["attention.#{_1}", [width, width]] },
      "intermediate.dense" => [4 * width, width], "output.dense" => [width, 4 * width],
      "attention.output.LayerNorm" => [width], "output.LayerNorm" => [width] }
  end

  def initialize(gpu, weights)
    @gpu = gpu
    @weights = weights
    @layers = weights.keys.filter_map { _1[/\Aencoder\.layer\.\d+/] }.uniq.sort_by { _1[/\d+/].to_i }
  end

  # Rows of token numbers, padded with 0, give unit vectors.
  def embed(rows)
    tokens = @gpu.array(rows)
    mask = tokens.ne(0).astype(:float)
    padding = ((1 - mask[true, :new, :new, true]) * -1e4).compute
    x = @layers.reduce(embeddings(tokens)) { |states, name| layer(states, padding, name) }
    sums = (x * mask[:rest, :new]).sum(axis: 1)
    sums / sums.norm(axis: 1, keepdims: true)
  end

  private

  def weight(name) = @weights.fetch("#{name}.weight")
  def bias(name) = @weights.fetch("#{name}.bias")
  def linear(x, name) = x.dot(weight(name).transpose) + bias(name)
  def gelu(x) = 0.5 * x * (1 + (x / Math.sqrt(2)).erf)

  def embeddings(tokens)
    words, positions, types = %w[word position token_type].map { weight("embeddings.#{_1}_embeddings") }
    layer_norm(words[tokens] + positions[0...tokens.shape[1]] + types[0], "embeddings.LayerNorm")
  end

  def layer(x, padding, name)
    x = layer_norm(x + attention(x, padding, "#{name}.attention"), "#{name}.attention.output.LayerNorm")
    hidden = gelu(linear(x, "#{name}.intermediate.dense"))
    layer_norm(x + linear(hidden, "#{name}.output.dense"), "#{name}.output.LayerNorm")
  end

  def attention(x, padding, name)
    queries, keys, values = %w[query key value].map do |part|
      linear(x, "#{name}.self.#{part}").reshape(*x.shape.first(2), HEADS, -1).transpose(0, 2, 1, 3)
    end
    shares = ((queries.dot(keys.transpose(0, 1, 3, 2)) / Math.sqrt(keys.shape.last)) + padding).softmax
    linear(shares.dot(values).transpose(0, 2, 1, 3).reshape(x.shape), "#{name}.output.dense")
  end

  def layer_norm(x, name)
    deviation = (x.var(axis: -1, keepdims: true, ddof: 0) + 1e-12).sqrt
    ((x - x.mean(axis: -1, keepdims: true)) / deviation * weight(name)) + bias(name)
  end
end
