# Has RSpec and minitest write a line of JSON for each test, once either is loaded.
module GhFactory
  REPORT = File.expand_path("../reports/ruby-#{Process.pid}.tests", __dir__)

  # The JSON library is left alone, as Bundler may want another version of it.
  def self.quote(text)
    escaped = text.to_s.encode("UTF-8", invalid: :replace, undef: :replace).scrub.gsub(/["\\\x00-\x1f]/) { |c| format("\\u%04x", c.ord) }
    "\"#{escaped}\""
  end

  def self.write(file, name, outcome, message)
    fields = { suite: File.expand_path(file), name: name, outcome: outcome, message: message.to_s.strip.lines.first.to_s.strip[0, 300] }
    File.open(REPORT, "a") { |report| report.puts "{#{fields.map { |key, text| "\"#{key}\":#{quote(text)}" }.join(",")}}" }
  end

  module RSpecReporter
    def example_finished(example)
      result = example.execution_result
      outcome = { passed: "passed", failed: "failed" }.fetch(result.status, "skipped")
      GhFactory.write(example.metadata[:rerun_file_path], example.full_description, outcome, result.exception&.message)
      super
    end
  end

  module MinitestReporter
    def record(result)
      outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      GhFactory.write(result.source_location.first, "#{result.klass}.#{result.name}", outcome, outcome == "failed" ? result.failure.message : nil)
      super
    end
  end

  TracePoint.new(:end) do |point|
    hook = { "RSpec::Core::Reporter" => RSpecReporter, "Minitest::CompositeReporter" => MinitestReporter }[Module.instance_method(:name).bind(point.self).call]
    point.self.prepend(hook) if hook
  end.enable
end
