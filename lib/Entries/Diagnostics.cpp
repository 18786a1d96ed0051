#include "Entries/Diagnostics.h"

#include "Tensor/Text.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace refops;

constexpr size_t kMostErrors = 20;

std::string refops::describeLocation(Location location, StringRef fallback) {
  // In a fused location or a call site, the op's own place comes first.
  std::string text = fallback.str();
  location->walk([&](Location part) {
    if (auto layer = dyn_cast<NameLoc>(part))
      text = layer.getName().str();
    else if (auto place = dyn_cast<FileLineColRange>(part))
      text = llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                           place.getStartLine(), place.getStartColumn());
    else
      return WalkResult::advance();
    return WalkResult::interrupt();
  });
  return printable(text);
}

/// A constant or a per-axis type in a message can run to megabytes.
static std::string abridge(StringRef line) {
  constexpr size_t kHead = 700, kTail = 300;
  if (line.size() <= kHead + kTail)
    return line.str();
  return (line.take_front(kHead) + " ... " + line.take_back(kTail)).str();
}

Diagnostics::Diagnostics(MLIRContext &context, StringRef path)
    : path(path), handler(&context, [this](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() != DiagnosticSeverity::Error ||
            ++count > kMostErrors)
          return success();
        record(diagnostic, "");
        for (const Diagnostic &note : diagnostic.getNotes())
          record(note, "note: ");
        return success();
      }) {}

void Diagnostics::record(const Diagnostic &diagnostic, StringRef kind) {
  lines += describeLocation(diagnostic.getLocation(), path) + ": " + kind.str();
  std::string message = diagnostic.str();
  for (StringRef line : llvm::split(message, '\n'))
    lines += printable(abridge(line)) + "\n";
}

llvm::Error Diagnostics::takeError() {
  if (count == 0)
    lines = printable(path) + ": failed, and gave no reason";
  if (count > kMostErrors)
    lines += llvm::formatv("and {0} more errors", count - kMostErrors);
  count = 0;
  return llvm::createStringError(StringRef(std::exchange(lines, "")).rtrim());
}
