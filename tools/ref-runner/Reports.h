// What ref-runner prints, for people or as JSON.

#ifndef REFOPS_TOOLS_REF_RUNNER_REPORTS_H
#define REFOPS_TOOLS_REF_RUNNER_REPORTS_H

#include "Entries/Summary.h"
#include "RefOps/Engine/Executable.h"
#include "Tensor/Compare.h"
#include "ref-runner/Timing.h"

#include <memory>

namespace refops {

struct Benchmark {
  CallTimes times;
  double loadSeconds = 0;
  double compileSeconds = 0;
};

class Report {
public:
  virtual ~Report() = default;

  virtual void entries(llvm::ArrayRef<Summary> summaries) = 0;
  virtual void schedules(llvm::ArrayRef<Kernel> kernels) = 0;
  virtual void result(llvm::StringRef name, const Tensor &tensor) = 0;
  virtual void match(llvm::StringRef withWhat) = 0;
  virtual void distance(llvm::StringRef name, const Distance &distance) = 0;
  virtual void benchmark(const Benchmark &benchmark) = 0;
  virtual void profile(llvm::ArrayRef<Kernel> kernels,
                       llvm::ArrayRef<KernelTime> times) = 0;
  virtual void finish() {}
};

std::unique_ptr<Report> createTextReport(llvm::raw_ostream &out);

/// Prints one object when it is finished, and leaves out the tensors.
std::unique_ptr<Report> createJsonReport(llvm::raw_ostream &out);

} // namespace refops

#endif // REFOPS_TOOLS_REF_RUNNER_REPORTS_H
