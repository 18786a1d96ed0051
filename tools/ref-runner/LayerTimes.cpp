#include "ref-runner/LayerTimes.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace refops;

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
