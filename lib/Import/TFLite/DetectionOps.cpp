// TFLite's ops that end a detector. Their results have fixed sizes, with zeros
// after what was found.

// Else the reader of FlexBuffers would need a library.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Builders/Suppression.h"
#include "Import/Builders/TopK.h"
#include "Import/TFLite/Layer.h"

#include <flatbuffers/flexbuffers.h>

namespace mlir::ref::importer {

using tflite::Opcode;

template <bool IsSoft>
static Values importSuppression(const Layer &l) {
  GraphBuilder &b = l.b;
  Size most = onlySizeOf(b, l.input(2), "max_output_size");
  b.checkNotNegative(most);
  Survivors found = suppress(
      b, {unsqueeze(b, l.input(0), 0), unsqueeze(b, l.input(1), {0, 1}), most,
          l.input(3), l.input(4), IsSoft ? l.input(5) : Value(),
          /*dropsAtOverlap=*/true});
  Values results{
      convert(b, found.padded(b, found.positions, most, 0), b.getI32Type())};
  if (IsSoft)
    results.push_back(found.padded(b, found.scores, most, 0));
  results.push_back(convert(b, scalarOfSize(b, found.count), b.getI32Type()));
  return results;
}

namespace {

/// The numbers in a custom op's map of options.
class CustomOptions {
public:
  explicit CustomOptions(const tflite::Operator &op) {
    // A copy is aligned.
    std::vector<uint8_t> bytes, seen;
    if (op.custom_options())
      bytes.assign(op.custom_options()->begin(), op.custom_options()->end());
    require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &seen) &&
                flexbuffers::GetRoot(bytes).IsMap(),
            "its options are missing or damaged");
    flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
    require(map.Keys().size() == map.size(), "its options are damaged");
    for (size_t index : llvm::seq(map.size()))
      // The others are notes for the converter.
      if (StringRef key = map.Keys()[index].AsKey(); !key.starts_with("_"))
        unread[key] = map.Values()[index].AsDouble();
  }

  float real(StringRef name, std::optional<float> otherwise = {}) {
    require(otherwise || unread.contains(name), "it lacks the option '{0}'",
            name);
    auto value = unread.contains(name) ? float(unread[name]) : *otherwise;
    unread.erase(name);
    return value;
  }

  int64_t count(StringRef name, std::optional<float> otherwise = {}) {
    float value = real(name, otherwise);
    require(value >= 1 && value <= 1 << 24, "its {0} cannot be {1}", name,
            value);
    return static_cast<int64_t>(value);
  }

  void requireAllRead() const {
    for (StringRef name : unread.keys())
      refuse("it does not take the option {0}", quoted(name));
  }

private:
  llvm::StringMap<double> unread;
};

/// [detections, classes of each], or for `boxes` [detections], as i64.
struct Detections {
  Value boxes, classes, scores;
  Size count;
};

} // namespace

/// An encoding moves an anchor's centre, and has the logarithms of its scales.
static Value decodeBoxes(const Layer &l, CustomOptions &options) {
  GraphBuilder &b = l.b;
  requireRank(l.input(0), 3, "box encodings");
  requireRank(l.input(2), 2, "anchors");
  b.check(Predicate::sge, b.shapeOf(l.input(0))[2], b.size(4),
          "a box has {0} numbers, not {1}");
  float scales[] = {options.real("y_scale"), options.real("x_scale"),
                    options.real("h_scale"), options.real("w_scale")};
  Value codes = sliceAlong(b, l.real(0), 2, {b.size(0), b.size(4)});
  Values moves = splitEvenly(
      b, binary(b, Binary::Div, codes, vectorOf<float>(b, scales)), 2, 2);
  Values anchors = splitEvenly(b, l.real(2), 1, 2);
  Value centres =
      plus(b, binary(b, Binary::Mul, moves[0], anchors[1]), anchors[0]);
  return cornersOf(
      b, centres,
      binary(b, Binary::Mul, unary(b, Unary::Exp, moves[1]), anchors[1]));
}

/// Suppresses each class apart, and takes the best of all that are left.
static Detections detectByClass(GraphBuilder &b, Suppression how, Value scores,
                                Size most) {
  how.scores = unsqueeze(b, transpose(b, scores, {1, 0}), 0);
  Survivors found = suppress(b, how);
  Size all = b.compute<arith::MaxSIOp>(
      b.product({b.shapeOf(scores)[1], how.most}), most);
  Values best = topK(b, found.padded(b, found.scores, all, -HUGE_VAL), most, 0,
                     /*largest=*/true);
  Value positions = take(b, found.padded(b, found.positions, all, 0), best[1]);
  Value boxes = scalarOfSize(b, b.shapeOf(scores)[0]);
  return {binary(b, Binary::Rem, positions, boxes),
          unsqueeze(b, binary(b, Binary::Div, positions, boxes), 1),
          unsqueeze(b, best[0], 1),
          b.compute<arith::MinSIOp>(found.count, most)};
}

/// Suppresses once, by each box's best score.
static Detections detectAtOnce(GraphBuilder &b, Suppression how, Value scores,
                               Size classes) {
  how.scores = unsqueeze(
      b, reduce(b, Binary::Max, scores, 1, /*keepDims=*/false), {0, 1});
  Survivors found = suppress(b, how);
  Value boxes = found.padded(b, found.positions, how.most, 0);
  Values best = topK(b, take(b, scores, boxes), classes, 1, /*largest=*/true);
  return {boxes, best[1], best[0], found.count};
}

static Values importPostProcess(const Layer &l) {
  GraphBuilder &b = l.b;
  Type f32 = b.getF32Type();
  CustomOptions options(l.op);
  Value boxes = decodeBoxes(l, options);
  int64_t classes = options.count("num_classes"),
          most = options.count("max_detections"),
          each = options.count("max_classes_per_detection");
  bool isByClass = options.real("use_regular_nms", 0) != 0;
  int64_t perClass = most;
  if (isByClass)
    perClass = std::min(most, options.count("detections_per_class", 100));
  options.real("detections_per_class", 0);
  // Here a score may equal its threshold.
  Suppression how{
      boxes,
      {},
      b.size(perClass),
      scalar(b, f32, options.real("nms_iou_threshold")),
      scalar(b, f32,
             std::nextafter(options.real("nms_score_threshold"), -HUGE_VALF))};
  options.requireAllRead();

  requireRank(l.input(1), 3, "class predictions");
  Value scores = squeeze(b, l.real(1), 0);
  Shape shape = b.shapeOf(scores);
  b.check(Predicate::sgt, shape[0], b.size(0), "it has no boxes");
  Size background = b.subtract(shape[1], b.size(classes));
  b.check(Predicate::ule, background, b.size(1),
          "it has {0} scores beyond those of its classes, not 0 or 1");
  scores = sliceAlong(b, scores, 1, {background, b.size(classes)});
  Size width = b.size(isByClass ? 1 : std::min(each, classes));
  Detections found = isByClass ? detectByClass(b, how, scores, b.size(most))
                               : detectAtOnce(b, how, scores, width);

  Value isFound = binary(b, Binary::Less, counting(b, b.size(most), 3),
                         scalarOfSize(b, found.count));
  auto listed = [&](Value x, int64_t numbers) {
    x = select(b, isFound, convert(b, x, f32), scalar(b, f32, 0));
    x = expand(b, x, {b.size(most), width, b.size(numbers)});
    // By class, all the unused room is at the end.
    x = padAlong(b, x, isByClass ? 0 : 1, b.size(0),
                 isByClass ? b.size(most * (each - 1))
                           : b.subtract(b.size(each), width),
                 scalar(b, f32, 0));
    x = reshape(b, x, {b.size(1), b.size(most * each), b.size(numbers)});
    return numbers == 1 ? squeeze(b, x, 2) : x;
  };
  return {
      listed(unsqueeze(b, take(b, squeeze(b, boxes, 0), found.boxes), 1), 4),
      listed(unsqueeze(b, found.classes, 2), 1),
      listed(unsqueeze(b, found.scores, 2), 1),
      convert(b, vectorOfSizes(b, found.count, b.getI64Type()), f32)};
}

constexpr TFLiteOp kOps[] = {
    {Opcode::CUSTOM, importPostProcess, "TFLite_Detection_PostProcess"},
    {Opcode::NON_MAX_SUPPRESSION_V4, importSuppression</*IsSoft=*/false>},
    {Opcode::NON_MAX_SUPPRESSION_V5, importSuppression</*IsSoft=*/true>},
};

ArrayRef<TFLiteOp> tfliteDetectionOps() { return kOps; }

} // namespace mlir::ref::importer
