# frozen_string_literal: true

RSpec.describe OpenCL::Error do
  let(:classes) { described_class.constants.map { described_class.const_get(_1) }.grep(Class).uniq }

  it "has a direct subclass for each code, named as the code's constant is" do
    expect(classes.size).to be >= 85
    classes.each do |error|
      expect(error).to have_attributes(superclass: described_class, code: OpenCL.const_get(error.name))
      expect(error.new).to have_attributes(code: error.code, name: error.name,
                                           message: include(error.name, error.code.to_s))
    end
  end

  it "has each class under a second, camel-case name" do
    expect(described_class::InvalidValue).to be(described_class::INVALID_VALUE)
    expect(described_class::InvalidGLOBALOffset).to be(described_class::INVALID_GLOBAL_OFFSET)
  end

  it "names the method that the user called" do
    expect { context.create_host_buffer(0) }.to raise_cl(:INVALID_BUFFER_SIZE, "in create_host_buffer")
  end

  it_recorded "names the kind of SVM that the device lacks" do
    Recorder.answer(OpenCL::DEVICE_SVM_CAPABILITIES, [OpenCL::DEVICE_SVM_COARSE_GRAIN_BUFFER].pack("Q"))
    expect { context.svm_alloc(64, flags: OpenCL::MEM_SVM_FINE_GRAIN_BUFFER) }
      .to raise_cl(:MEM_OBJECT_ALLOCATION_FAILURE, "in svm_alloc", "no fine-grained SVM")
  end

  it "is a StandardError" do
    expect(described_class.superclass).to be(StandardError)
  end

  it "finds the class and the name of a code" do
    expect(described_class.error_class(-30)).to be(described_class::INVALID_VALUE)
    expect(described_class.error_class(-999)).to be_nil
    expect(described_class.name(-30)).to eq("INVALID_VALUE")
  end

  it "gives its own name when asked without a code" do
    expect(described_class.name).to eq("OpenCL::Error")
  end

  it "can be raised with a message" do
    expect { raise described_class::INVALID_VALUE, "mine" }.to raise_cl(:INVALID_VALUE, "mine")
  end

  it "crosses a process boundary with Marshal" do
    copy = Marshal.load(Marshal.dump(described_class::INVALID_VALUE.new("mine")))
    expect(copy).to have_attributes(class: described_class::INVALID_VALUE, code: -30, message: include("mine"))
  end

  it "says the code, its name and the call that failed" do
    expect { samples.create_kernel("missing") }.to raise_cl(:INVALID_KERNEL_NAME, /\AINVALID_KERNEL_NAME \(-46\) in cl/)
  end

  it_recorded "is raised itself, with an Integer code, for a status that it does not list" do
    Recorder.failing(-999, function: "clCreateBuffer") do
      expect { context.create_buffer(4) }.to raise_error(
        an_instance_of(described_class).and(having_attributes(code: -999, message: include("-999", "clCreateBuffer")))
      )
    end
  end
end
