// Elementwise layers, with NumPy's broadcasting.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_ELEMENTWISE_H
#define REFOPS_LIB_IMPORT_BUILDERS_ELEMENTWISE_H

#include "Import/Builders/GraphBuilder.h"
#include "Import/Builders/Scalars.h"

namespace mlir::ref::importer {

Value unary(GraphBuilder &b, Unary kind, Value x, double alpha = 0,
            double beta = 1);

/// The operands have one element type, except for Pow.
Value binary(GraphBuilder &b, Binary kind, Value x, Value y);

Value logicalNot(GraphBuilder &b, Value x);
Value select(GraphBuilder &b, Value condition, Value ifTrue, Value ifFalse);

/// A cast that the model asks for, and so must round.
Value roundTo(GraphBuilder &b, Value x, Type element);
/// The same, except that from f32 to f16 and back loses nothing.
Value convert(GraphBuilder &b, Value x, Type element);

/// 16-bit floats as f32, for a layer of several steps to round just once. Any
/// other tensor, or null, stays as it is.
Value widened(GraphBuilder &b, Value x);

/// `binary` over one operand or more, rounded once.
Value combine(GraphBuilder &b, Binary kind, ArrayRef<Value> operands);

/// The addend may be null.
Value plus(GraphBuilder &b, Value x, Value addend);

/// `x` times a number, which may be 1.
Value scaled(GraphBuilder &b, Value x, double factor);

/// Either bound may be null, or infinite. NaN passes through.
Value clip(GraphBuilder &b, Value x, Value least, Value most);
Value clip(GraphBuilder &b, Value x, double least, double most);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_ELEMENTWISE_H
