// A function compiled for this machine, before it is linked into a process. It
// holds no address, so the cache can keep it.

#ifndef REFOPS_LIB_RUNTIME_IMAGE_H
#define REFOPS_LIB_RUNTIME_IMAGE_H

#include "Backend/CompiledEntry.h"
#include "Program/Constants.h"

namespace refops {

/// An Executable::Impl::CallFunction.
constexpr llvm::StringLiteral kCallSymbol = "refops_call";
/// An Executable::Impl::PlanFunction, if the entry takes sizes.
constexpr llvm::StringLiteral kPlanSymbol = "refops_entry_plan";

struct Image {
  CompiledEntry entry;
  /// Object files that refer to the constants by their symbols. The first calls
  /// the others.
  std::vector<std::string> objects;
  Constants constants;
};

/// `linked` has the constants of the program's other executables, which this
/// one shares, and then gets its own too.
llvm::Expected<Executable>
link(Image image, bool isProfiled,
     std::vector<std::weak_ptr<const Constants>> &linked);

} // namespace refops

#endif // REFOPS_LIB_RUNTIME_IMAGE_H
