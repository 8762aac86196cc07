# frozen_string_literal: true

require_relative "support/foreign_answers"
require_relative "support/setup"

RSpec.describe "a call in another library's manner", :compute do
  let(:x) { gpu.array(ForeignAnswers::WIDE) }

  def message_of(error)
    yield
    raise "nothing was raised"
  rescue error => e
    e.message
  end

  def run(hint, **variables)
    variables.each_with_object(binding) { |(name, value), scope| scope.local_variable_set(name, value) }.eval(hint)
  end

  def plain(value)
    value = value.to_a if value in OpenCL::DeviceArray | Enumerator
    value.is_a?(Array) ? value.map { plain(_1) } : value
  end

  def like(answer)
    case answer
    when Array then match(answer.map { like(_1) })
    when Numeric then satisfy("be near #{answer}") { answer.real.to_f.nan? ? _1.nan? : (_1 - answer).abs < 1e-5 }
    else eq(answer)
    end
  end

  { "x" => ForeignAnswers::METHODS, "gpu" => ForeignAnswers::FUNCTIONS }.each do |receiver, rows|
    rows.each do |name, arguments, answer|
      is_quick = %i[fliplr inner fftshift swapaxes cast_to cumsum].include?(name)
      it "gets a hint that gives the answer of #{receiver}.#{name}", thorough: !is_quick do
        variables = arguments.to_h { |key, value| [key, %i[x y indices].include?(key) ? gpu.array(value) : value] }
        first, *others = receiver == "gpu" ? [gpu, *variables.values] : variables.values
        hint = message_of(NoMethodError) { first.public_send(name, *others) }[/; use (.*)/, 1]
        expect(plain(run(hint, **variables))).to like(answer)
      end
    end
  end

  it "gets no hint that is not among those" do
    advice = OpenCL.const_get(:Advice)
    expect(advice::HINTS.keys).to match_array(ForeignAnswers::METHODS.map(&:first))
    expect(advice::FUNCTIONS.keys).to match_array(ForeignAnswers::FUNCTIONS.map(&:first))
  end

  it "gets none where ours would give another answer" do
    cube = gpu.array(ForeignAnswers::CUBE)
    calls = [-> { x.conv3d(x) }, -> { x.nonzero }, -> { x.inner(cube) }, -> { gpu.trace(cube) }, -> { gpu.round(x) }]
    expect(calls.map { message_of(NoMethodError, &_1) }).to all(satisfy { !_1.include?("; use") })
    calls = [-> { x.norm(1) }, -> { x.sum(7) }, -> { x.cov(x) }, -> { x.sort_index(1) }, -> { x.sum(0.0) }]
    expect(calls.map { message_of(ArgumentError, &_1) }).to all(satisfy { !_1.match?(/x\.\w+\(/) })
  end

  # The arguments of a call of Numo's or NumPy's on ForeignAnswers::WIDE, and its answer.
  {
    sum: [[1], [6, 15]], mean: [[0, 1], 3.5], max: [[0, 1], 6], min: [[1], [1, 4]], argmax: [[1], [0, 0]],
    argmin: [[0], [0, 0, 0]], prod: [[0], [18, 5, 8]], var: [[1], [1, 1]], stddev: [[1], [1, 1]], median: [[1], [2, 5]],
    any?: [[0], [1, 1, 1]], all?: [[1], [1, 1]], cumsum: [[0], [[3, 1, 2], [9, 6, 6]]], max_index: [[1], [0, 3]],
    cumprod: [[1], [[3, 3, 6], [6, 30, 120]]], sort: [[1], [[1, 2, 3], [4, 5, 6]]], min_index: [[0], [0, 1, 2]],
    reverse: [[0], [[6, 5, 4], [3, 1, 2]]], roll: [[1, -1], [[2, 3, 1], [4, 6, 5]]], diff: [[1, 0], [[3, 4, 2]]],
    repeat: [[2, 0], [[3, 1, 2], [3, 1, 2], [6, 5, 4], [6, 5, 4]]], split: [[2, 0], [[[3, 1, 2]], [[6, 5, 4]]]],
    percentile: [[50, 1], [2, 5]], take: [[[2], 1], [[2], [4]]], take_along: [[[[2], [0]], 1], [[2], [6]]],
    softmax: [[0], [[3, 4, 2].map { 1 / (1 + Math.exp(_1)) }, [3, 4, 2].map { 1 / (1 + Math.exp(-_1)) }]],
    logsumexp: [[1], ForeignAnswers::WIDE.map { |row| Math.log(row.sum { Math.exp(_1) }) }],
    cummax: [[1], [[3, 3, 3], [6, 6, 6]]], cummin: [[1], [[3, 1, 1], [6, 5, 4]]]
  }.each do |name, (arguments, answer)|
    it "gets a hint that gives the answer of #{name} with a positional axis",
       thorough: !%i[sum max roll].include?(name) do
      hint = message_of(ArgumentError) { x.public_send(name, *arguments) }[/x\.#{Regexp.escape(name)}\(.*?\)/]
      expect(plain(run(hint.sub("...", arguments.first.inspect)))).to like(answer)
    end
  end

  # A mistake, and each hint in its error with the answer that the caller may have meant.
  {
    "x != y" => { "x.ne(y)" => [[0, 1, 0], [0, 0, 0]], "!(x == y)" => true },
    "x == 1" => { "x.eq(1)" => [[0, 1, 0], [0, 0, 0]], "x.ne(1)" => [[1, 0, 1], [1, 1, 1]] },
    "x[false, 0]" => { "~mask" => [[1, 1, 1], [0, 0, 0]], "x.eq(y)" => [[1, 0, 1], [1, 1, 1]],
                       "x[:rest, 0]" => [3, 6] },
    "x.max(1)" => { "x.flatten.max(1, axis: 0)" => [6] },
    "x.count(5)" => { "x.eq(value).count" => 1 },
    "x.count { true }" => { "(x > 0).count" => 6, 'gpu.sum("2 * x", x: x)' => 42 },
    "mask.where(a, b)" => { "gpu.where(mask, a, b)" => [[0, 0, 0], [6, 5, 4]] },
    "mask.where" => { "x[mask]" => [6, 5, 4], "mask.flatten.where" => [3, 4, 5] },
    "x[mask].fill(5)" => { "x[mask] = value" => ["x", [[3, 1, 2], [5, 5, 5]]] },
    "gpu.queue.enqueue_write_buffer(x, OpenCL::Float8.new)" => { "x.astype(:float)" => ForeignAnswers::WIDE },
    "gpu.ones(2, 2, 3).convolve(weights)" => {
      "convolve(weights, axis: [0, 1])" => ["gpu.ones(2, 2, 3).%s[:rest, 0]", [[1, 2], [1, 2]]],
      "axis: [1, 2]" => ["gpu.ones(2, 2, 3).convolve(weights, %s)[0]", [[1, 2, 2], [1, 2, 2]]]
    }
  }.each do |mistake, hints|
    it "gets hints that give what was meant by #{mistake}", thorough: mistake.match?(/convolve|count/) do
      variables = { x:, y: gpu.array([[3, 9, 2], [6, 5, 4]]), mask: x > 3, a: x, b: 0, value: 5, weights: [[1, 1]] }
      expect(message_of(StandardError) { run(mistake, **variables) }).to include(*hints.keys)
      hints.each do |hint, answer|
        around, answer = (answer in [String, _]) ? answer : ["%s", answer]
        code = around.include?("%s") ? format(around, hint) : "#{hint}; #{around}"
        expect(plain(run(code, **variables))).to like(answer)
      end
    end
  end

  it_refuses("an empty list of axes" => [-> { x.sum(axis: []) }, ArgumentError, "axis: []"])

  it "gets a message of one line, at the caller's place" do
    expect { x.argsort }.to raise_error(have_attributes(message: /\A.*\z/, backtrace: start_with(include(__FILE__))))
  end

  it "is no method that an array claims to have" do
    expect(x).not_to respond_to(:std, :map, :length)
  end
end
