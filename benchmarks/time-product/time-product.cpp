// Checks and times one product, on RefOps and on each peer, and prints the
// times as JSON. products.py runs this once for each shape.

#include "Timing.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"

using namespace bench;
namespace cl = llvm::cl;
namespace json = llvm::json;

static cl::opt<bool> isLayer("layer", cl::desc("Constant rhs, bias and ReLU"));
static cl::opt<int64_t> batch("batch", cl::init(1));
static cl::opt<int64_t> rows("rows", cl::Required);
static cl::opt<int64_t> columns("columns", cl::Required);
static cl::opt<int64_t> depth("depth", cl::Required);
static cl::opt<bool> transposeRhs("transpose-rhs");
static cl::opt<bool> bellWeights("bell-weights");
static cl::opt<Types> types("types", cl::init(Types::F32),
                            cl::values(clEnumValN(Types::F32, "f32", ""),
                                       clEnumValN(Types::BF16, "bf16", ""),
                                       clEnumValN(Types::Int8, "int8", ""),
                                       clEnumValN(Types::Q8Weights, "q8", "")));
static cl::opt<unsigned> threads("thread-count", cl::init(1));
static cl::opt<std::string> cpu("target-cpu");
static cl::opt<int> rounds("rounds", cl::Required);
static cl::opt<double> turnMs("turn-ms", cl::Required);
static cl::opt<bool> dynamicRows("dynamic-rows");
static cl::list<std::string> schedules("schedule");
static cl::list<std::string> peerNames("peer");

namespace {

struct Peer {
  llvm::StringRef name;
  std::vector<Contender> (*variants)(Problem &, int);
};

/// The checked contenders, and what is to be printed of each.
class Field {
public:
  void add(Contender contender, json::Object facts) {
    facts["variant"] = contender.variant;
    contenders.push_back(std::move(contender));
    reports.push_back(std::move(facts));
  }

  void addRefOps(const std::string &name, Problem &problem,
                 const RefOpsOptions &options);

  /// Fails if the peer has no optimized code for the problem's types.
  bool addPeer(Peer peer, Problem &problem, llvm::StringRef suffix = "");

  json::Array race() {
    auto times = timeInTurns(contenders, {rounds, turnMs, threads > 1});
    for (size_t i = 0; i < times.size(); ++i)
      (*reports[i].getAsObject())["ns"] = times[i];
    return reports;
  }

private:
  std::vector<Contender> contenders;
  json::Array reports;
};

} // namespace

static void fail(const llvm::Twine &message) {
  orExit(llvm::createStringError(message));
}

void Field::addRefOps(const std::string &name, Problem &problem,
                      const RefOpsOptions &options) {
  double compileMs = 0;
  Contender contender = compileWithRefOps(problem, options, compileMs);
  if (!problem.isSolvedBy(contender.run))
    fail("a wrong result from RefOps (" + name + "): " + contender.variant);
  add(std::move(contender), json::Object{{"side", "ours"},
                                         {"name", name},
                                         {"compile_ms", compileMs}});
}

bool Field::addPeer(Peer peer, Problem &problem, llvm::StringRef suffix) {
  constexpr int64_t kSurelyWorthThreads = 20'000'000;
  std::vector<Contender> variants = peer.variants(problem, threads);
  if (threads > 1 && problem.operations() < kSurelyWorthThreads)
    for (Contender &variant : peer.variants(problem, 1)) {
      variant.variant += ", one thread";
      variants.push_back(std::move(variant));
    }
  if (variants.empty())
    return false;

  Contender best = fastestOf(std::move(variants), threads > 1);
  best.prepare();
  bool isExact = problem.isSolvedBy(best.run);
  if (!isExact && !(problem.types == Types::Int8 &&
                    problem.isSolvedOnSevenBitsBy(best.run)))
    fail("a wrong result from " + peer.name + ": " + best.variant);
  add(std::move(best), json::Object{{"side", "peer"},
                                    {"name", (peer.name + suffix).str()},
                                    {"saturates", !isExact}});
  return true;
}

static std::string resultBytes(const Problem &problem) {
  return {problem.result.data<char>(), problem.result.byteSize()};
}

int main(int argc, char **argv) {
  cl::ParseCommandLineOptions(argc, argv);
  Sizes sizes{isLayer, batch, rows, columns, depth, transposeRhs, bellWeights};
  Problem problem(sizes, types);
  std::optional<Problem> inF32;
  if (types == Types::BF16 || types == Types::Q8Weights)
    inF32.emplace(sizes, Types::F32);

  Field field;
  field.addRefOps("default", problem, {threads, "", false, cpu});
  if (threads > 1) {
    std::string bits = resultBytes(problem);
    field.addRefOps("one thread", problem, {1, "", false, cpu});
    if (resultBytes(problem) != bits)
      fail("the result's bits depend on the number of threads");
  }
  if (dynamicRows)
    field.addRefOps("dynamic rows", problem, {threads, "", true, cpu});
  if (types == Types::Q8Weights)
    field.addRefOps("f32 weights", *inF32, {threads, "", false, cpu});
  for (const std::string &schedule : schedules)
    field.addRefOps(schedule, problem, {threads, schedule, false, cpu});

  // After compiling, which may use every core.
  if (threads > 1)
    pinThreads(threads);
  Peer oneDnn{"oneDNN", oneDnnVariants};
  for (Peer peer : {oneDnn, Peer{"OpenBLAS", openBlasVariants},
                    Peer{"LIBXSMM", libxsmmVariants}}) {
    if (!llvm::is_contained(peerNames, peer.name.lower()))
      continue;
    if (!field.addPeer(peer, problem) && peer.name == oneDnn.name && inF32)
      field.addPeer(peer, *inF32, " f32");
  }

  int64_t operations = 0;
  Contender limit = fmaLimit(threads, operations);
  field.add(std::move(limit),
            json::Object{{"side", "limit"}, {"operations", operations}});
  llvm::outs() << json::Value(field.race()) << "\n";
}
