#include "Entries/Signatures.h"
#include "Runtime/ExecutableImpl.h"
#include "Target/Interface.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "llvm/Support/Alignment.h"
#include "llvm/Support/FormatVariadic.h"

using namespace refops;
using llvm::ArrayRef;
using llvm::Error;
namespace ref = mlir::ref;

Executable::Executable(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Executable::Executable(Executable &&) noexcept = default;
Executable &Executable::operator=(Executable &&) noexcept = default;
Executable::~Executable() = default;

const Signature &Executable::signature() const { return impl->entry.signature; }

ArrayRef<Kernel> Executable::kernels() const { return impl->entry.kernels; }

ArrayRef<State> Executable::states() const { return impl->entry.states; }

bool Executable::grows() const { return impl->entry.grows; }

bool Executable::lendsResults() const { return impl->entry.lendsResults; }

static int64_t *slotsOf(void *workspace) {
  size_t padding =
      llvm::offsetToAlignedAddr(workspace, llvm::Align(ref::kBufferAlignment));
  return reinterpret_cast<int64_t *>(static_cast<char *>(workspace) + padding);
}

static Error failedCheck(const CompiledEntry &entry, int32_t status,
                         const int64_t *slots) {
  const CompiledEntry::Check &check = entry.checks[status - 1];
  return llvm::createStringError(printable(
      check.location + ": " +
      ref::fillCheckMessage(check.message, llvm::Twine(slots[ref::kFaultSlot]),
                            llvm::Twine(slots[ref::kFaultSlot + 1]))));
}

/// The results' sizes are the last in `sizes`.
static void settleShapes(ArrayRef<TensorInfo> results, ArrayRef<int64_t> sizes,
                         std::vector<Shape> &shapes) {
  for (auto [info, shape] : llvm::reverse(llvm::zip_equal(results, shapes)))
    for (auto [wanted, size] :
         llvm::reverse(llvm::zip_equal(info.shape, shape)))
      if (wanted == kDynamic)
        size = sizes.consume_back();
}

/// Runs the generated plan, and settles each `?` of `resultShapes`.
static llvm::Expected<std::vector<int64_t>>
planSizes(const Executable::Impl &executable, ArrayRef<Shape> inputShapes,
          int64_t capacity, std::vector<Shape> &resultShapes) {
  std::vector<int64_t> sizes(ref::kFirstSizeSlot);
  for (auto [info, shape] :
       llvm::zip_equal(executable.entry.signature.inputs, inputShapes))
    for (auto [wanted, size] : llvm::zip_equal(info.shape, shape))
      if (wanted == kDynamic)
        sizes.push_back(size);
  if (executable.entry.takesCapacity())
    sizes.push_back(capacity);
  for (const Shape &shape : resultShapes)
    sizes.resize(sizes.size() + llvm::count(shape, kDynamic));

  if (int32_t status = executable.plan(sizes.data()))
    return failedCheck(executable.entry, status, sizes.data());
  settleShapes(executable.entry.signature.results, sizes, resultShapes);
  return sizes;
}

llvm::Expected<Plan> Executable::plan(ArrayRef<Shape> inputShapes) const {
  if (impl->entry.takesCapacity())
    return llvm::createStringError(
        "a state can grow, so the plan needs a capacity");
  return plan(inputShapes, 0);
}

llvm::Expected<Plan> Executable::plan(ArrayRef<Shape> inputShapes,
                                      int64_t capacity) const {
  const Signature &wanted = signature();
  std::vector<Shape> declared = shapesOf(wanted.inputs);
  if (inputShapes.empty() &&
      llvm::all_of(wanted.inputs, std::mem_fn(&TensorInfo::hasStaticShape)))
    inputShapes = declared;
  if (Error error =
          checkInputShapes(wanted, inputShapes, /*allowDynamic=*/false))
    return error;

  Plan plan;
  plan.code = impl->code;
  plan.shapes = shapesOf(wanted.results);
  if (impl->entry.workspaceSize) {
    plan.workspaceBytes = *impl->entry.workspaceSize;
  } else {
    if (Error error = planSizes(*impl, inputShapes, capacity, plan.shapes)
                          .moveInto(plan.sizes))
      return withUnequalSizes(std::move(error), wanted.inputs, inputShapes);
    plan.workspaceBytes = plan.sizes[ref::kWorkspaceSizeSlot];
  }
  for (auto [info, shape] : llvm::zip_equal(wanted.results, plan.shapes))
    if (!llvm::is_contained(shape, kDynamic))
      if (auto bytes = tensorBytes(shape, byteWidth(info.type)); !bytes)
        return llvm::createFileError(printable(info.name), bytes.takeError());
  for (const Shape &shape : llvm::concat<const Shape>(inputShapes, plan.shapes))
    plan.isEmpty.push_back(llvm::is_contained(shape, 0));
  for (const Variable &variable : wanted.variables)
    plan.isEmpty.push_back(llvm::is_contained(variable.info.shape, 0));
  return plan;
}

llvm::Expected<int32_t> Executable::call(const Plan &plan,
                                         ArrayRef<const void *> inputs,
                                         ArrayRef<void *> results,
                                         void *workspace, uint64_t seed) const {
  const Signature &wanted = signature();
  if (plan.code.owner_before(impl->code) || impl->code.owner_before(plan.code))
    return llvm::createStringError("the plan is another executable's");
  size_t written = wanted.results.size() + wanted.variables.size();
  if (results.size() == wanted.results.size() && results.size() != written)
    return llvm::createStringError(
        "the model has variables, whose buffers must follow the results'");
  if (inputs.size() != wanted.inputs.size() || results.size() != written)
    return llvm::createStringError(
        "%zu inputs and %zu results are given, not %zu and %zu", inputs.size(),
        results.size(), wanted.inputs.size(), written);
  for (size_t i = 0; i < inputs.size(); ++i)
    if (!inputs[i] && !plan.isEmpty[i])
      return llvm::createStringError("input %zu is null", i);
  for (size_t i = 0; i < results.size(); ++i)
    if (!results[i] && !plan.isEmpty[inputs.size() + i])
      return llvm::createStringError("result %zu is null", i);
  for (const State &state : states())
    if (inputs[state.input] != results[state.result])
      return llvm::createStringError(
          "input %zu and result %zu are a state, so they must be one buffer",
          state.input, state.result);
  if (!workspace && plan.workspaceBytes)
    return llvm::createStringError("the workspace is null");

  if (impl->isProfiled && !kernels().empty())
    std::fill_n(slotsOf(workspace) + ref::kFirstProfileSlot,
                2 * kernels().size(), 0);
  return impl->call(plan.sizes.data(), inputs.data(), results.data(), workspace,
                    &seed);
}

Error Executable::run(const Plan &plan, ArrayRef<const void *> inputs,
                      ArrayRef<void *> results, void *workspace,
                      uint64_t seed) const {
  if (grows())
    return llvm::createStringError(
        "sizes depend on the inputs' values, so the call needs a session, or "
        "tryRun");
  llvm::Expected<int32_t> status = call(plan, inputs, results, workspace, seed);
  if (!status || *status == 0)
    return status.takeError();
  return failedCheck(impl->entry, *status, slotsOf(workspace));
}

llvm::Expected<bool> Executable::tryRun(Plan &plan,
                                        ArrayRef<const void *> inputs,
                                        llvm::MutableArrayRef<void *> results,
                                        void *workspace, size_t bytes,
                                        uint64_t seed) const {
  if (bytes < plan.workspaceBytes)
    return false;
  if (!grows()) {
    if (Error error = run(plan, inputs, results, workspace, seed))
      return error;
    return true;
  }
  llvm::SmallVector<void *, 8> places(results);
  for (auto [index, place] : llvm::enumerate(places))
    if (impl->entry.isLent(index))
      place = static_cast<void *>(&results[index]);
  int64_t &size = plan.sizes[ref::kWorkspaceSizeSlot];
  size = static_cast<int64_t>(bytes);
  llvm::Expected<int32_t> status = call(plan, inputs, places, workspace, seed);
  if (!status)
    return status.takeError();
  if (*status == 0) {
    settleShapes(signature().results, plan.sizes, plan.shapes);
    return true;
  }
  if (static_cast<size_t>(size) == bytes)
    return failedCheck(impl->entry, *status, slotsOf(workspace));
  if (Error error = checkMemory(size - bytes))
    return llvm::createStringError(
        printable(impl->entry.checks[*status - 1].location) +
        ": its result is too large: " + llvm::toString(std::move(error)));
  plan.workspaceBytes = size;
  return false;
}

std::vector<KernelTime> Executable::kernelTimes(const void *workspace) const {
  std::vector<KernelTime> times(impl->isProfiled ? kernels().size() : 0);
  const int64_t *slots = slotsOf(const_cast<void *>(workspace));
  for (auto [index, time] : llvm::enumerate(times))
    time = {slots[ref::kFirstProfileSlot + 2 * index],
            slots[ref::kFirstProfileSlot + 2 * index + 1]};
  return times;
}
