#include "Import/Onnx/Node.h"

#include "Import/Builders/Known.h"
#include "Import/Onnx/Tensors.h"

#include <onnx/onnx_pb.h>

namespace mlir::ref::importer {

using onnx::AttributeProto;

Value Node::optionalInput(size_t index) const {
  return index < operands.size() ? operands[index] : nullptr;
}

Value Node::input(size_t index) const {
  require(optionalInput(index) != nullptr, "input {0} is missing", index);
  return operands[index];
}

Values Node::inputs() const {
  for (size_t index : llvm::seq(std::max<size_t>(operands.size(), 1)))
    input(index);
  return operands;
}

int64_t Node::outputCount() const { return proto.output_size(); }

static const AttributeProto *find(const Node &node, StringRef name) {
  for (const AttributeProto &attribute : node.proto.attribute())
    if (attribute.name() == name)
      return &attribute;
  return nullptr;
}

static const AttributeProto &get(const Node &node, StringRef name) {
  require(node.has(name), "the attribute '{0}' is missing", name);
  return *find(node, name);
}

static const AttributeProto &get(const Node &node, StringRef name,
                                 AttributeProto::AttributeType type) {
  const AttributeProto &attribute = get(node, name);
  require(attribute.type() == type, "the attribute '{0}' must be {1}, not {2}",
          name, AttributeProto::AttributeType_Name(type),
          AttributeProto::AttributeType_Name(attribute.type()));
  return attribute;
}

bool Node::has(StringRef name) const { return find(*this, name); }

int64_t Node::integer(StringRef name) const {
  return get(*this, name, AttributeProto::INT).i();
}

int64_t Node::integer(StringRef name, int64_t otherwise) const {
  return has(name) ? integer(name) : otherwise;
}

bool Node::flag(StringRef name, bool otherwise) const {
  return integer(name, otherwise) != 0;
}

double Node::real(StringRef name, double otherwise) const {
  return has(name) ? get(*this, name, AttributeProto::FLOAT).f() : otherwise;
}

StringRef Node::text(StringRef name, StringRef otherwise) const {
  return has(name) ? StringRef(get(*this, name, AttributeProto::STRING).s())
                   : otherwise;
}

Integers Node::integers(StringRef name) const {
  return llvm::to_vector(get(*this, name, AttributeProto::INTS).ints());
}

template <typename Number>
static Value numbers(GraphBuilder &b, ArrayRef<int64_t> shape, Type element,
                     const Number *first) {
  RankedTensorType type = tensorType(shape, element);
  return constant(b, type,
                  {reinterpret_cast<const char *>(first),
                   type.getNumElements() * sizeof(Number)});
}

Value Node::tensor(StringRef name) const {
  const AttributeProto &attribute = get(*this, name);
  int64_t whole = attribute.i();
  float fraction = attribute.f();
  switch (attribute.type()) {
  case AttributeProto::TENSOR:
    return constant(b, onnxData(b, attribute.t(), folder),
                    onnxElementType(b, attribute.t().data_type()));
  case AttributeProto::INT:
    return numbers(b, {}, b.getI64Type(), &whole);
  case AttributeProto::FLOAT:
    return numbers(b, {}, b.getF32Type(), &fraction);
  case AttributeProto::INTS:
    return numbers(b, attribute.ints_size(), b.getI64Type(),
                   attribute.ints().data());
  case AttributeProto::FLOATS:
    return numbers(b, attribute.floats_size(), b.getF32Type(),
                   attribute.floats().data());
  default:
    refuse("the attribute '{0}' does not hold numbers", name);
  }
}

Value Node::attributeOrInput(StringRef name, size_t index) const {
  return has(name) ? tensor(name) : optionalInput(index);
}

Integers Node::integers(StringRef name, size_t index) const {
  Value operand = attributeOrInput(name, index);
  return operand ? integersOf(operand, name) : Integers();
}

} // namespace mlir::ref::importer
