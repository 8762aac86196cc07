# frozen_string_literal: true

require "tmpdir"

RSpec.describe "the manual" do
  root = File.expand_path("../..", __dir__)

  Dir.glob(%w[README.md docs/*.md], base: root).each do |page|
    path = File.join(root, page)
    text = File.read(path, encoding: Encoding::UTF_8)
    count = text.scan(/^ *```ruby$/).size

    if count.positive?
      it "runs every Ruby block of #{page}", hang_limit: 620 do
        result = Dir.mktmpdir do |folder|
          in_child(<<~RUBY, bare: true, timeout: 600)
            $LOAD_PATH.concat(#{$LOAD_PATH.map(&:to_s)})
            Dir.chdir(#{folder.dump})
            ARGV << #{path.dump}
            load #{File.join(__dir__, "run_page.rb").dump}
          RUBY
        end
        expect(result.lines.last).to eq("#{count} blocks"), result.err
        expect(result.err).not_to include "unknown option"
        expect(result).to be_success
      end
    end

    it "links only to files that exist from #{page}" do
      targets = text.gsub(/^ *```.*?^ *```/m, "").gsub(/`.*?`/, "").scan(/\]\((?!\w+:)([^)#]+)/).flatten
      expect(targets.reject { |target| File.exist?(File.expand_path(target, File.dirname(path))) }).to be_empty
    end
  end
end
