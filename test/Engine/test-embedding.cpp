// Uses the C++ interface as a program that embeds RefOps does.

#include "Expect.h"
#include "RefOps/Loader/Loader.h"
#include "RefOps/Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <fstream>
#include <malloc.h>
#include <thread>
#include <unistd.h>

using namespace refops;
using llvm::StringRef;

static bool mentions(llvm::Error error, StringRef words) {
  return StringRef(llvm::toString(std::move(error))).contains(words);
}

/// Small integers, whose sums are exact in any order.
static std::vector<float> pattern(size_t count, size_t start) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = static_cast<float>((i * i / 3 + start) % 7) - 3;
  return values;
}

namespace {
/// Two square layers that share their weights, for any number of rows.
struct Network {
  int64_t width;
  std::vector<float> weights = pattern(width * width, 0);

  std::string text() const {
    StringRef bytes(reinterpret_cast<const char *>(weights.data()),
                    weights.size() * sizeof(float));
    return llvm::formatv(R"(
      !rows = tensor<?x{0}xf32>
      !weights = tensor<{0}x{0}xf32>
      func.func @main(%x: !rows {{ref.name = "x"}) -> !rows {{
        %w = arith.constant dense_resource<w> : !weights
        %h = ref.fully_connected %x, %w : (!rows, !weights) -> !rows
        %y = ref.fully_connected %h, %w : (!rows, !weights) -> !rows loc("last")
        return %y : !rows
      }
      {{-# dialect_resources: {{builtin: {{w: "0x40000000{1}"}} #-})",
                         width, llvm::toHex(bytes));
  }

  std::vector<float> layer(const std::vector<float> &x) const {
    std::vector<float> y(x.size());
    for (size_t i = 0; i < x.size(); ++i)
      for (int64_t k = 0; k < width; ++k)
        y[i] += x[i - i % width + k] * weights[k * width + i % width];
    return y;
  }

  void expectRight(const Executable &executable, int64_t rows) const {
    Plan plan = check(executable.plan({{rows, width}}));
    EXPECT(plan.resultShapes() == std::vector<Shape>{{rows, width}});
    std::vector<char> workspace(plan.workspaceSize() + 1, -1);
    std::vector<float> x = pattern(rows * width, 1), y(x.size());
    check(executable.run(plan, {x.data()}, {y.data()}, workspace.data() + 1));
    EXPECT(y == layer(layer(x)));
  }
};
} // namespace

static void testShapes() {
  Network network{37};
  std::optional<Program> program = check(parseProgram(network.text()));
  EXPECT(program->entries() == std::vector<std::string>{"main"});
  EXPECT(check(program->signature()).inputs[0].name == "x");
  Executable anyRows = check(program->compile());
  CompileOptions options;
  options.inputShapes = {{5, 37}};
  options.profile = true;
  Executable fiveRows = check(program->compile(options));
  program.reset();

  EXPECT(anyRows.signature().results[0].shape == Shape{kDynamic, 37});
  for (int64_t rows : {0, 1, 5, 29})
    network.expectRight(anyRows, rows);
  EXPECT(fiveRows.signature().results[0].shape == Shape{5, 37});
  network.expectRight(fiveRows, 5);

  // Counts start from zero in each run, whatever the workspace held.
  Plan plan = check(fiveRows.plan());
  std::vector<char> workspace(plan.workspaceSize(), 1);
  std::vector<float> x(5 * 37), y(5 * 37);
  for (int run = 0; run < 2; ++run)
    check(fiveRows.run(plan, {x.data()}, {y.data()}, workspace.data()));
  KernelTime last = fiveRows.kernelTimes(workspace.data()).back();
  EXPECT(fiveRows.kernels().back().location == "last");
  EXPECT(last.operations == 2 * 5 * 37 * 37 && last.nanoseconds > 0);
  EXPECT(anyRows.kernelTimes(workspace.data()).empty());
}

static void testErrors() {
  EXPECT(mentions(loadProgram("absent.mlir").takeError(), "absent.mlir"));
  EXPECT(mentions(parseProgram("\nfunc", "a.mlir").takeError(), "a.mlir:2:1"));
  Program program = check(parseProgram(R"(
    !t = tensor<?x?xf32>
    func.func @main(%a: !t, %b: !t) -> !t {
      %c = ref.batch_matmul %a, %b : (!t, !t) -> !t loc("product")
      return %c : !t
    })"));
  CompileOptions options;
  options.inputShapes = {{1, 2}, {3, 1}};
  EXPECT(mentions(program.compile(options).takeError(), "product: "));
  options.cpu = "abacus";
  EXPECT(mentions(program.compile(options).takeError(), "abacus"));

  Executable product = check(program.compile());
  EXPECT(mentions(product.plan().takeError(), "takes 2 inputs"));
  EXPECT(mentions(product.plan({{1, 2}, {3, 1}}).takeError(), "product: "));
  EXPECT(mentions(product.plan({{1, -1}, {1, 1}}).takeError(), "does not fit"));
  EXPECT(mentions(product.plan({{1 << 30, 0}, {0, 1 << 30}}).takeError(),
                  "above the limit"));

  Plan plan = check(product.plan({{1, 1}, {1, 1}}));
  std::vector<char> workspace(plan.workspaceSize());
  float a = 3, c = 0;
  EXPECT(mentions(product.run(plan, {&a}, {&c}, workspace.data()), "1 inputs"));
  EXPECT(mentions(product.run(plan, {&a, nullptr}, {&c}, workspace.data()),
                  "input 1 is null"));
  Executable other = check(program.compile());
  EXPECT(mentions(other.run(plan, {&a, &a}, {&c}, workspace.data()),
                  "another executable's"));
  check(product.run(plan, {&a, &a}, {&c}, workspace.data()));
  EXPECT(c == 9);
}

static void testModule() {
  Network network{9};
  std::optional<Program> program;
  {
    mlir::DialectRegistry registry;
    mlir::ref::registerRefDialects(registry);
    mlir::MLIRContext context(registry);
    auto module =
        mlir::parseSourceString<mlir::ModuleOp>(network.text(), &context);
    program = check(Program::fromModule(*module));
  }
  network.expectRight(check(program->compile()), 3);
}

static void testThreads() {
  Network network{48};
  Program program = check(parseProgram(network.text()));
  Executable executable = check(program.compile());
  Plan plan = check(executable.plan({{7, 48}}));
  auto call = [&](size_t caller, int times, std::vector<float> &y) {
    std::vector<float> x = pattern(7 * 48, caller);
    // Fractions, so that another order of summation would show.
    for (float &value : x)
      value /= 3;
    std::vector<char> workspace(plan.workspaceSize());
    std::vector<float> result(x.size());
    for (int i = 0; i < times; ++i) {
      check(
          executable.run(plan, {x.data()}, {result.data()}, workspace.data()));
      EXPECT(y.empty() || result == y);
      y = result;
    }
  };
  std::vector<std::vector<float>> results(8);
  for (auto [caller, result] : llvm::enumerate(results))
    call(caller, 1, result);
  std::vector<std::thread> threads;
  for (auto [caller, result] : llvm::enumerate(results))
    threads.emplace_back(call, caller, 1000, std::ref(result));

  // Meanwhile two more compile, from the shared program and from another.
  threads.emplace_back(
      [&] { network.expectRight(check(program.compile()), 2); });
  network.expectRight(check(check(parseProgram(network.text())).compile()), 2);
  for (std::thread &thread : threads)
    thread.join();
}

/// Live heap bytes, and the address space that is not the heap's.
static std::pair<int64_t, int64_t> memoryInUse() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  struct mallinfo2 heap = mallinfo2();
  return {heap.uordblks + heap.hblkhd,
          pages * sysconf(_SC_PAGESIZE) - heap.arena};
}

static void testMemory() {
  // Another thread's arena maps more than it reports.
  mallopt(M_ARENA_MAX, 1);
  Network network{64};
  std::string text = network.text();
  CompileOptions options;
  options.inputShapes = {{1, 64}};
  auto compileAndDestroy = [&](int times) {
    for (int i = 0; i < times; ++i)
      network.expectRight(check(check(parseProgram(text)).compile(options)), 1);
  };
  compileAndDestroy(5);
  auto [heapBefore, mappedBefore] = memoryInUse();
  compileAndDestroy(200);
  auto [heapAfter, mappedAfter] = memoryInUse();
  // A page of code left behind each time would come to 800 KiB.
  EXPECT(heapAfter - heapBefore < 256 << 10);
  EXPECT(mappedAfter - mappedBefore < 256 << 10);
}

int main(int argc, char **argv) {
  llvm::StringMap<void (*)()> tests = {{"shapes", testShapes},
                                       {"errors", testErrors},
                                       {"module", testModule},
                                       {"threads", testThreads},
                                       {"memory", testMemory}};
  EXPECT(argc == 2 && tests.contains(argv[1]));
  tests[argv[1]]();
}
