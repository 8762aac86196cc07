# frozen_string_literal: true

require_relative "support/plain_bert"
require_relative "support/plain_layers"
require_relative "support/setup"
require_relative "../../examples/support/res_net"
require_relative "../../examples/support/mini_lm"

RSpec.describe "the examples", :compute do
  def path_of(name) = File.expand_path("../../examples/#{name}.rb", __dir__)

  # Runs one in `folder`, and gives what it printed.
  def run(name, folder, *arguments)
    needs_speed
    child = run_example(name, *arguments, folder:)
    expect([child.success?, child.err.lines.grep_v(/\AMESA: warning: Treating load_kernel_arg/)]).to eq([true, []])
    child.out
  end

  let(:folder) { Dir.mktmpdir }

  after { FileUtils.remove_entry(folder) }

  { blur: 12, monte_carlo: 8, histogram: 9, k_means: 12 }.each do |name, most|
    it "do #{name} in at most #{most} lines" do
      expect(File.readlines(path_of(name)).grep_v(/\A\s*(#|\z)/).size).to be <= most
    end
  end

  it "blur an edge into the curve of a Gaussian", needs: :images do
    needs_library "chunky_png"
    ChunkyPNG::Image.new(40, 5, "blue").rect(20, 0, 39, 4, "red", "red").save("#{folder}/edge.png")
    run(:blur, folder, "edge.png")
    pixels = ChunkyPNG::Image.from_file("#{folder}/blurred.png").to_rgba_stream.bytes.each_slice(4).first(40)
    reds = Array.new(40) { |x| 255 * Math.erfc((19.5 - x) / (3 * Math.sqrt(2))) / 2 }
    expect(pixels).to match(reds.map { |red| [be_within(1.5).of(red), 0, be_within(1.5).of(255 - red), 255] })
  end

  it "estimate pi" do
    expect(run(:monte_carlo, folder)[/[\d.]+/].to_f).to be_within(0.002).of(Math::PI)
  end

  it "count a log-normal sample, and list its top ten", :thorough do
    *bars, slowest = run(:histogram, folder, 1_000_000).lines
    below = Array.new(17) { |edge| 500_000 * Math.erfc(-Math.log(edge / 4.0) * Math.sqrt(2)) }
    likely = below.each_cons(2).map { |from, to| be_within(5 * Math.sqrt(to - from)).of(to - from) }
    expect(bars.map { _1[/\d+$/].to_i }).to match(likely)
    top = slowest.scan(/\d+/).map(&:to_i)
    expect(top).to eq(top.max(10)).and have_attributes(size: 10, last: be_between(300, 400))
  end

  it "find the centres of three clouds", :thorough do
    found = run(:k_means, folder, 30_000).scan(/-?[\d.]+/).map(&:to_f).each_slice(2).sort
    expect(found).to match([[-5, 5], [0, 0], [6, 3]].map { |centre| centre.map { be_within(0.06).of(_1) } })
  end

  it "sum up a table of orders, however it was saved", :thorough do
    File.write("#{folder}/saved.csv",
               "\uFEFF#{File.read(path_of(:orders).sub(/rb\z/, "csv"), encoding: "UTF-8")}\n".gsub("\n", "\r\n"))
    expect([run(:orders, folder), run(:orders, folder, "saved.csv")].map(&:b)).to all(eq(<<~TEXT.b))
      2025-12-31 Zürich: 1999 cents, 1999 at most, 5.0 stars
      2026-01-01 Lisbon: 123456790 cents, 123456789 at most, 3.0 stars
      2026-01-01 Zürich: 2950 cents, 2500 at most, 3.5 stars
      2026-01-02 Lisbon: 3100 cents, 3100 at most, 5.0 stars
      2026-01-02 Oslo: 799 cents, 799 at most, NaN stars
    TEXT
  end

  it "find the axes of a tilted ellipse", :thorough do
    circle = Array.new(360) { Complex.polar(1, _1 * Math::PI / 180).rect }
    points = circle.map { |x, y| [9, (3 * x) + (0.1 * y), y - (0.3 * x)] }
    gpu.array(points).save("#{folder}/ellipse.npy")
    expect(run(:pca, folder, "ellipse.npy").scan(/([\d.]+)%.*(\d)$/)).to eq([%w[90.0 1], %w[10.0 2], %w[0.0 0]])
  end

  it "rank pages as the equations of a random surfer do", :thorough do
    stream = gpu.random(seed: 1)
    links = [stream.choice(40, 90), stream.choice(40, 90, weights: 1.0 / gpu.arange(1, 41))].map(&:to_a).transpose
    ways = Array.new(40) { |page| links.select { _1.first == page }.map(&:last).then { _1.empty? ? [*0...40] : _1 } }
    ranks = (1..200).reduce([1 / 40.0] * 40) do |last, _|
      Array.new(40) { |page| (0.15 / 40) + (0.85 * ways.zip(last).sum { |to, rank| rank * to.count(page) / to.size }) }
    end
    printed = run(:page_rank, folder, 40, 90).scan(/(\d+): (.*)/).map { |page, rank| [page.to_i, rank.to_f] }
    expect(printed).to match((0...40).max_by(5) { ranks[_1] }.map { [_1, be_within(2e-6).of(ranks[_1])] })
  end

  it "teach a network to tell spirals apart", :thorough do
    before, after = [0, 1000].map { |steps| run(:network, folder, 900, steps).to_f }
    expect([before, after]).to match([be < 60, be > 97])
  end

  it "find the delta and the gamma that the formulas give", :thorough do
    score = (Math.log(1.1) + 0.025) / Math.sqrt(0.02)
    formulas = [Math.erfc(-score / Math.sqrt(2)) / 2, Math.exp(-score * score / 2) / (110 * Math.sqrt(0.04 * Math::PI))]
    delta_and_gamma = run(:greeks, folder, 110).scan(/[\d.]+/).last(2).map(&:to_f)
    expect(delta_and_gamma).to match(formulas.map { be_within(1e-5).of(_1) })
  end

  describe "of a ResNet", :thorough do
    let(:weights) { ResNet.random_weights(gpu, width: 2, classes: 7) }

    def plain(name) = weights.fetch(name).to_a
    def each_value(planes, &change) = planes.map { |rows| rows.map { _1.map(&change) } }
    def rectified(planes) = each_value(planes) { [_1, 0].max }

    def plain_layer(planes, convolution, norm, stride)
      filters = plain("#{convolution}.weight")
      sums = PlainLayers.conv2d([planes], filters, stride:, padding: filters[0][0].size / 2).first
      sums.zip(*%w[weight bias running_mean running_var].map { plain("#{norm}.#{_1}") }).map do |rows, *learnt|
        rows.map { |row| row.map { normalised(_1, *learnt) } }
      end
    end

    def normalised(value, gain, bias, mean, variance) = ((value - mean) / Math.sqrt(variance + 1e-5) * gain) + bias

    def plain_block(planes, name, stride)
      hidden = rectified(plain_layer(planes, "#{name}.conv1", "#{name}.bn1", stride))
      planes = plain_layer(planes, "#{name}.downsample.0", "#{name}.downsample.1", 2) if stride == 2
      values = planes.flatten.each
      rectified(each_value(plain_layer(hidden, "#{name}.conv2", "#{name}.bn2", 1)) { _1 + values.next })
    end

    it "score a picture as plain Ruby does" do
      needs_speed
      picture = gpu.random(seed: 2).normal([1, 3, 40, 36])
      first = rectified(plain_layer(picture.to_a.first, "conv1", "bn1", 2))
      planes = PlainLayers.pool([first], 3, stride: 2, padding: 1) { _1.compact.max }.first
      means = ResNet::BLOCKS.reduce(planes) { |own, (name, _, stride)| plain_block(own, name, stride) }
                            .map { _1.flatten.sum / _1.flatten.size }
      scores = plain("fc.weight").zip(plain("fc.bias")).map { |row, bias| bias + row.zip(means).sum { |w, x| w * x } }
      expect(ResNet.new(weights).scores(picture)[0].to_a).to match(scores.map { be_within(1e-4).of(_1) })
    end

    it "classify a PNG by the weights in a file" do
      needs_library "chunky_png"
      gpu.save_arrays("#{folder}/model.safetensors", weights)
      ChunkyPNG::Image.new(50, 40, "red").save("#{folder}/red.png")
      red = ((gpu.array([1.0, 0, 0]) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])[true, :new, :new]
      best = ResNet.new(weights).scores(red.broadcast_to(1, 3, 224, 224))[0].argmax(5).to_a
      expect(run(:classify, folder, "model.safetensors", "red.png").scan(/class (\d)/).flatten.map(&:to_i)).to eq(best)
    end
  end

  it "find the lines that a BERT in plain Ruby finds nearest", :thorough do
    weights = MiniLM.random_weights(gpu, width: 24, layers: 2, words: 10).transform_values { _1 * 4 }
    gpu.save_arrays("#{folder}/model.safetensors", weights)
    File.write("#{folder}/vocab.txt", "[PAD] [UNK] [CLS] [SEP] cafe cat ##s sleep , the".tr(" ", "\n"))
    tokens = { "The cats sleep" => [9, 5, 6, 7], "Café, dog" => [4, 8, 1], "sleeps" => [7, 6] }
    File.write("#{folder}/lines.txt", "\uFEFF#{tokens.keys.join("\r\n\r\n")}")
    query, *lines = [[5], *tokens.values].map { PlainBert.new(weights, layers: 2).embed([2, *_1, 3]) }
    scores = lines.map { |line| line.zip(query).sum { _1.reduce(:*) } }.zip(tokens.keys).sort.reverse
    printed = run(:nearest, folder, ".", "lines.txt", "cat").b.scan(/^(\S+) (.*)/).map do |score, line|
      [score.to_f, line]
    end
    expect(printed).to match(scores.map { |score, line| [be_within(2e-4).of(score), line.b] })
  end

  it "halve a picture, sharpen its edge and turn it", :thorough do
    needs_library "vips"
    gpu.array([([100] * 16) + ([180] * 16)] * 32, :uchar).to_vips.write_to_file("#{folder}/step.png")
    run(:photo, folder, "step.png", "out.png", 16, 90)
    greys = ([100] * 6) + [95, 75, 205, 185] + ([180] * 6)
    expect(gpu.array(Vips::Image.new_from_file("#{folder}/out.png")).to_a).to eq(greys.map { [[_1] * 3] * 16 })
  end

  it "hear three notes in noise", :thorough do
    heard = run(:spectrum, folder, 2).lines.map { |line| line.scan(/[\d.]+/).map(&:to_f) }
    expect(heard).to match([440, 554, 659].zip([0.5, 0.3, 0.2].map { be_within(0.025).of(_1) }))
  end

  it "pull stars together without moving the whole, and profile it", :thorough do
    printed = run(:nbody, folder, 300, 50)
    expect(printed[/after: (.*)/, 1].to_f).to be < printed[/before: (.*)/, 1].to_f
    expect(printed[/drift: \[(.*)\]/, 1].split(",").map(&:to_f)).to eq([0, 0, 0])
    expect(printed).to match(/accelerate\s+50\s/)
    expect(File.read("#{folder}/nbody.json").scan('"accelerate"').size).to eq(50)
  end

  it "spread heat as plain Ruby does, and paint it", :thorough do
    needs_library "chunky_png"
    plate = Array.new(20) { |row| [row.zero? ? 1.0 : 0.0] * 20 }
    50.times do
      plate[10...14].each { _1.fill(1.0, 10...14) }
      old = plate.map(&:dup)
      [*1..18].product([*1..18]) do |y, x|
        plate[y][x] = (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 4
      end
    end
    expect(run(:heat, folder, "plate.png", 20, 50)[/[\d.]+/].to_f).to be_within(1e-5).of(plate.flatten.sum / 400)
    reds = ChunkyPNG::Image.from_file("#{folder}/plate.png").pixels.map { ChunkyPNG::Color.r(_1) }
    expect(reds).to match(plate.flatten.map { be_within(1.01).of(255 * [3 * _1, 1].min) })
  end

  it "grow the R-pentomino to its known 116 cells", :thorough do
    needs_library "chunky_png"
    expect(run(:life, folder)).to eq("116 cells live after 1103 generations\n")
    expect(ChunkyPNG::Image.from_file("#{folder}/life.png").pixels.count(ChunkyPNG::Color::WHITE)).to eq(116)
  end

  it "draw the Mandelbrot set, with its known area", :thorough do
    needs_library "chunky_png"
    run(:mandelbrot, folder, "set.png", 400)
    picture = ChunkyPNG::Image.from_file("#{folder}/set.png")
    expect(picture.pixels.count(ChunkyPNG::Color::BLACK) * ((3.2 / 400)**2)).to be_within(0.03).of(1.51)
    expect(picture.pixels.uniq.size).to be > 200
  end
end
