# frozen_string_literal: true

require_relative "support/setup"

RSpec.describe "your own kernels", :compute do
  let(:source) { File.read(SharedObjects::SAMPLES) }
  let(:kernels) { gpu.compile(source) }
  let(:out) { gpu.zeros(10, :int) }

  def answer(compiled)
    compiled.answer(out, global: 1)
    out[0]
  end

  def answering(expression) = "kernel void answer(global int *out) { *out = #{expression}; }\n"

  describe "launching" do
    it "is a method that gives an Event" do
      y = gpu.array([10.0, 20.0])
      expect(kernels.saxpy(2.0, gpu.array([1.0, 2.0]), y, global: y.size)).to be_a(OpenCL::Event)
      expect(y.to_a).to eq([12, 24])
    end

    it "takes global:, local: and offset:, as numbers or lists" do
      kernels.describe_range(out, global: [4, 6], local: [2, 3], offset: [7, 8])
      expect(out.to_a).to eq([2, 4, 6, 1, 2, 3, 1, 7, 8, 0])
      kernels.describe_range(out, global: 6, local: 3, offset: 5)
      expect(out.to_a.values_at(0, 1, 4, 7)).to eq([1, 6, 3, 5])
    end

    it "takes wait_for:" do
      skip_on(/Oclgrind/, "runs commands inside clFlush")
      gated do |gate|
        event = kernels.store(out, 5, global: 1, wait_for: gate)
        sleep 0.05
        expect(event.command_execution_status.to_i).to be_positive
      end
      expect(out[0]).to eq(5)
    end

    it "takes local memory, and a Buffer" do
      buffer = buffer_of(ints(1..4))
      kernels[:reverse_groups].call(buffer, gpu.local(:int, 2), global: 4, local: 2)
      expect(ints_in(buffer)).to eq([2, 1, 4, 3])
    end

    it "does nothing over an empty array" do
      empty = gpu.zeros(0, :int)
      expect(kernels.add(empty, 1, global: empty.size).wait.command_execution_status).to eq(OpenCL::COMPLETE)
    end

    it "refuses an array of another type, by the parameter's name", needs: :doubles do
      doubles = gpu.zeros(2, :double)
      expect { kernels.saxpy(1.0, gpu.zeros(2), doubles, global: 2) }
        .to raise_naming(TypeError, /\by\b/, "double", "float")
      expect { samples.saxpy(queue, [2], 1.0, doubles, doubles) }.to raise_naming(TypeError, /\bx\b/, "double")
    end

    it "takes an array for vectors of its type, for a struct and for void" do
      compiled = gpu.compile(<<~C)
        typedef struct { int a, b; } pair;
        kernel void k(global int2 *v, global pair *p, global void *raw) { *v = (int2)(p->b, *(global int *)raw); }
      C
      compiled.k(out, gpu.array([1, 2]), gpu.array([3]), global: 1)
      expect(out[0..1].to_a).to eq([2, 3])
    end

    it_refuses(
      "a launch without global:" => [-> { kernels.add(out, 1) }, ArgumentError, "global"],
      "an unknown keyword" => [-> { kernels.add(out, 1, global: 1, locale: 1) }, ArgumentError, "locale"],
      "too few arguments" => [-> { kernels.add(out, global: 1) }, OpenCL::Error::INVALID_KERNEL_ARGS, "add"],
      "an array for a number" => [-> { kernels.add(out, out, global: 1) }, TypeError, "amount"],
      "an array of another context" =>
        [-> { kernels.add(stranger.zeros(1, :int), 1, global: 1) }, OpenCL::Error::INVALID_CONTEXT, "context"],
      "local memory of an unknown type" => [-> { gpu.local(:real, 4) }, ArgumentError, "real"],
      "local memory of a negative size" => [-> { gpu.local(:int, -1) }, ArgumentError]
    )
  end

  describe "names" do
    it "are listed, beside the program" do
      expect(kernels.names.map(&:to_s)).to match_array(samples.kernel_names)
      expect(kernels.program).to be_a(OpenCL::Program)
      expect([kernels.inspect, kernels[:saxpy].inspect]).to all(include("saxpy"))
      expect(kernels).to respond_to(:saxpy).and satisfy { !_1.respond_to?(:missing) }
    end

    it "reach a kernel through [] when Ruby has the method, and directly when it is private" do
      names = %w[hash names class test open]
      compiled = gpu.compile(names.map { "kernel void #{_1}(global int *o) { o[#{names.index(_1)}] = 1; }" }.join)
      [:hash, "names", :class].each { |name| compiled[name].call(out, global: 1) }
      compiled.test(out, global: 1)
      compiled.open(out, global: 1)
      expect(out[0..5].to_a).to eq([1, 1, 1, 1, 1, 0])
    end

    it_refuses(
      "an unknown method" => [-> { kernels.saxpi(global: 1) }, NoMethodError, "saxpi"],
      "an unknown name" => [-> { kernels[:saxpi] }, KeyError, "saxpi", "saxpy"]
    )
  end

  describe "compile" do
    it "builds once for each source, defines and options" do
      text = answering("N")
      first = gpu.compile(text, defines: { N: 1 })
      expect(gpu.compile(text.dup, defines: { N: 1 })).to eq(first)
      others = [gpu.compile(text, defines: { N: 2 }), gpu.compile(text, options: "-DN=3"),
                gpu.compile(text.sub!("N", "N + 3"), defines: { N: 1 })]
      expect([first, *others].map { answer(_1) }).to eq([1, 2, 3, 4])
    end

    it "takes defines that are numbers, truth values, types and expressions" do
      defines = { A: -2, "B" => 0.5, C: true, D: false, T: :uchar, E: "(1 + 2)", F: 2**40, G: 1e-7 }
      text = answering("(1-A) + 4 * B + C + D + sizeof(T) + E + (F >> 40) + (G > 0)")
      expect(answer(gpu.compile(text, defines:))).to eq(12)
    end

    it "never reads a define's text as compiler options" do
      text = "#ifdef OTHER\n#error leaked\n#endif\n#{answering("sizeof(TEXT)")}"
      expect(answer(gpu.compile(text, defines: { TEXT: '"a -DOTHER \'b\' $c"' }))).to eq(17)
    end

    it "counts the lines of the source from 1, whatever the defines" do
      expect { gpu.compile("\n\n#{answering("missing")}", defines: { A: 1, B: 2 }) }
        .to raise_cl(:BUILD_PROGRAM_FAILURE, /:3:\d+.*missing/)
    end

    it_refuses(
      "a define's name that is no identifier" =>
        [-> { gpu.compile(source, defines: { "A -DB" => 1 }) }, ArgumentError, "A -DB"],
      "a define of two lines" => [-> { gpu.compile(source, defines: { A: "1\n#error leaked" }) }, ArgumentError, "A"],
      "an unknown keyword" => [-> { gpu.compile(source, define: {}) }, ArgumentError, "define"],
      "a source that is no String" => [-> { gpu.compile(nil) }, TypeError]
    )
  end

  describe "load" do
    it "reads a file with a byte order mark, CRLF and accents, and its includes, under a path with spaces" do
      folder = "mes données (1)"
      files = { "#{folder}/é.cl" => "\uFEFF// café\r\n#include \"lib/a.h\"\r\n#{answering("A + B + \\\r\n N")}",
                "#{folder}/lib/a.h" => "\uFEFF#include \"b.h\"\r\n#define A 40\r\n",
                "#{folder}/lib/b.h" => "#define B 2" }
      with_files(files) { |root| expect(answer(gpu.load("#{root}/#{folder}/é.cl", defines: { N: 100 }))).to eq(142) }
    end

    it "takes a Pathname, a relative path, and a comment that is not UTF-8" do
      require "pathname"
      with_files("k.cl" => "// caf\xE9\n#include \"a.h\"\n#{answering("A")}", "a.h" => "#define A 5") do |root|
        expect([answer(gpu.load(Pathname(root) / "k.cl")), Dir.chdir(root) { answer(gpu.load("k.cl")) }]).to eq([5, 5])
      end
    end

    it "keeps apart two files of one text whose includes differ" do
      text = "#include \"a.h\"\n#{answering("A")}"
      with_files("1/k.cl" => text, "2/k.cl" => text, "1/a.h" => "#define A 1", "2/a.h" => "#define A 2") do |root|
        expect([1, 2].map { answer(gpu.load("#{root}/#{_1}/k.cl")) }).to eq([1, 2])
      end
    end

    it "sees a change to the file, or to one that it includes" do
      with_files("k.cl" => "#include \"a.h\"\n#{answering("A")}", "a.h" => "#define A 1") do |root|
        answers = [["a.h", "#define A 1"], ["a.h", "#define A 2"], ["k.cl", answering(3)]].map do |name, text|
          File.write(File.join(root, name), text)
          answer(gpu.load("#{root}/k.cl"))
        end
        expect(answers).to eq([1, 2, 3])
      end
    end

    it "sees a change to a header whose #include follows a comment" do
      with_files("k.cl" => "/* a\n b */ # /* c */ include \"a.h\"\n#{answering("A")}", "a.h" => "#define A 1") do |root|
        first = answer(gpu.load("#{root}/k.cl"))
        File.write("#{root}/a.h", "#define A 2")
        expect([first, answer(gpu.load("#{root}/k.cl"))]).to eq([1, 2])
      end
    end

    ["plain", "with spaces"].each do |folder|
      it "finds a header that a macro names, in the folder #{folder}" do
        with_files("#{folder}/k.cl" => "#include NAME\n#{answering("A")}", "#{folder}/a.h" => "#define A 7") do |root|
          expect(answer(gpu.load("#{root}/#{folder}/k.cl", defines: { NAME: '"a.h"' }))).to eq(7)
        end
      end
    end

    it "honours include guards, conditions and comments" do
      text = "#include \"a.h\"\n#include \"a.h\"\n#if 0\n#include \"absent.h\"\n#endif\n/*\n#include \"b.h\"\n*/\n"
      files = { "k.cl" => text + answering("a() + b()"),
                "b.h" => "#pragma once\n/* b */\n#include \"a.h\"\nint b() { return 2; }",
                "a.h" => "#ifndef A\n#define A\n#include \"b.h\"\n#include \"b.h\"\nint a() { return 1; }\n#endif" }
      with_files(files) { |root| expect(answer(gpu.load("#{root}/k.cl"))).to eq(3) }
    end

    ["broken é.cl", "a \"b\" \\c.cl"].each do |name|
      it "names #{name} and the line of an error" do
        with_files(name => "\uFEFF#include \"a.h\"\r\n\r\n#{answering("missing")}", "a.h" => "\n\n\n\n") do |root|
          expect { gpu.load(File.join(root, name), defines: { A: 1 }) }
            .to raise_cl(:BUILD_PROGRAM_FAILURE, /#{Regexp.escape(name)}:3\b/, "missing")
        end
      end
    end

    it "names an included file and the line of its error" do
      with_files("k.cl" => "#include \"a.h\"", "a.h" => "\n#{answering("missing")}") do |root|
        expect { gpu.load("#{root}/k.cl") }.to raise_cl(:BUILD_PROGRAM_FAILURE, /a\.h:2\b/)
      end
    end

    it_refuses("a file that is not there" => [-> { gpu.load("absent.cl") }, Errno::ENOENT, "absent.cl"])
  end
end
