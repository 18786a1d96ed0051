#include "IR/Membership.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::ref;

std::optional<Membership> Membership::of(Operation *op) {
  auto fields = op->getAttrOfType<DictionaryAttr>(kGroupAttr);
  if (!fields)
    return std::nullopt;
  auto number = [&](StringRef key) {
    return fields.getAs<IntegerAttr>(key).getInt();
  };
  auto list = [&](StringRef key) {
    return llvm::to_vector(fields.getAs<DenseI64ArrayAttr>(key).asArrayRef());
  };
  return Membership{
      number("group"),         list("loops"),
      list("blocks"),          number("threads"),
      number("parallel_work"), fields.contains("rows") ? number("rows") : 0};
}

void Membership::writeTo(Operation *op) const {
  Builder b(op);
  op->setAttr(kGroupAttr,
              b.getDictionaryAttr(
                  {{"group", b.getI64IntegerAttr(group)},
                   {"loops", b.getDenseI64ArrayAttr(loops)},
                   {"blocks", b.getDenseI64ArrayAttr(blocks)},
                   {"rows", b.getI64IntegerAttr(rows)},
                   {"threads", b.getI64IntegerAttr(threads)},
                   {"parallel_work", b.getI64IntegerAttr(parallelWork)}}));
}
