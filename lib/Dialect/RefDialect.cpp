// Registration of the dialect, its bytecode version, and the generated code.

#include "RefOps/Dialect/RefOps.h"
#include "Target/Schedule.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ref;

#include "RefOps/Dialect/RefDialect.cpp.inc"
#include "RefOps/Dialect/RefEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "RefOps/Dialect/RefAttributes.cpp.inc"

#define GET_OP_CLASSES
#include "RefOps/Dialect/RefOps.cpp.inc"

namespace {

struct RefInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *op, Region *destination, bool wouldBeCloned,
                       IRMapping &mapping) const final {
    return true;
  }
};

/// Bytecode stores an op's attributes by position, so adding one needs a new
/// version here and a reader for the old layout.
constexpr uint64_t kBytecodeVersion = 1;

struct RefBytecode : BytecodeDialectInterface {
  explicit RefBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(kBytecodeVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version > kBytecodeVersion) {
      reader.emitError() << "the file has version " << version
                         << " of the ref dialect, but this RefOps reads up to "
                         << kBytecodeVersion;
      return nullptr;
    }
    return std::make_unique<DialectVersion>();
  }
};

} // namespace

void RefDialect::initialize() {
  addAttributes<ActivationAttr>();
  addOperations<BatchMatmulOp, FullyConnectedOp, LogicalBinaryOp>();
  addInterfaces<RefInliner, RefBytecode>();
}

Operation *RefDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

LogicalResult RefDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  return attribute.getName() == kScheduleAttr ? verifySchedule(op) : success();
}
