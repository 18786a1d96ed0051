#include "Program/Bytecode.h"

#include "Program/ProgramImpl.h"
#include "System/Child.h"
#include "Tensor/Text.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace refops;

/// The reader builds types and attributes unchecked, but the parser of text
/// checks them. Constants are too large to print.
static bool isWellFormed(Attribute attribute) {
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute)) {
    bool isSplat = false;
    return dense.getType().hasStaticShape() &&
           DenseElementsAttr::isValidRawBuffer(dense.getType(),
                                               dense.getRawData(), isSplat);
  }
  if (isa<DenseResourceElementsAttr, DictionaryAttr, LocationAttr, StringAttr>(
          attribute))
    return true;
  return parseAttribute(debugString(attribute), attribute.getContext()) !=
         nullptr;
}

static bool isWellFormed(ModuleOp module) {
  AttrTypeWalker walker;
  walker.addWalk([](Attribute attribute) {
    return WalkResult(success(isWellFormed(attribute)));
  });
  walker.addWalk([](Type type) {
    return WalkResult(
        success(parseType(debugString(type), type.getContext()) == type));
  });
  bool holds = true;
  auto check = [&](auto part) {
    holds = holds && part && !walker.walk(part).wasInterrupted();
  };
  module.walk([&](Operation *op) {
    check(op->getAttrDictionary());
    check(LocationAttr(op->getLoc()));
    llvm::for_each(op->getResultTypes(), check);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArgumentTypes(), check);
  });
  return holds;
}

/// Writes the program, or else an error.
static void rewrite(StringRef bytes, StringRef path, raw_ostream &out) {
  // With this as their owner, resources are not copied.
  auto source = std::make_shared<llvm::SourceMgr>();
  source->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(bytes, path, false), {});
  llvm::Expected<Program> program = readProgram(
      path, [&](Program::Impl &into) -> llvm::Expected<OwnedModule> {
        OwnedModule module = parseSourceFile<ModuleOp>(
            source, ParserConfig(&into.context, /*verifyAfterParse=*/false));
        if (module && !isWellFormed(*module))
          return llvm::createStringError(printable(path) +
                                         ": a type or an attribute is damaged");
        return module;
      });
  if (!program)
    out << program.takeError();
  else if (failed(writeBytecodeToFile(*program->getImpl().module, out)))
    std::abort();
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
refops::soundBytecode(StringRef bytes, StringRef path) {
  // Ops cost far more than weights, but fill only so much of a file.
  uint64_t ofOps = std::min<uint64_t>(bytes.size(), 16 << 20);
  uint64_t work = 128 * ofOps + 4 * bytes.size();
  Allowance allowance{std::chrono::milliseconds(1000 + (work >> 16)),
                      (256 << 20) + work, (1 << 20) + ofOps + bytes.size()};
  auto answer =
      askChild(allowance, [&](raw_ostream &out) { rewrite(bytes, path, out); });
  if (!answer)
    return llvm::createStringError(
        printable(path) + ": cannot start the process that checks bytecode: " +
        llvm::toString(answer.takeError()));
  if (!*answer)
    return llvm::createStringError(
        printable(path) + ": reading it crashed, or took too much time or "
                          "memory; the file may be damaged");
  if (!isBytecode(**answer))
    return llvm::createStringError((*answer)->getBuffer());
  return answer;
}
