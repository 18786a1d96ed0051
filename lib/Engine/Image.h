// A function compiled for this machine, before it is linked into a process. It
// holds no address, so the cache can keep it.

#ifndef REFOPS_LIB_ENGINE_IMAGE_H
#define REFOPS_LIB_ENGINE_IMAGE_H

#include "Engine/CompiledEntry.h"

namespace refops {

/// An Executable::Impl::CallFunction.
constexpr llvm::StringLiteral kCallSymbol = "refops_call";
/// An Executable::Impl::PlanFunction, if the entry takes sizes.
constexpr llvm::StringLiteral kPlanSymbol = "refops_entry_plan";

struct Image {
  struct Constant {
    std::vector<std::string> symbols;
    llvm::ArrayRef<char> bytes;
  };

  CompiledEntry entry;
  /// An object file that refers to the constants by their symbols.
  std::string object;
  std::vector<Constant> constants;
  /// Holds the constants' bytes.
  std::shared_ptr<const void> storage;
};

llvm::Expected<Executable> link(Image image, bool isProfiled);

} // namespace refops

#endif // REFOPS_LIB_ENGINE_IMAGE_H
