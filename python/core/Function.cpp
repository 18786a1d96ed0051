#include "Function.h"

#include "Entries/Signatures.h"
#include "Tensor/Text.h"

#include "llvm/Support/FormatVariadic.h"

namespace refops::python {

/// glibc hands freed memory back to the system, where each call would fault it
/// in again, unless it has once freed a single block as large; see mallopt(3).
/// The caller holds the interpreter.
static void keepHeapFor(size_t bytes) {
  static size_t kept = 0;
  if (bytes = std::min(bytes, kLargestOnHeap); bytes <= kept)
    return;
  kept = bytes;
  void *volatile block = std::malloc(bytes);
  std::free(block);
}

Function::Function(Session created, bool mayCompile)
    : session(std::move(created)),
      inputs(session.signature(), session.states()), mayCompile(mayCompile) {
  for (const State &state : session.states())
    stateResults.insert(state.result);
}

void Function::checkNames(const nb::dict &out) const {
  for (auto [key, array] : out) {
    std::string name = nb::str(key).c_str();
    if (stateResults.contains(
            orThrow(session.signature().findResult(name), kInputError)))
      throw Failure(kInputError, "result '" + printable(name) +
                                     "' is a state, and stays in the State");
  }
}

static Borrowed borrowResult(nb::handle array, const Slot &slot,
                             const Shape &shape, const BorrowedList &inputs,
                             const BorrowedList &results) {
  Borrowed own = Borrowed::checked(array, slot, /*isWritten=*/true);
  std::string name = printable(slot.info.name);
  if (own.shape() != llvm::ArrayRef(shape))
    throw Failure(
        kInputError,
        llvm::formatv(
            "the array for result '{0}' has shape {1}, but must have {2}", name,
            toString(own.shape()), toString(shape)));
  for (const Borrowed &other : llvm::concat<const Borrowed>(inputs, results))
    if (std::max(own.data(), other.data(), std::less<>()) <
        std::min(own.data() + own.size(), other.data() + other.size(),
                 std::less<>()))
      throw Failure(kInputError, "the array for result '" + name +
                                     "' overlaps an input or another result");
  return own;
}

nb::dict Function::call(const nb::tuple &positional, const nb::dict &named,
                        nb::handle out, SessionState *state, nb::handle first,
                        KernelTimes *profile) {
  BorrowedList given = inputs.bind(positional, named), held;
  if (!first.is_none())
    inputs.bindStates(nb::borrow<nb::dict>(first), given);
  if (!out.is_none())
    checkNames(nb::borrow<nb::dict>(out));
  nb::dict arrays;
  Interpreter interpreter;
  auto place = [&](llvm::ArrayRef<TensorInfo> infos,
                   llvm::ArrayRef<Shape> shapes,
                   llvm::MutableArrayRef<void *> buffers) {
    interpreter.hold();
    held.clear();
    arrays.clear();
    size_t allocated = 0;
    for (auto [index, info, shape] : llvm::enumerate(infos, shapes)) {
      if (stateResults.contains(index))
        continue;
      // Code for other sizes may have other results.
      results.resize(std::max(results.size(), infos.size()));
      std::shared_ptr<const Slot> slot = results[index];
      if (!slot || slot->info.type != info.type || slot->info.name != info.name)
        results[index] = slot = std::make_shared<Slot>(info);
      nb::object array = nb::borrow(
          out.is_none() ? nullptr
                        : PyDict_GetItem(out.ptr(), slot->name.ptr()));
      if (array.is_valid()) {
        held.push_back(borrowResult(array, *slot, shape, given, held));
      } else {
        array = slot->allocate(shape);
        held.push_back(Borrowed::trusted(array));
        allocated += held.back().size();
      }
      buffers[index] = held.back().data();
      arrays[slot->name] = array;
    }
    keepHeapFor(allocated);
    interpreter.release();
    return llvm::Error::success();
  };
  llvm::SmallVector<TensorView, 8> views = inputs.viewsOf(given);
  // A call that waits for the session's variables must not hold up their user.
  if (mayCompile || !session.signature().variables.empty())
    interpreter.release();
  orThrow(session.runInto(views, state, place, profile), kInputError);
  interpreter.hold();
  return arrays;
}

} // namespace refops::python
