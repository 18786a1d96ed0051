#include "Session/SizedCode.h"

#include "Entries/Diagnostics.h"
#include "Entries/Signatures.h"
#include "Program/Specialize.h"
#include "Program/Weights.h"
#include "Session/NewStates.h"
#include "Session/Waiting.h"
#include "Tensor/Text.h"

#include "mlir/Pass/Pass.h"
#include "llvm/ADT/ScopeExit.h"

#include <pthread.h>
#include <unistd.h>

using namespace refops;
using llvm::Expected;

constexpr size_t kMostKept = 8;

/// Guards the members of every SizedCode, briefly. A fork waits for it.
static std::mutex tables;
[[maybe_unused]] static const int guardsFork = pthread_atfork(
    [] { tables.lock(); }, [] { tables.unlock(); }, [] { tables.unlock(); });

struct SizedCode::Compiler {
  std::function<Expected<Program>()> reopen;
  std::optional<Program> program = {};
  pid_t process = getpid();
  std::mutex mutex = {};
};

SizedCode::SizedCode(Program program, SessionOptions options)
    : options(std::move(options)),
      compiler(new Compiler{program.getImpl().reopen, std::move(program)}) {}

template <typename Result, typename Work>
Expected<Result> SizedCode::withProgram(const Work &work) {
  std::unique_lock lock(tables);
  // The parent may have been in the midst of changing its program.
  if (std::exchange(compiler->process, getpid()) != getpid() &&
      !std::unique_lock(compiler->mutex, std::try_to_lock))
    compiler.reset(new Compiler{compiler->reopen});
  auto task = [own = compiler, self = shared_from_this(),
               work](const std::atomic<bool> &stops) -> Expected<Result> {
    std::scoped_lock turn(own->mutex);
    if (!own->program) {
      if (llvm::Error error = own->reopen().moveInto(own->program))
        return error;
      own->program->getImpl().sharesPanels = true;
    }
    mlir::MLIRContext &context = own->program->getImpl().context;
    context.registerActionHandler([&](llvm::function_ref<void()> step,
                                      const mlir::tracing::Action &action) {
      if (stops && action.getTag() == mlir::PassExecutionAction::tag)
        mlir::emitError(mlir::UnknownLoc::get(&context), "cancelled");
      else
        step();
    });
    llvm::scope_exit forget([&] { context.registerActionHandler(nullptr); });
    return work(*own->program);
  };
  lock.unlock();
  return waitFor<Result>("compiling", options, task);
}

void SizedCode::setAside() {
  Program::Impl &program = compiler->program->getImpl();
  if (program.reread)
    compiler->reopen = [reread = program.reread,
                        digest =
                            program.digestOfFiles()]() -> Expected<Program> {
      Expected<Program> again = reread();
      if (again && again->getImpl().digestOfFiles() != digest)
        return llvm::createStringError(
            printable(again->getImpl().path) +
            " has changed since it was loaded; load it again");
      return again;
    };
  compiler->program.reset();
  kept.clear();
}

bool SizedCode::isFirst(const Shapes &inputs) {
  std::scoped_lock lock(tables);
  if (first.empty())
    first = inputs;
  return first == inputs;
}

SharedCode SizedCode::find(const Shapes &inputs) {
  std::scoped_lock lock(tables);
  auto found =
      llvm::find_if(kept, [&](const auto &one) { return one.first == inputs; });
  if (found == kept.end())
    return nullptr;
  kept.splice(kept.begin(), kept, found);
  return found->second;
}

Expected<SharedCode> SizedCode::compile(const Shapes &inputs) {
  if (SharedCode code = find(inputs))
    return code;
  return withProgram<SharedCode>(
      [this, inputs](const Program &program) -> Expected<SharedCode> {
        if (SharedCode code = find(inputs))
          return code;
        CompileOptions sized = options;
        sized.inputShapes = inputs;
        Expected<Executable> compiled = program.compile(sized);
        if (!compiled)
          return compiled.takeError();
        decltype(kept) dropped;
        std::scoped_lock lock(tables);
        if (kept.size() == kMostKept)
          dropped.splice(dropped.end(), kept, std::prev(kept.end()));
        return kept
            .emplace_front(inputs,
                           std::make_shared<Executable>(std::move(*compiled)))
            .second;
      });
}

Expected<Shapes> SizedCode::settle(const Signature &signature,
                                   llvm::ArrayRef<State> states,
                                   const Shapes &inputs) {
  if (std::scoped_lock lock(tables); lastSettled.first == inputs)
    return lastSettled.second;
  return withProgram<Shapes>(
      [this, signature, states = states.vec(), inputs](const Program &program) {
        auto resultsOf = [&](llvm::ArrayRef<Shape> guess) -> Expected<Shapes> {
          Weights imported(program.getImpl().context);
          auto copy = specialize(program.getImpl(), options.entry, guess);
          if (!copy)
            return copy.takeError();
          return shapesOf(llvm::cantFail(signatureOf(copy->entry)).results);
        };
        Expected<Shapes> settled =
            settleNewStates(signature, states, resultsOf, inputs);
        if (std::scoped_lock lock(tables); settled)
          lastSettled = {inputs, *settled};
        return settled;
      });
}
