// The calling convention of a lowered function, and the `ref.interface`
// attribute in which the pipeline describes it to the JIT and to ref-compile.
//
// An entry NAME with static argument and result types becomes
//
//   i32   NAME(ptr argument..., ptr result..., ptr workspace)
//   usize NAME_workspace_size()
//
// and one with a `?` in any of them becomes
//
//   i32 NAME_plan(ptr sizes)
//   i32 NAME(ptr sizes, ptr argument..., ptr result..., ptr workspace)
//
// A state is an argument and a result in one buffer, which stands among the
// results. If one of them can grow, the function takes `sizes` too.
//
// Where sizes depend on values, the function takes `sizes` too, and *grows*: if
// it runs out of workspace, it raises that size and fails. If a result has such
// a size, it *lends* all results but states: each `ptr result` is where to put
// the result's address, which is within the workspace, and the call writes
// their sizes. The plan gives -1 for one that it cannot know.
//
// Buffers are dense and row-major. A scalar is a buffer of one element. Status
// 0 is success; status i is the failure of `checks[i - 1]`.

#ifndef REFOPS_LIB_TARGET_INTERFACE_H
#define REFOPS_LIB_TARGET_INTERFACE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

#include <optional>
#include <string>

namespace mlir::ref {

constexpr llvm::StringLiteral kInterfaceAttr = "ref.interface";
constexpr llvm::StringLiteral kPlanSuffix = "_plan";
constexpr llvm::StringLiteral kWorkspaceSizeSuffix = "_workspace_size";

/// The name of an argument or result, as a string among its attributes.
constexpr llvm::StringLiteral kNameAttr = "ref.name";

/// The names of its dimensions, as an array of strings. One may be empty.
constexpr llvm::StringLiteral kDimensionsAttr = "ref.dimensions";

/// On the last argument, if that is an i64: it seeds the random layers, and is
/// no input. A layer with a seed of its own reads only the low half.
constexpr llvm::StringLiteral kSeedAttr = "ref.seed";

/// On a result that is a state: the position of its argument.
constexpr llvm::StringLiteral kStateAttr = "ref.state";

/// On a module whose appending states are f16 unless the user says otherwise.
constexpr llvm::StringLiteral kHalfStatesAttr = "ref.half_states";

/// On an argument that is a variable: its first value, as a constant of its
/// storage type. Variables are the last arguments, and their next values the
/// last results. They are states that a signature lists apart.
constexpr llvm::StringLiteral kInitialAttr = "ref.initial";

// An entry of a model that cannot be imported is a declaration with these: the
// reason; whether fixed sizes might do away with it, or with a check that a
// call fails; and on an argument or a result that is typed `none`, why.
constexpr llvm::StringLiteral kRefusalAttr = "ref.refusal";
constexpr llvm::StringLiteral kWantsSizesAttr = "ref.wants_sizes";
constexpr llvm::StringLiteral kUntypedAttr = "ref.untyped";

/// `i64 ()`, in nanoseconds. Only code compiled for profiling calls it.
constexpr llvm::StringLiteral kClockFunction = "refops_clock";

/// Positions in `sizes`, an array of i64. The caller writes each `?` of the
/// arguments, in order, from kFirstSizeSlot on, and then the capacity if a
/// state can grow. NAME_plan appends each `?` of the results and writes the
/// workspace size, or else the two values of the check that failed. NAME fails
/// if it needs more than was planned.
constexpr int64_t kFaultSlot = 0;
constexpr int64_t kWorkspaceSizeSlot = 2;
constexpr int64_t kFirstSizeSlot = 3;

/// The workspace may have any address. Rounded up to this, it starts with an
/// array of i64: at kFaultSlot the two values of a check that failed in NAME,
/// and when profiling, from kFirstProfileSlot on, the nanoseconds and the
/// operation count of each kernel call. Those are added to: zero them first.
/// A function without checks or profiling has no such array.
constexpr int64_t kBufferAlignment = 64;
constexpr int64_t kFirstProfileSlot = 2;

/// A run-time check. In the message, {0} and {1} stand for its two values.
struct Check {
  Location location;
  std::string message;
};

/// The message with its two values filled in. `{{` stands for a brace.
std::string fillCheckMessage(StringRef message, const Twine &first,
                             const Twine &second);

/// One call of a generated kernel, in program order.
struct KernelCall {
  /// The op's own, fused with those of the ops that it has taken in.
  Location location;
  /// "product" or "loops", then the loop sizes: "product 196x128x640".
  std::string description;
  DictionaryAttr schedule;
};

struct StatePair {
  int64_t argument = 0, result = 0;
  /// The buffer has room along this one for the capacity. -1 if it cannot grow.
  int64_t axis = -1;
  /// Whether a call leaves the argument's elements as they are.
  bool appends = false;
};

struct EntryInterface {
  /// Storage types, as static as the pipeline could prove them.
  SmallVector<RankedTensorType> arguments, results;
  SmallVector<StatePair, 0> states;
  SmallVector<Check, 0> checks;
  SmallVector<KernelCall, 0> kernels;
  /// In bytes. Empty exactly when the function takes `sizes`.
  std::optional<int64_t> workspaceSize;
  bool grows = false, lendsResults = false;

  bool takesCapacity() const;
  bool takesSizes() const;
  /// In `sizes`. The capacity is the one before.
  int64_t firstResultSlot() const;

  /// Empty unless the function is an entry that the pipeline has bound.
  static std::optional<EntryInterface> of(Operation *function);
  void writeTo(Operation *function) const;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_TARGET_INTERFACE_H
