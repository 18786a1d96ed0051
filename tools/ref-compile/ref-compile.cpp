// Compiles a program ahead of time, into an object file or a shared library,
// and a C header.

#include "Export/AheadOfTime.h"
#include "Session/Progress.h"
#include "Support/Main.h"
#include "Support/OutputFiles.h"
#include "Support/Tool.h"

using namespace refops;
namespace cl = llvm::cl;

namespace {
enum class Emit : uint8_t { Ref, LLVM, Assembly, Object };

struct Options {
  ProgramOptions program;
  cl::opt<std::string> output{
      "o", cl::Required, cl::value_desc("FILE"),
      cl::desc("The file to write, or - for standard output; model.so is "
               "a\nshared library")};
  cl::opt<std::string> header{"header", cl::value_desc("FILE.h"),
                              cl::desc("Also write a header for C and C++")};
  cl::opt<std::string> name{
      "name", cl::value_desc("NAME"),
      cl::desc("The function's name in C (default: the entry's, or 'model')")};
  cl::opt<std::string> triple{
      "triple", cl::value_desc("TRIPLE"),
      cl::desc("The target, whose generic CPU becomes the default one")};
  cl::opt<unsigned> threads{
      "threads", cl::init(1), cl::value_desc("N"),
      cl::desc("Threads that share a call (default: 1); more need OpenMP")};
  cl::opt<Emit> emit{
      "emit", cl::init(Emit::Object), cl::desc("What to write"),
      cl::values(clEnumValN(Emit::Ref, "ref", "The program, as MLIR"),
                 clEnumValN(Emit::LLVM, "llvm", "LLVM IR"),
                 clEnumValN(Emit::Assembly, "asm", "Assembly"),
                 clEnumValN(Emit::Object, "obj",
                            "A position-independent object (default)"))};
};
} // namespace

static CodeFormat formatOf(Emit emit, llvm::StringRef path) {
  if (emit == Emit::Object && namesSharedLibrary(path))
    return CodeFormat::SharedLibrary;
  if (emit == Emit::LLVM)
    return CodeFormat::LLVM;
  return emit == Emit::Assembly ? CodeFormat::Assembly : CodeFormat::Object;
}

int refops::compileMain(int argc, const char *const *argv) {
  startTool();
  Options options;
  cl::ParseCommandLineOptions(
      argc, argv,
      "Compiles a program (.mlir, MLIR bytecode, .tflite, .circle, .onnx, or - "
      "for\nstandard input) into an object file that needs only libc and "
      "libm.\n");
  bool wantsHeader = options.header.getNumOccurrences();
  if (wantsHeader && options.emit == Emit::Ref)
    fail("--header describes code, and --emit ref writes none");
  if (options.emit == Emit::Ref &&
      (!options.program.states.empty() || options.program.lowersPrecision()))
    fail("--state, --weights and --compute shape the code, and --emit ref "
         "writes none");
  if (options.name.getNumOccurrences() && options.name.empty())
    fail("--name is empty; it must be a C identifier");
  ObjectOptions object{options.program.compileOptions(options.threads),
                       options.triple, options.name,
                       formatOf(options.emit, options.output)};

  OutputFiles files(options.program.path);
  llvm::raw_pwrite_stream &out = files.open(options.output);
  llvm::raw_ostream &header =
      wantsHeader ? files.open(options.header) : llvm::nulls();
  Program program = options.program.load();
  if (options.emit == Emit::Ref) {
    orFail(printProgram(program, object.compile, out));
  } else {
    options.program.noteUselessOptions(options.triple);
    auto compile = [&] { return emitCode(std::move(program), object, out); };
    header << orFail(withProgress("compiling", compile));
  }
  files.commit();
  return 0;
}
