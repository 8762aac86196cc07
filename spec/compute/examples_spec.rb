# frozen_string_literal: true

require_relative "support/setup"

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

  { blur: 12, monte_carlo: 8, histogram: 9, k_means: 12, orders: 13 }.each do |name, most|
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

  it "sum up a table of orders as plain Ruby does", :thorough do
    stream = gpu.random(seed: 7)
    orders = [stream.integers(0...4, 5000), stream.integers(1..20, 5000), stream.normal(5000)].map(&:to_a).transpose
    totals = orders.map { |shop, count, z| [shop, count * 20 * Math.exp(z / 2) * (count >= 10 ? 0.9 : 1)] }
    means = totals.group_by(&:first).sort.map { |_, rows| rows.sum(&:last) / rows.size }
    ranked = totals.map(&:last).sort.values_at(2499..2500, 4499..4500, 4949..4950).each_slice(2)
    printed = run(:orders, folder, 5000).lines.map { |line| line[/\[.*/].scan(/[\d.]+/).map(&:to_f) }
    expect(printed.first).to match(means.map { be_within(0.01).of(_1) })
    expect(printed.last).to match(ranked.map { |low, high| be_between(low - 0.01, high + 0.01) })
  end

  it "teach a network to tell spirals apart", :thorough do
    before, after = [0, 1000].map { |steps| run(:network, folder, 900, steps).to_f }
    expect([before, after]).to match([be < 60, be > 97])
  end

  it "find the nearest rows that plain Ruby finds", :thorough do
    stream = gpu.random(seed: 1)
    rows = stream.normal([2000, 128]).to_a.map do |row|
      size = Math.sqrt(row.sum(&:abs2))
      row.map { _1 / size }
    end
    nearest = stream.normal([3, 128]).to_a.zip(rows).map do |noise, row|
      rows.each_index.max_by(5) { |other| (0...128).sum { (row[_1] + (0.05 * noise[_1])) * rows[other][_1] } }
    end
    expect(run(:nearest, folder, 2000).scan(/\[.*/)).to eq(nearest.map(&:inspect))
  end

  it "turn an edge into the slope of its blur, and crop the border", :thorough do
    needs_library "chunky_png"
    ChunkyPNG::Image.new(40, 13, "black").rect(20, 0, 39, 12, "gray", "gray").save("#{folder}/step.png")
    run(:edges, folder, "step.png")
    bell = (-4..4).to_h { [_1, Math.exp(_1 * _1 / -4.5)] }
    slopes = (5...35).map { |x| 4 * 128 * (bell.fetch(x - 20, 0) + bell.fetch(x - 19, 0)) / bell.values.sum }
    greys = ChunkyPNG::Image.from_file("#{folder}/edges.png").pixels.map { ChunkyPNG::Color.g(_1) }
    expect(greys).to match((slopes * 3).map { be_within(1.01).of(_1) })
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
