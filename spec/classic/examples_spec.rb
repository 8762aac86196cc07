# frozen_string_literal: true

RSpec.describe "the examples of the classic API" do
  def run(name, *arguments) = run_example("classic/#{name}", *arguments)

  it "find pi" do
    expect(run(:pi)).to print_lines("pi is about 3.14159")
  end

  it "list the global ids of one dimension" do
    expect(run(:global_ids_1d)).to print_lines([*0..15].join(" "))
  end

  it "list those of two, with their work-groups" do
    expect(run(:global_ids_2d)).to print_lines("0,0a 1,0a 2,0a 3,0b 4,0b 5,0b", "0,1a 1,1a 2,1a 3,1b 4,1b 5,1b",
                                               "0,2c 1,2c 2,2c 3,2d 4,2d 5,2d", "0,3c 1,3c 2,3c 3,3d 4,3d 5,3d")
  end

  it "loop up to each factorial" do
    factorials = (0..20).map { |n| "#{n}! = #{(1..n).reduce(1, :*)}" }
    expect(run(:loop)).to print_lines(*factorials, /\AThe kernel took [\d.]+ microseconds\z/)
  end

  describe "of arithmetic" do
    it "divides as C does" do
      expect(run(:arithmetic, -7, 2))
        .to print_lines("-7 + 2 = -5", "-7 - 2 = -9", "-7 * 2 = -14", "-7 / 2 = -3", "-7 % 2 = -1")
    end

    it "does not overflow" do
      expect(run(:arithmetic, -(2**31), -1).lines).to include("-2147483648 / -1 = 2147483648")
    end

    it "leaves out a division by zero" do
      expect(run(:arithmetic, 4, 0)).to print_lines("4 + 0 = 4", "4 - 0 = 4", "4 * 0 = 0")
    end

    causes = { [1] => "usage", [1, "two"] => "usage", [2**31, 1] => "2147483648 is outside the range of int" }
    causes.each do |given, cause|
      it "refuses #{given.join(" and ")}" do
        expect(run(:arithmetic, *given)).to have_attributes(success?: false, out: "", err: include(cause))
      end
    end
  end
end
