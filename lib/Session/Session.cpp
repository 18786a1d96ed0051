#include "RefOps/Runtime/Session.h"

#include "Entries/Signatures.h"
#include "Entries/States.h"
#include "Program/ProgramImpl.h"
#include "Program/Specialize.h"
#include "RefOps/Engine/Cancellation.h"
#include "RefOps/Loader/Loader.h"
#include "Session/Frame.h"
#include "Session/NewStates.h"
#include "Session/SizedCode.h"
#include "Session/Waiting.h"
#include "Support/Constants.h"
#include "Target/Assumptions.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

#include <thread>
#include <unistd.h>

using namespace refops;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

namespace {

/// A seed for each call.
struct Seeds {
  std::optional<uint64_t> first;
  /// Far enough that sessions with nearby seeds share no call's.
  uint64_t step = 0x9e3779b97f4a7c15;
  std::atomic<uint64_t> offset = 0;

  uint64_t next() {
    // In each call, since a child of fork must not draw what its parent does.
    uint32_t chance = 0;
    if (!first)
      (void)getentropy(&chance, sizeof chance);
    return first.value_or(uint64_t{chance} << 32) + offset.fetch_add(step);
  }
};

} // namespace

/// How many of a call's sizes its code is compiled for.
enum class Session::Fit : uint8_t { None, Pattern, All };

struct Session::Impl {
  Signature signature;
  std::vector<State> states;
  /// Of the states' inputs, and then of the variables.
  std::vector<TensorInfo> infos;
  /// For any sizes, and for those that it refuses. Either may be null.
  SharedCode general;
  std::shared_ptr<SizedCode> sized;
  /// Whether `sized` is only for the calls that break an assumption.
  bool isSetAside = false;
  /// Whether `sized` also has the general code, and that for the first call.
  bool waits = false;
  /// Until a call shows that `sized` needs all of its sizes.
  std::atomic<bool> triesPatterns = true;
  bool draws = false;
  Seeds seeds;
  std::function<bool()> isCancelled;
  Pool<Frame> frames;
  Pool<Buffer> results;
  /// For calls that bring no state.
  SessionState own;
  std::atomic<pid_t> ownUser = 0;

  /// Not a mutex, which a child of fork could find held.
  auto lockOwn() {
    for (pid_t self = getpid(); ownUser.exchange(self) == self;)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    return llvm::scope_exit([this] { ownUser = 0; });
  }

  /// Drops an error of code with that fit, if a closer one may not have it.
  Error unlessSizesMayHelp(Error error, Fit fit) const {
    bool mayHelp = fit != Fit::None || !isSetAside;
    error = llvm::handleErrors(
        std::move(error), [&](std::unique_ptr<llvm::ErrorInfoBase> fault) {
          mayHelp |= mlir::ref::brokeAssumption(fault->message());
          mayHelp &=
              fault->convertToErrorCode() != std::errc::operation_canceled;
          return Error(std::move(fault));
        });
    if (!mayHelp)
      return error;
    llvm::consumeError(std::move(error));
    return Error::success();
  }

  bool isFirst(const Shapes &shapes) const {
    return waits && sized->isFirst(shapes);
  }

  bool isState(size_t State::*side, size_t position) const {
    return llvm::any_of(
        states, [&](const State &state) { return state.*side == position; });
  }
};

Expected<Session> Session::load(StringRef path, const SessionOptions &options) {
  Expected<Program> program = waitFor<Program>(
      "loading", options, [path = path.str(), options](const auto &) {
        return loadProgram(path, options.forLoading());
      });
  if (!program)
    return program.takeError();
  return create(std::move(*program), options);
}

/// Whether importing a model for fixed sizes may allow more calls, as those
/// that fail a check which starts so.
static bool assumesSizes(const Program::Impl &program, StringRef start = "") {
  auto find = [&](mlir::cf::AssertOp check) {
    return mlir::ref::brokeAssumption(check.getMsg()) &&
                   check.getMsg().starts_with(start)
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  };
  return program.reopen && program.module.get().walk(find).wasInterrupted();
}

/// Code for any sizes would be a guess, which the first call may overturn. Such
/// small models mostly stream at one size, whose code is far smaller.
static bool waitsForCall(const Program::Impl &program) {
  constexpr size_t kMostBytes = 8 << 20;
  size_t bytes = 0;
  program.module.get().walk([&](mlir::arith::ConstantOp op) {
    if (auto data = mlir::ref::ConstantBytes::of(op.getValue()))
      bytes += data->bytes.size();
  });
  return bytes <= kMostBytes &&
         assumesSizes(program, mlir::ref::kRefusedBranch);
}

Expected<Session> Session::create(Program program,
                                  const SessionOptions &options) {
  auto impl = std::make_shared<Impl>();
  if (Error error = program.signature(options.entry).moveInto(impl->signature))
    return error;
  Summary summary = llvm::cantFail(summaryOf(program, options.entry));
  // Of a model that waits for its sizes, nothing is known yet.
  impl->draws = impl->signature.takesSeed || summary.wantsSizes;
  impl->seeds.first = options.seed;
  if (options.tracesLayers)
    impl->seeds.step = 0;
  Shapes shapes = options.inputShapes;
  bool hasOpenSizes =
      shapes.empty() || llvm::any_of(shapes, [](const Shape &shape) {
        return llvm::is_contained(shape, kDynamic);
      });
  bool isOpen = summary.wantsSizes && hasOpenSizes;
  bool assumes = assumesSizes(program.getImpl());
  impl->waits = assumes && shapes.empty() && summary.refusal.empty() &&
                waitsForCall(program.getImpl());
  impl->isSetAside = assumes && !isOpen && !impl->waits;
  bool &sharesPanels = program.getImpl().sharesPanels;
  auto sized = std::make_shared<SizedCode>(std::move(program), options);
  if (impl->waits || (isOpen && !summary.refusal.empty())) {
    if (Error error =
            findStates(impl->signature, options.states).moveInto(impl->states))
      return error;
  } else {
    if (Error error = sized->compile(shapes).moveInto(impl->general))
      return error;
    Signature given =
        std::exchange(impl->signature, impl->general->signature());
    impl->states = impl->general->states();
    // However the code stores them.
    for (const State &pair : impl->states)
      impl->signature.inputs[pair.input].type =
          impl->signature.results[pair.result].type =
              given.inputs[pair.input].type;
  }
  sharesPanels |= isOpen || assumes;
  if (impl->isSetAside)
    sized->setAside();
  impl->sized = isOpen || assumes ? sized : nullptr;
  for (const State &pair : impl->states)
    impl->infos.push_back(impl->signature.inputs[pair.input]);
  for (const Variable &variable : impl->signature.variables)
    impl->infos.push_back(variable.info);
  impl->isCancelled = options.isCancelled;
  impl->own = Session(impl).newState();
  return Session(impl);
}

const Signature &Session::signature() const { return impl->signature; }

ArrayRef<State> Session::states() const { return impl->states; }

SessionState Session::newState(std::optional<int64_t> capacity) const {
  SessionState state;
  state.limit = capacity;
  for (const TensorInfo &info : impl->infos)
    state.parts.push_back({info});
  return state;
}

void Session::reset() const {
  auto turn = impl->lockOwn();
  impl->own.reset();
}

Expected<SessionState> Session::variables() const {
  auto turn = impl->lockOwn();
  return impl->own.clone();
}

static bool isGiven(const TensorView &view) {
  return view.bytes || !view.shape.empty();
}

Error Session::start(ArrayRef<TensorView> inputs, SessionState &state) const {
  const Signature &wanted = impl->signature;
  if (!llvm::equal(impl->infos, state.parts, [](auto &info, auto &part) {
        return info.name == part.info.name && info.type == part.info.type &&
               info.shape == part.info.shape;
      }))
    return llvm::createStringError(
        state.parts.empty() ? "the model has states, so a call needs one"
                            : "the state is another model's");
  if (inputs.size() != wanted.inputs.size())
    return inputError(wanted, formatv("{0} inputs are given", inputs.size()));
  for (auto [index, info, input] : llvm::enumerate(wanted.inputs, inputs))
    if ((input.type != info.type || !info.accepts(input.shape)) &&
        (isGiven(input) || !impl->isState(&State::input, index)))
      return inputError(
          wanted, formatv("input '{0}' has shape {1}, but wants {2}",
                          printable(info.name),
                          toString(input.shape, input.type), describe(info)));
  for (auto [variable, part] :
       llvm::zip_equal(wanted.variables,
                       llvm::drop_begin(state.parts, impl->states.size()))) {
    if (part.buffer)
      continue;
    if (Error error = part.hold(initialValue(variable)))
      return error;
    part.shape = variable.info.shape;
  }
  if (llvm::all_of(state.parts, [](auto &part) { return !!part.buffer; }))
    return Error::success();

  Shapes shapes;
  for (const TensorView &input : inputs)
    shapes.push_back(input.shape);
  for (auto [pair, part] : llvm::zip(impl->states, state.parts))
    shapes[pair.input] = part.buffer ? part.shape : part.info.shape;
  auto resultsOf = [&](ArrayRef<Shape> guess) -> Expected<Shapes> {
    if (!impl->general)
      return llvm::createStringError("");
    Expected<Plan> plan = impl->general->plan(guess, INT64_MAX);
    return plan ? Expected<Shapes>(plan->resultShapes()) : plan.takeError();
  };
  auto settled = settleNewStates(wanted, impl->states, resultsOf, shapes);
  if (!settled && impl->sized) {
    if (Error error = impl->unlessSizesMayHelp(settled.takeError(), Fit::None))
      return error;
    settled = impl->sized->settle(wanted, impl->states, shapes);
  }
  if (!settled)
    return settled.takeError();
  for (auto [pair, part] : llvm::zip(impl->states, state.parts)) {
    part.shape = (*settled)[pair.input];
    if (!part.buffer)
      if (Error error = part.hold(Tensor::create(part.info.type, part.shape)))
        return error;
  }
  return Error::success();
}

/// What mostly decides a model's ranks: its inputs' ranks, and sizes of 1.
static Shapes patternOf(const Signature &signature, const Shapes &given) {
  Shapes shapes = withRanks(signature, given);
  for (auto [shape, own] : llvm::zip(shapes, given))
    for (auto [size, actual] : llvm::zip(shape, own))
      size = actual == 1 ? 1 : size;
  return shapes;
}

Error Session::call(ArrayRef<TensorView> inputs, SessionState &state,
                    Placer place, KernelTimes *profile, uint64_t seed,
                    Fit fit) const {
  llvm::SmallVector<ArrayRef<int64_t>, 8> shapes;
  llvm::SmallVector<const void *, 8> given;
  for (const TensorView &input : inputs) {
    shapes.push_back(input.shape);
    given.push_back(input.bytes);
  }
  for (auto [pair, part] : llvm::zip(impl->states, state.parts))
    shapes[pair.input] = part.shape;

  auto frame = impl->frames.take();
  int64_t capacity = state.limit.value_or(state.capacity);
  if (!frame->plan || frame->capacity != capacity ||
      frame->fit != llvm::to_underlying(fit) ||
      !llvm::equal(shapes, frame->shapes, std::equal_to<ArrayRef<int64_t>>())) {
    frame->plan.reset();
    frame->shapes.assign(shapes.begin(), shapes.end());
    frame->code = impl->general;
    frame->fit = llvm::to_underlying(fit);
    if (fit != Fit::None || impl->waits)
      if (Error error =
              impl->sized
                  ->compile(fit == Fit::All || impl->isFirst(frame->shapes)
                                ? frame->shapes
                            : fit == Fit::Pattern
                                ? patternOf(impl->signature, frame->shapes)
                                : Shapes())
                  .moveInto(frame->code))
        return error;
    Expected<Plan> plan = frame->code->plan(frame->shapes, capacity);
    if (!state.limit && llvm::errorToBool(plan.takeError())) {
      bool spares = llvm::none_of(
          state.parts, [](const auto &part) { return part.first.has_value(); });
      if (Error error = frame->leastCapacity(spares).moveInto(capacity))
        return error;
      plan = frame->code->plan(frame->shapes, capacity);
    }
    if (Error error = plan ? frame->checkRoom(*plan) : plan.takeError())
      return error;
    frame->plan = std::move(*plan);
    frame->capacity = state.capacity = capacity;
  }

  const Executable &code = *frame->code;
  const Shapes &after = frame->plan->resultShapes();
  llvm::SmallVector<void *, 8> results(after.size());
  if (!code.lendsResults())
    if (Error error = place(code.signature().results, after, results))
      return error;
  for (auto [pair, part] : llvm::zip(code.states(), state.parts)) {
    if (Error error = part.makeRoom(
            pair, code.signature().inputs[pair.input].type, capacity))
      return error;
    given[pair.input] = results[pair.result] = part.buffer->data();
  }
  for (auto &variable : llvm::drop_begin(state.parts, impl->states.size()))
    results.push_back(variable.buffer->data());
  // Placing lent results may fail once these states are overwritten.
  std::vector<std::pair<Tensor *, std::optional<Tensor>>> saved;
  for (auto [index, part] : llvm::enumerate(state.parts))
    if (code.lendsResults() &&
        (index >= code.states().size() || !code.states()[index].appends))
      if (Error error = part.buffer->clone().moveInto(
              saved.emplace_back(&*part.buffer, std::nullopt).second))
        return error;
  // A placer may throw.
  llvm::scope_exit restore([&] {
    for (auto &[buffer, before] : saved)
      *buffer = std::move(*before);
  });
  if (Error error = frame->run(given, results, seed))
    return error;
  if (code.lendsResults())
    if (Error error = frame->collect(results, place))
      return error;
  restore.release();
  for (auto [pair, part] : llvm::zip(code.states(), state.parts)) {
    // Code for an empty state has nothing to append to.
    part.layout.appends =
        pair.appends || (llvm::is_contained(part.shape, 0) &&
                         (fit != Fit::None || impl->isFirst(frame->shapes)));
    part.hasGrown |= part.shape != after[pair.result];
    part.shape = after[pair.result];
  }
  if (profile)
    *profile = {frame->code, code.kernelTimes(frame->workspace.data())};
  return Error::success();
}

Error Session::runInto(ArrayRef<TensorView> inputs, SessionState *given,
                       Placer place, KernelTimes *profile) const {
  if (!given && impl->states.empty() && !impl->infos.empty()) {
    auto turn = impl->lockOwn();
    return runInto(inputs, &impl->own, place, profile);
  }
  SessionState none, &state = given ? *given : none;
  llvm::SmallVector<SessionState::Part *> fresh;
  for (SessionState::Part &part : state.parts)
    if (!part.buffer)
      fresh.push_back(&part);
  llvm::scope_exit undo([&] {
    for (SessionState::Part *part : fresh)
      *part = {part->info};
  });
  for (auto [pair, part] : llvm::zip(impl->states, state.parts))
    if (!part.buffer && pair.input < inputs.size() &&
        isGiven(inputs[pair.input])) {
      part.shape = inputs[pair.input].shape;
      part.first = inputs[pair.input].bytes;
      if (Error error = part.hold(Tensor::create(part.info.type, {0})))
        return error;
    }
  if (Error error = start(inputs, state))
    return error;
  uint64_t seed = impl->draws ? impl->seeds.next() : 0;
  Cancellation cancellation(
      [this] { return impl->isCancelled && impl->isCancelled(); });
  Fit sized = impl->triesPatterns ? Fit::Pattern : Fit::All;
  for (Fit fit = impl->general || impl->waits ? Fit::None : sized;;
       fit = fit == Fit::None ? sized : Fit::All) {
    Error error = call(inputs, state, place, profile, seed, fit);
    if (!error) {
      if (fit == Fit::All)
        impl->triesPatterns = false;
      undo.release();
      return error;
    }
    if (fit == Fit::All || !impl->sized || cancellation.hasEndedCall())
      return error;
    if (Error lasting = impl->unlessSizesMayHelp(std::move(error), fit))
      return lasting;
  }
}

Expected<Results> Session::run(ArrayRef<NamedTensor> inputs,
                               SessionState *state) const {
  const Signature &wanted = impl->signature;
  llvm::SmallVector<TensorView, 8> views(wanted.inputs.size());
  llvm::SmallVector<int> counts(views.size());
  for (const State &pair : impl->states)
    counts[pair.input] = 1;
  for (auto [name, tensor] : inputs) {
    Expected<size_t> position = wanted.findInput(name);
    if (!position)
      return position.takeError();
    views[*position] = tensor;
    ++counts[*position];
  }
  for (auto [info, count] : llvm::zip(wanted.inputs, counts))
    if (count != 1)
      return inputError(wanted,
                        "input '" + printable(info.name) + "' is " +
                            (count ? "given twice, or is a state" : "missing"));

  struct Storage {
    std::shared_ptr<Impl> session;
    decltype(impl->results.take()) buffer;
    Shapes shapes;
  };
  auto storage =
      std::make_shared<Storage>(Storage{impl, impl->results.take(), {}});
  Results results{{}, {}, storage};
  auto place = [&](ArrayRef<TensorInfo> infos, ArrayRef<Shape> shapes,
                   llvm::MutableArrayRef<void *> buffers) -> Error {
    storage->shapes = shapes;
    llvm::SmallVector<std::pair<size_t, size_t>> offsets;
    size_t bytes = 0;
    for (auto [index, info, shape] : llvm::enumerate(infos, shapes)) {
      if (impl->isState(&State::result, index))
        continue;
      offsets.emplace_back(index, bytes);
      bytes += llvm::alignTo(
          llvm::cantFail(tensorBytes(shape, byteWidth(info.type))), 64);
    }
    if (Error error = reserve(*storage->buffer, bytes))
      return error;
    results.tensors.clear();
    for (auto [index, offset] : offsets) {
      const TensorInfo &info = infos[index];
      buffers[index] = storage->buffer->data() + offset;
      results.tensors.push_back(
          {info.name, {info.type, storage->shapes[index], buffers[index]}});
    }
    return Error::success();
  };
  if (Error error = runInto(views, state, place, &results.profile))
    return error;
  return results;
}

Expected<TensorView> Results::find(StringRef name) const {
  for (const NamedTensor &result : tensors)
    if (result.name == name)
      return result.tensor;
  return llvm::createStringError("there is no result named '" +
                                 printable(name) + "'");
}
