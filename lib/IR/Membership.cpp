#include "IR/Membership.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::ref;

std::optional<Membership> Membership::of(Operation *op) {
  auto fields = op->getAttrOfType<DictionaryAttr>(kGroupAttr);
  if (!fields)
    return std::nullopt;
  auto number = [&](StringRef key, int64_t otherwise = 0) {
    return fields.contains(key) ? fields.getAs<IntegerAttr>(key).getInt()
                                : otherwise;
  };
  auto list = [&](StringRef key) {
    return llvm::to_vector(fields.getAs<DenseI64ArrayAttr>(key).asArrayRef());
  };
  return Membership{number("group"),         list("loops"),
                    list("blocks"),          number("threads"),
                    number("parallel_work"), number("rows"),
                    number("key_loop", -1)};
}

void Membership::writeTo(Operation *op) const {
  Builder b(op);
  NamedAttrList fields({{"group", b.getI64IntegerAttr(group)},
                        {"loops", b.getDenseI64ArrayAttr(loops)},
                        {"blocks", b.getDenseI64ArrayAttr(blocks)},
                        {"rows", b.getI64IntegerAttr(rows)},
                        {"threads", b.getI64IntegerAttr(threads)},
                        {"parallel_work", b.getI64IntegerAttr(parallelWork)}});
  if (keyLoop >= 0)
    fields.set("key_loop", b.getI64IntegerAttr(keyLoop));
  op->setAttr(kGroupAttr, fields.getDictionary(b.getContext()));
}
