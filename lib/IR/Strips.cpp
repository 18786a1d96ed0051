#include "IR/Strips.h"

#include "Support/Index.h"

namespace mlir::ref {

static RankedTensorType typeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

Strips Encoded::strips() const {
  return {*format, typeOf(bytes).getDimSize(0),
          typeOf(bytes).getDimSize(1) / format->bytes};
}

namespace {

/// An entry of a table tells where one weight finds some bits of an integer:
/// the place of their byte, how far that is to be shifted left, and their mask
/// after a shift right by a byte.
constexpr int64_t kPlaceBit = 16, kShiftBit = 8;

class Decoder {
public:
  Decoder(OpsBuilder &b, Value bytes, const Strips &strips)
      : b(b), bytes(bytes), strips(strips), format(strips.format) {
    int64_t subCount = format.subs ? format.size() / format.subSize : 0;
    codeTables = addTables(format.codes, 0, 1);
    if (format.subs)
      scaleTables = addTables(format.subs, 0, format.subSize);
    if (format.subs && format.minimum)
      minimumTables = addTables(format.subs, subCount, format.subSize);
    if (!format.levels.empty())
      levels = arith::ConstantOp::create(
          b, DenseElementsAttr::get(
                 RankedTensorType::get(1 << format.bits, b.getI8Type()),
                 format.levels));
  }

  /// With an entry for each weight of a block.
  Values tables;

  Value decode(const Index &column, const Index &block, ValueRange entries) {
    row = strips.rowOf(column / strips.columns).build(b);
    lane = column % strips.columns;
    blockStart = block * strips.blockBytes();
    Value level = integer(format.codes, codeTables, entries);
    if (levels)
      level = tensor::ExtractOp::create(
          b, levels, convertElements(b, level, b.getIndexType()));
    Value scale = half(format.scale);
    if (format.subs)
      scale = times(scale, integer(format.subs, scaleTables, entries));
    Value real = times(scale, level);
    if (!format.minimum)
      return real;
    if (!format.subs)
      return arith::AddFOp::create(b, real, half(format.minimum));
    Value minimum = half(format.minimum);
    return arith::SubFOp::create(
        b, real, times(minimum, integer(format.subs, minimumTables, entries)));
  }

private:
  using Span = std::pair<size_t, size_t>;

  /// For the field's integers from `first` on, each of `sharers` weights.
  Span addTables(const BitField &field, int64_t first, int64_t sharers) {
    std::vector<std::vector<int32_t>> all;
    std::vector<size_t> used(format.size());
    for (const BitRun &run : field.runs) {
      int64_t begin = std::max<int64_t>(run.first - first, 0) * sharers,
              end = (run.first + run.count - first) * sharers;
      for (int64_t weight = begin; weight < std::min(end, format.size());
           ++weight) {
        if (used[weight] == all.size())
          all.emplace_back(format.size());
        int64_t byte = run.byte + weight / sharers + first - run.first;
        all[used[weight]++][weight] =
            static_cast<int32_t>(strips.placeOf(field, byte) << kPlaceBit |
                                 (8 - run.shift) << kShiftBit | run.mask);
      }
    }
    for (ArrayRef<int32_t> entries : all)
      tables.push_back(
          arith::ConstantOp::create(b, b.getI32TensorAttr(entries)));
    return {tables.size() - all.size(), all.size()};
  }

  template <typename Op>
  Value with(Value word, int64_t number) {
    return b.createOrFold<Op>(word, integerConstant(b, word.getType(), number));
  }

  Value byteAt(const BitField &field, const Index &place) {
    Value at = (blockStart + lane * field.unit + place).build(b);
    return convertElements(
        b, tensor::ExtractOp::create(b, bytes, ValueRange{row, at}),
        b.getI32Type(), /*isSigned=*/false);
  }

  Value integer(const BitField &field, Span span, ValueRange entries) {
    Value bits;
    for (Value entry : entries.slice(span.first, span.second)) {
      Value place = convertElements(b, with<arith::ShRUIOp>(entry, kPlaceBit),
                                    b.getIndexType());
      Value shift =
          with<arith::AndIOp>(with<arith::ShRUIOp>(entry, kShiftBit), 0xff);
      Value some =
          arith::ShLIOp::create(b, byteAt(field, Index(b, place)), shift);
      some = arith::AndIOp::create(b, with<arith::ShRUIOp>(some, 8), entry);
      bits = bits ? arith::OrIOp::create(b, bits, some) : some;
    }
    bits = with<arith::XOrIOp>(with<arith::AndIOp>(bits, 0xff), field.flip);
    return with<arith::SubIOp>(bits, field.bias);
  }

  Value half(const BitField &field) {
    Value low = byteAt(field, strips.placeOf(field));
    Value high =
        with<arith::ShLIOp>(byteAt(field, strips.placeOf(field, 1)), 8);
    Value bits =
        convertElements(b, arith::OrIOp::create(b, low, high), b.getI16Type());
    return convertElements(b, arith::BitcastOp::create(b, b.getF16Type(), bits),
                           b.getF32Type());
  }

  Value times(Value real, Value integer) {
    return arith::MulFOp::create(b, real,
                                 convertElements(b, integer, b.getF32Type()));
  }

  OpsBuilder &b;
  Value bytes, levels, row;
  const Strips &strips;
  const BlockFormat &format;
  Span codeTables, scaleTables, minimumTables;
  Index lane, blockStart;
};

} // namespace

Value decodeStrips(OpsBuilder &b, Value bytes, const Strips &strips,
                   Value rows) {
  SmallVector<OpFoldResult> shape{b.getIndexAttr(strips.count)};
  if (rows)
    shape = tensor::getMixedSizes(b, b.getLoc(), rows);
  unsigned rank = shape.size();
  shape.append(
      {b.getIndexAttr(strips.blocks), b.getIndexAttr(strips.format.size())});
  Decoder decoder(b, bytes, strips);
  SmallVector<Indexed> inputs;
  for (Value table : decoder.tables)
    inputs.push_back(along(table, rank + 2, rank + 1));
  if (rows)
    inputs.push_back(
        {rows, b.getMultiDimIdentityMap(rank + 2).getMajorSubMap(rank)});
  return mapElements(b, shape, b.getF32Type(), inputs, [&](ValueRange in) {
    Value column =
        rows ? convertElements(b, in[inputs.size() - 1], b.getIndexType())
             : linalg::IndexOp::create(b, 0);
    Value block = linalg::IndexOp::create(b, rank);
    return decoder.decode(Index(b, column), Index(b, block), in);
  });
}

Value realValuesOf(OpsBuilder &b, const Encoded &encoded) {
  Value real = decodeStrips(b, encoded.bytes, encoded.strips(), encoded.rows);
  real.getDefiningOp()->setAttr(kFormatAttr,
                                b.getStringAttr(encoded.format->name));
  int64_t rank = typeOf(real).getRank() - 1;
  SmallVector<ReassociationIndices> groups(rank);
  for (int64_t axis : llvm::seq(rank + 1))
    groups[std::min(axis, rank - 1)].push_back(axis);
  return tensor::CollapseShapeOp::create(b, real, groups);
}

std::optional<Encoded> encodedIn(Operation *any) {
  auto op = dyn_cast_if_present<linalg::GenericOp>(any);
  auto name = op ? op->getAttrOfType<StringAttr>(kFormatAttr) : nullptr;
  Encoded encoded{{}, name ? storedFormat(name) : nullptr};
  if (!encoded.format || op.getNumResults() != 1 || op.getNumLoops() < 2 ||
      !op.getIndexingMapsArray().back().isIdentity())
    return std::nullopt;
  for (auto read : op.getBody()->getOps<tensor::ExtractOp>())
    if (read.getIndices().size() == 2)
      encoded.bytes = read.getTensor();
  if (!encoded.bytes || !typeOf(encoded.bytes).hasStaticShape() ||
      !typeOf(encoded.bytes).getElementType().isInteger(8) ||
      typeOf(encoded.bytes).getDimSize(1) % encoded.format->bytes != 0)
    return std::nullopt;

  // A pass may have cut or turned the op, and kept its name.
  Strips strips = encoded.strips();
  SmallVector<int64_t> shape{strips.count};
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!getElementTypeOrSelf(input->get()).isInteger(64))
      continue;
    if (op.getMatchingIndexingMap(input) !=
        op.getIndexingMapsArray().back().getMajorSubMap(op.getNumLoops() - 2))
      return std::nullopt;
    encoded.rows = input->get();
    shape.assign(op.getShape(input));
  }
  shape.append({strips.blocks, strips.format.size()});
  if (op.getResult(0).getType() !=
      RankedTensorType::get(shape, Float32Type::get(op.getContext())))
    return std::nullopt;
  return encoded;
}

std::optional<Encoded> encodedBehind(Value real) {
  auto join = real.getDefiningOp<tensor::CollapseShapeOp>();
  if (!join || join.getSrcType().getRank() != typeOf(real).getRank() + 1 ||
      typeOf(real).getRank() == 0 ||
      join.getReassociationIndices().back().size() != 2)
    return std::nullopt;
  return encodedIn(join.getSrc().getDefiningOp());
}

} // namespace mlir::ref
