// Compares compiled code with the reference on generated programs.

#include "Case.h"

#include "RefOps/Tensor/Npy.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <csignal>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

using namespace refops;
using namespace refops::differential;
using llvm::formatv;
using llvm::outs;
namespace cl = llvm::cl;

static cl::OptionCategory category("ref-differential");
static cl::opt<uint64_t> firstSeed("seed", cl::desc("The first case's seed"),
                                   cl::init(1), cl::cat(category));
static cl::opt<uint64_t> count("count", cl::desc("Stop after this many cases"),
                               cl::init(10000), cl::cat(category));
static cl::opt<unsigned> seconds("seconds", cl::desc("Or after this long"),
                                 cl::cat(category));
static cl::list<std::string> cpuNames("cpu", cl::CommaSeparated,
                                      cl::desc("Draw from these CPUs only"),
                                      cl::cat(category));
static cl::opt<Kind> onlyKind(
    "kind", cl::desc("Draw this kind of program only"),
    cl::values(clEnumValN(Kind::Op, "op", "One ref op"),
               clEnumValN(Kind::Chain, "chain", "Steps of any sort"),
               clEnumValN(Kind::Blocks, "blocks", "A transformer's blocks"),
               clEnumValN(Kind::Encoder, "encoder", "Blocks on a padded batch"),
               clEnumValN(Kind::Images, "images", "Convolutions and poolings"),
               clEnumValN(Kind::Padded, "padded", "Rows of several lengths")),
    cl::cat(category));
static cl::opt<bool> minimizes("minimize",
                               cl::desc("Shrink each failing case first"),
                               cl::cat(category));
static cl::opt<bool> onlyWrites("write-only",
                                cl::desc("Save every case, and run none"),
                                cl::cat(category));
static cl::opt<std::string> folder("o", cl::desc("Where to save cases"),
                                   cl::init("differential-cases"),
                                   cl::cat(category));

static llvm::ExitOnError orExit("ref-differential: ");

constexpr unsigned kSecondsPerCase = 120;

/// What is wrong with the case, if anything. It runs in a child, so that a
/// crash or a hang is one more finding.
static std::string faultOf(const Case &generated) {
  static Program host = prepareHost();
  outs().flush();
  int ends[2];
  pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0)
    orExit(llvm::errorCodeToError(llvm::errnoAsErrorCode()));
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    alarm(kSecondsPerCase);
    llvm::errs() << llvm::toString(check(generated, host));
    _exit(0);
  }
  close(ends[1]);
  llvm::SmallString<256> said;
  orExit(llvm::sys::fs::readNativeFileToEOF(ends[0], said));
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status))
    said += strsignal(WTERMSIG(status));
  else if (status != 0)
    said += " (exited)";
  return said.str().str();
}

/// Two faults count as the same if they start with the same words.
static std::string kindOf(llvm::StringRef fault) {
  std::string letters;
  llvm::copy_if(fault, std::back_inserter(letters), llvm::isAlpha);
  return letters.substr(0, 24);
}

/// Lowers one choice at a time, for as long as the same fault remains.
static void minimize(std::vector<int64_t> script, const Menu &menu,
                     Case &smallest, std::string &fault) {
  for (size_t i = 0; i < script.size(); ++i) {
    for (int64_t smaller : {int64_t{0}, int64_t{1}, script[i] / 2}) {
      if (i >= script.size() || smaller >= script[i])
        continue;
      std::vector<int64_t> attempt = script;
      attempt[i] = smaller;
      Choices choices(attempt);
      Case generated = generate(choices, menu);
      if (generated.program.size() > smallest.program.size() + 16)
        continue;
      std::string found = faultOf(generated);
      if (kindOf(found) != kindOf(fault))
        continue;
      script = choices.record();
      smallest = std::move(generated);
      fault = found;
    }
  }
}

/// Writes the program, with a first line that runs it, and the inputs.
static std::string save(const Case &generated, uint64_t seed) {
  std::string stem = formatv("{0}/{1}", folder.getValue(), seed);
  orExit(llvm::errorCodeToError(llvm::sys::fs::create_directories(folder)));
  std::string command = formatv("ref-runner {0}.mlir --check --threads {1}",
                                stem, generated.threads);
  if (!generated.cpu.empty())
    command += " --cpu " + generated.cpu;
  if (generated.optimize == Goal::Size)
    command += " --optimize size";
  if (!generated.specializes)
    command += " --no-specialize";
  if (generated.skipsPadding)
    command += " --padding mask";
  if (generated.subscript)
    command += " --result 'last" + generated.subscript->text + "'";
  for (size_t i = 0; i < generated.inputs.size(); ++i) {
    std::string path = formatv("{0}.in{1}.npy", stem, i);
    command += " --input " + path;
    orExit(llvm::writeToOutput(path, [&](llvm::raw_ostream &out) {
      writeNpy(generated.inputs[i], out);
      return llvm::Error::success();
    }));
  }
  if (generated.taskRows != 0)
    command += formatv("\n// The tester forced groups of {0} rows.",
                       generated.taskRows);
  std::string text = "// " + command + "\n" + generated.program;
  orExit(llvm::writeToOutput(stem + ".mlir", [&](llvm::raw_ostream &out) {
    out << text;
    return llvm::Error::success();
  }));
  return text;
}

int main(int argc, char **argv) {
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv);
  // Cases use more threads than there may be cores, and those must not spin.
  setenv("OMP_WAIT_POLICY", "passive", /*overwrite=*/0);
  Menu menu{cpuNames, std::nullopt};
  if (onlyKind.getNumOccurrences())
    menu.kind = onlyKind;
  if (menu.cpus.empty())
    menu.cpus = {"",          "haswell",    "nehalem",     "x86-64",
                 "znver4",    "",           "znver4",      "skylake-avx512",
                 "alderlake", "cortex-a76", "neoverse-v1", "cortex-m4"};

  using Clock = std::chrono::steady_clock;
  Clock::time_point end = Clock::now() + std::chrono::seconds(seconds);
  uint64_t done = 0, faults = 0, refusals = 0;
  for (; done < count && (seconds == 0 || Clock::now() < end); ++done) {
    uint64_t seed = firstSeed + done;
    Choices choices(seed);
    Case generated = generate(choices, menu);
    if (onlyWrites) {
      save(generated, seed);
      continue;
    }
    std::string fault = faultOf(generated);
    if (fault.empty())
      continue;
    if (generated.mayBeRefused &&
        llvm::StringRef(fault).contains("schedule cannot be obeyed")) {
      ++refusals;
      continue;
    }
    ++faults;
    if (minimizes)
      minimize(choices.record(), menu, generated, fault);
    outs() << "seed " << seed << ": " << fault << "\n";
    std::string text = save(generated, seed);
    outs() << (text.size() < 4000 ? text : text.substr(0, text.find('\n') + 1))
           << "\n";
  }
  outs() << done << " cases, " << faults << " failed, " << refusals
         << " had their schedule refused\n";
  return faults != 0;
}
