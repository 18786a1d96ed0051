#include "Function.h"

#include "Engine/Signatures.h"
#include "Tensor/Text.h"

#include "llvm/Support/FormatVariadic.h"

namespace refops::python {

Function::Function(Executable compiled)
    : executable(std::move(compiled)),
      inputs(executable.signature(), executable.states()),
      results(executable.signature().results.begin(),
              executable.signature().results.end()),
      isState(results.size()) {
  for (const State &state : executable.states())
    isState[state.result] = true;
}

std::shared_ptr<const Function::Planned>
Function::planFor(llvm::ArrayRef<llvm::ArrayRef<int64_t>> shapes,
                  int64_t capacity) {
  if (last && last->capacity == capacity &&
      llvm::equal(shapes, last->inputShapes,
                  std::equal_to<llvm::ArrayRef<int64_t>>()))
    return last;
  std::vector<Shape> inputShapes(shapes.begin(), shapes.end());
  Plan plan = orThrow(executable.plan(inputShapes, capacity), kInputError);
  std::vector<nb::tuple> resultShapes;
  for (const Shape &shape : plan.resultShapes())
    resultShapes.push_back(toPython(shape));
  last = std::make_shared<Planned>(Planned{std::move(inputShapes), capacity,
                                           std::move(plan),
                                           std::move(resultShapes)});
  return last;
}

Buffer Function::takeWorkspace(size_t bytes) {
  Buffer workspace;
  if (!idleWorkspaces.empty()) {
    workspace = std::move(idleWorkspaces.back());
    idleWorkspaces.pop_back();
  }
  if (workspace.data() && workspace.size() >= bytes)
    return workspace;
  // Sizes that have grown once tend to go on growing.
  size_t spare = workspace.data() ? bytes / 4 : 0;
  workspace = {};
  return orThrow(Buffer::allocate(bytes + spare));
}

void Function::checkNames(const nb::dict &out) const {
  for (auto [key, array] : out) {
    size_t result = orThrow(
        executable.signature().findResult(nb::str(key).c_str()), kInputError);
    if (isState[result])
      throw Failure(kInputError, "result '" +
                                     printable(results[result].info.name) +
                                     "' is a state, and stays in the State");
  }
}

static Borrowed borrowResult(nb::handle array, const Slot &slot,
                             const Shape &shape, const BorrowedList &others) {
  Borrowed own = Borrowed::checked(array, slot, /*isWritten=*/true);
  std::string name = printable(slot.info.name);
  if (own.shape() != llvm::ArrayRef(shape))
    throw Failure(
        kInputError,
        llvm::formatv(
            "the array for result '{0}' has shape {1}, but must have {2}", name,
            toString(own.shape()), toString(shape)));
  for (const Borrowed &other : others)
    if (std::max(own.data(), other.data(), std::less<>()) <
        std::min(own.data() + own.size(), other.data() + other.size(),
                 std::less<>()))
      throw Failure(kInputError, "the array for result '" + name +
                                     "' overlaps an input or another result");
  return own;
}

nb::dict Function::call(const nb::tuple &positional, const nb::dict &named,
                        nb::handle out, nb::handle windows, int64_t capacity) {
  BorrowedList held = inputs.bind(positional, named);
  llvm::SmallVector<llvm::ArrayRef<int64_t>, 8> shapes;
  llvm::SmallVector<const void *, 8> inputBuffers;
  llvm::SmallVector<void *, 8> resultBuffers(results.size());
  for (const Borrowed &input : held) {
    shapes.push_back(input.shape());
    inputBuffers.push_back(input.data());
  }
  llvm::SmallVector<Window *, 8> updated;
  for (auto [index, state] : llvm::enumerate(executable.states())) {
    Window *window = updated.emplace_back(nb::cast<Window *>(windows[index]));
    held[state.input] = Borrowed::trusted(window->buffer);
    shapes[state.input] = window->shape;
    inputBuffers[state.input] = resultBuffers[state.result] =
        held[state.input].data();
  }
  std::shared_ptr<const Planned> planned = planFor(shapes, capacity);
  const Plan &plan = planned->plan;

  if (!out.is_none())
    checkNames(nb::borrow<nb::dict>(out));
  nb::dict arrays;
  for (auto [index, slot] : llvm::enumerate(results)) {
    if (isState[index])
      continue;
    nb::object array = nb::borrow(
        out.is_none() ? nullptr : PyDict_GetItem(out.ptr(), slot.name.ptr()));
    if (array.is_valid()) {
      held.push_back(
          borrowResult(array, slot, plan.resultShapes()[index], held));
    } else {
      array = slot.allocate(planned->resultShapes[index]);
      held.push_back(Borrowed::trusted(array));
    }
    resultBuffers[index] = held.back().data();
    arrays[slot.name] = array;
  }

  Buffer workspace = takeWorkspace(plan.workspaceSize());
  withoutInterpreter([&] {
    orThrow(executable.run(plan, inputBuffers, resultBuffers, workspace.data()),
            kInputError);
  });
  idleWorkspaces.push_back(std::move(workspace));
  for (auto [state, window] : llvm::zip_equal(executable.states(), updated))
    window->shape = plan.resultShapes()[state.result];
  return arrays;
}

std::vector<KernelTime> Function::kernelTimes() const {
  return executable.kernelTimes(idleWorkspaces.back().data());
}

} // namespace refops::python
