#include "ref-runner/Timing.h"

#include "llvm/ADT/STLExtras.h"

using namespace refops;

/// Long enough that reading the clock is a small part of a sample.
constexpr double kSampleSeconds = 50e-6;
constexpr double kWarmUpShare = 0.1;
constexpr size_t kFewestSamples = 3;

static double median(std::vector<double> &values) {
  auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Returns how many calls fill a sample.
static size_t warmUp(llvm::function_ref<void()> call, double seconds) {
  Stopwatch watch;
  double calls = 0;
  do {
    call();
    ++calls;
  } while (watch.seconds() < kWarmUpShare * seconds);
  return 1 + static_cast<size_t>(kSampleSeconds * calls / watch.seconds());
}

CallTimes refops::timeCalls(llvm::function_ref<void()> call, double seconds) {
  size_t batch = warmUp(call, seconds);
  std::vector<double> samples;
  for (Stopwatch total;
       samples.size() < kFewestSamples || total.seconds() < seconds;) {
    Stopwatch watch;
    for (size_t i = 0; i < batch; ++i)
      call();
    samples.push_back(watch.seconds() * 1e9 / static_cast<double>(batch));
  }
  return {median(samples), *llvm::min_element(samples), batch * samples.size()};
}
