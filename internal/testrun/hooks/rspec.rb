# Required by RSpec before any spec. It writes one record a line, beside
# whatever formatter the project has chosen.
module Murmur8
  ONLY = ENV.fetch('MURMUR8_ONLY').split("\n")
  REPORT = File.open(File.join(ENV.fetch('MURMUR8_REPORTS'), "#{Time.now.to_i}-#{Process.pid}.json"), 'a')
  REPORT.sync = true
  ENV['SPEC_OPTS'] = ENV.fetch('MURMUR8_SPEC_OPTS') # for an RSpec that a test starts

  # By hand, as loading the json gem here could clash with the version that the project pins.
  def self.write(record)
    quote = ->(text) { text.to_s.dup.force_encoding('UTF-8').scrub[0, 8000].gsub(/["\\\x00-\x1f]/) { |c| format('\u%04x', c.ord) } }
    REPORT.puts("{#{record.map { |key, value| %("#{key}":"#{quote[value]}") }.join(',')}}")
  end

  def self.describe(error)
    frames = (error.backtrace || []).select { |frame| frame.start_with?(ENV.fetch('MURMUR8_ROOT')) }
    ["#{error.class}: #{error.message}", *frames.first(10)].join("\n")
  end

  def self.record(example, status)
    metadata = example.metadata
    # An example with no words of its own is described by its last matcher, which varies.
    title = metadata[:description_args].empty? ? "example #{metadata[:scoped_id].split(':').last}" : example.description
    name = [*example.example_group.parent_groups.reverse.map(&:description), title].join(' > ')
    error = example.execution_result.exception
    write(file: File.expand_path(metadata[:rerun_file_path]), name: name, status: status, output: error && describe(error))
  end

  module Reporter
    { example_passed: 'passed', example_failed: 'failed', example_pending: 'skipped' }.each do |event, status|
      define_method(event) do |example|
        Murmur8.record(example, status)
        super(example)
      end
    end
  end

  module Configuration
    def fail_fast; end

    def example_status_persistence_file_path; end

    private

    # One file that does not load would keep all from running. Those not wanted
    # are loaded too, as any may define shared examples.
    def load(file)
      groups = RSpec.world.example_groups
      earlier = groups.size
      super
      groups.slice!(earlier..-1) unless ONLY.empty? || ONLY.include?(file)
    rescue ScriptError, StandardError, SystemExit => e
      groups.slice!(earlier..-1)
      RSpec.world.non_example_failure = true
      Murmur8.write(file: file, output: Murmur8.describe(e))
    end
  end
end

RSpec::Core::Reporter.prepend(Murmur8::Reporter)
RSpec::Core::Configuration.prepend(Murmur8::Configuration)
