#include "Inspect/Profile.h"

#include "llvm/ADT/StringExtras.h"

#include <chrono>
#include <map>

using namespace refops;
using llvm::formatv;
using llvm::StringRef;

namespace {
struct LabelledTime : KernelTime {
  std::string label;
  size_t kernels = 0;
};

struct LayerTimes {
  LayerTimes(llvm::ArrayRef<Kernel> kernels, llvm::ArrayRef<KernelTime> times);

  std::vector<LabelledTime> layers;
  /// By the type of each kernel's first layer; by "product" or "loops" where
  /// that has none.
  std::vector<LabelledTime> types;
  LabelledTime total;
};
} // namespace

static std::string layersOf(const Kernel &kernel) {
  return llvm::join(llvm::map_range(kernel.layers,
                                    [](const Kernel::Layer &layer) {
                                      return layer.type.empty()
                                                 ? layer.name
                                                 : layer.type + " " +
                                                       layer.name;
                                    }),
                    ", ");
}

static std::string typeOf(const Kernel &kernel) {
  return kernel.layers.empty() || kernel.layers[0].type.empty()
             ? llvm::StringRef(kernel.description).split(' ').first.str()
             : kernel.layers[0].type;
}

static void add(LabelledTime &sum, const KernelTime &time) {
  sum.nanoseconds += time.nanoseconds;
  sum.operations += time.operations;
  ++sum.kernels;
}

LayerTimes::LayerTimes(llvm::ArrayRef<Kernel> kernels,
                       llvm::ArrayRef<KernelTime> times) {
  total.label = "total";
  std::map<std::string, LabelledTime> byType;
  std::string covered;
  int64_t longest = 0;
  for (auto [kernel, time] : llvm::zip_equal(kernels, times)) {
    std::string before = std::exchange(covered, layersOf(kernel));
    if (layers.empty() || covered != before) {
      layers.emplace_back();
      longest = -1;
    }
    if (time.nanoseconds > longest) {
      longest = time.nanoseconds;
      layers.back().label = covered + ": " + kernel.description;
    }
    add(layers.back(), time);
    add(byType[typeOf(kernel)], time);
    add(total, time);
  }
  for (auto &[type, time] : byType)
    types.emplace_back(time).label = type;
  for (std::vector<LabelledTime> *list : {&layers, &types})
    llvm::sort(*list, [](const KernelTime &x, const KernelTime &y) {
      return x.nanoseconds > y.nanoseconds;
    });
}

static double ratio(int64_t part, int64_t whole) {
  return whole ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string refops::formatTime(double nanoseconds) {
  if (nanoseconds < 1e3)
    return formatv("{0:f1} ns", nanoseconds);
  if (nanoseconds < 1e6)
    return formatv("{0:f2} us", nanoseconds / 1e3);
  if (nanoseconds < 1e9)
    return formatv("{0:f2} ms", nanoseconds / 1e6);
  return formatv("{0:f2} s", nanoseconds / 1e9);
}

void refops::printProfile(llvm::ArrayRef<Kernel> kernels,
                          llvm::ArrayRef<KernelTime> times,
                          llvm::raw_ostream &out) {
  LayerTimes gathered(kernels, times);
  auto printRow = [&](const LabelledTime &time) {
    out << formatv("{0,10} {1,7:P1} {2,8:f1} {3,8}  {4}\n",
                   formatTime(static_cast<double>(time.nanoseconds)),
                   ratio(time.nanoseconds, gathered.total.nanoseconds),
                   ratio(time.operations, time.nanoseconds), time.kernels,
                   time.label);
  };
  StringRef heading = "      time   share  GFLOP/s  kernels  ";
  out << heading << "layers\n";
  llvm::for_each(gathered.layers, printRow);
  out << "\n" << heading << "type\n";
  llvm::for_each(gathered.types, printRow);
  printRow(gathered.total);
}

std::vector<KernelTime>
refops::medianTimes(llvm::function_ref<std::vector<KernelTime>()> run,
                    double seconds) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kFewestRuns = 3;
  // The first run only warms up.
  std::vector<KernelTime> times = run();
  std::vector<std::vector<int64_t>> samples(times.size());
  auto end = Clock::now() + std::chrono::duration<double>(seconds);
  for (size_t runs = 0; runs < kFewestRuns || Clock::now() < end; ++runs) {
    times = run();
    for (auto [time, history] : llvm::zip_equal(times, samples))
      history.push_back(time.nanoseconds);
  }
  for (auto [time, history] : llvm::zip_equal(times, samples)) {
    llvm::sort(history);
    time.nanoseconds = history[history.size() / 2];
  }
  return times;
}
