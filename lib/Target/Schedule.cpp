#include "Target/Schedule.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::ref;

namespace {

struct Limits {
  int64_t least = 0, most = 0;
};

using Variants = std::vector<ProductSchedule>;

} // namespace

constexpr int64_t kHuge = int64_t{1} << 48;

// The one list of each type's own keys, for reading, writing and verifying.

template <typename Visitor>
static void forOwnFields(Schedule &schedule, Visitor visit) {
  visit("lanes", schedule.lanes, Limits{1, 256});
  visit("threads", schedule.threads, Limits{1, kMaxThreads});
  visit("parallel_work", schedule.parallelWork, Limits{0, kHuge});
}

template <typename Visitor>
static void forOwnFields(LoopSchedule &schedule, Visitor visit) {
  visit("bypass_cache", schedule.bypassCache, Limits{});
}

template <typename Visitor>
static void forOwnFields(ProductSchedule &schedule, Visitor visit) {
  visit("dot", schedule.dot, Limits{});
  visit("rows", schedule.rows, Limits{1, kMaxRows});
  visit("columns", schedule.columns, Limits{1, 512});
  visit("lanes_along_k", schedule.lanesAlongK, Limits{});
  visit("lanes_per_column", schedule.lanesPerColumn, Limits{1, 4});
  visit("rows_per_vector", schedule.rowsPerVector, Limits{1, 16});
  visit("splits", schedule.splits, Limits{1, 16});
  visit("unroll", schedule.unroll, Limits{1, kMaxUnroll});
  visit("streams", schedule.streams, Limits{1, 16});
  visit("spread_columns", schedule.spreadColumns, Limits{});
  visit("steps_per_load", schedule.stepsPerLoad, Limits{1, 8});
  visit("pack", schedule.pack, Limits{});
  visit("widen_packed", schedule.widenPacked, Limits{});
  visit("widen_lhs", schedule.widenLhs, Limits{});
  visit("spare_groups", schedule.spareGroups, Limits{0, kHuge});
  visit("paired_groups", schedule.pairedGroups, Limits{});
  visit("block_rows", schedule.blockRows, Limits{0, kHuge});
  visit("block_columns", schedule.blockColumns, Limits{1, kMaxBlockColumns});
  visit("block_depth", schedule.blockDepth, Limits{0, kHuge});
  visit("prefetch", schedule.prefetch, Limits{0, 1 << 20});
  visit("prefetch_next", schedule.prefetchNext, Limits{});
  visit("prefetch_block", schedule.prefetchBlock, Limits{});
  visit("mask_edges", schedule.maskEdges, Limits{});
  visit("few_rows", schedule.fewRows, Limits{});
  visit("most_rows", schedule.mostRows, Limits{1, kHuge});
}

template <typename Kind, typename Visitor>
static void forEachField(Kind &schedule, Visitor visit) {
  if constexpr (!std::is_same_v<Kind, Schedule>)
    forOwnFields(static_cast<Schedule &>(schedule), visit);
  forOwnFields(schedule, visit);
}

template <typename Kind>
static Kind readFrom(DictionaryAttr written);
template <typename Kind>
static DictionaryAttr toDictionary(Builder &builder, Kind schedule,
                                   NamedAttrList entries);

// Each `read` leaves the field empty if the value is not a legal one.

static void read(Attribute value, std::optional<int64_t> &field,
                 Limits limits) {
  auto number = dyn_cast_if_present<IntegerAttr>(value);
  if (number && !isa<BoolAttr>(value) && number.getValue().sge(limits.least) &&
      number.getValue().sle(limits.most))
    field = number.getValue().getSExtValue();
}

static void read(Attribute value, std::optional<bool> &field, Limits) {
  if (auto flag = dyn_cast_if_present<BoolAttr>(value))
    field = flag.getValue();
}

static void read(Attribute value, std::optional<Dot> &field, Limits) {
  auto name = dyn_cast_if_present<StringAttr>(value);
  for (auto [index, dot] : llvm::enumerate(allDots()))
    if (name && name == dot.name)
      field = static_cast<Dot>(index);
}

static void read(Attribute value, std::optional<Variants> &field, Limits) {
  auto list = dyn_cast_if_present<ArrayAttr>(value);
  if (!list || !llvm::all_of(list, llvm::IsaPred<DictionaryAttr>))
    return;
  field.emplace();
  for (DictionaryAttr variant : list.getAsRange<DictionaryAttr>())
    field->push_back(readFrom<ProductSchedule>(variant));
}

static std::string legalValues(const std::optional<int64_t> &, Limits limits) {
  return ("an integer from " + Twine(limits.least) + " to " +
          Twine(limits.most))
      .str();
}

static std::string legalValues(const std::optional<bool> &, Limits) {
  return "true or false";
}

static std::string legalValues(const std::optional<Dot> &, Limits) {
  auto names =
      llvm::map_range(allDots(), [](const DotInfo &dot) { return dot.name; });
  return "one of \"" + llvm::join(names, "\", \"") + "\"";
}

static std::string legalValues(const std::optional<Variants> &, Limits) {
  return "a list of schedules";
}

static Attribute toAttribute(Builder &builder, int64_t value) {
  return builder.getI64IntegerAttr(value);
}

static Attribute toAttribute(Builder &builder, bool value) {
  return builder.getBoolAttr(value);
}

static Attribute toAttribute(Builder &builder, Dot value) {
  return builder.getStringAttr(infoOf(value).name);
}

static Attribute toAttribute(Builder &builder, const Variants &variants) {
  return builder.getArrayAttr(
      llvm::map_to_vector(variants, [&](const ProductSchedule &variant) {
        return Attribute(toDictionary(builder, variant, {}));
      }));
}

template <typename Kind>
static Kind readFrom(DictionaryAttr written) {
  Kind schedule;
  if (written)
    forEachField(schedule, [&](StringRef key, auto &field, Limits limits) {
      read(written.get(key), field, limits);
    });
  return schedule;
}

template <typename Kind>
static DictionaryAttr toDictionary(Builder &builder, Kind schedule,
                                   NamedAttrList entries) {
  forEachField(schedule, [&](StringRef key, const auto &field, Limits) {
    if (field)
      entries.set(key, toAttribute(builder, *field));
  });
  return entries.getDictionary(builder.getContext());
}

static DictionaryAttr writtenOn(Operation *op) {
  return op->getAttrOfType<DictionaryAttr>(kScheduleAttr);
}

template <typename Kind>
static void write(const Kind &schedule, Operation *op) {
  Builder builder(op);
  op->setAttr(kScheduleAttr, toDictionary(builder, schedule, writtenOn(op)));
}

Schedule Schedule::of(Operation *op) {
  return readFrom<Schedule>(writtenOn(op));
}
void Schedule::writeTo(Operation *op) const { write(*this, op); }

LoopSchedule LoopSchedule::of(Operation *op) {
  return readFrom<LoopSchedule>(writtenOn(op));
}
void LoopSchedule::writeTo(Operation *op) const { write(*this, op); }

ProductSchedule ProductSchedule::of(Operation *op) {
  return readFrom<ProductSchedule>(writtenOn(op));
}
void ProductSchedule::writeTo(Operation *op) const { write(*this, op); }

bool ref::hasProductFields(Operation *op) {
  ProductSchedule schedule = ProductSchedule::of(op);
  bool hasAny = false;
  forOwnFields(schedule, [&](StringRef, const auto &field, Limits) {
    hasAny |= field.has_value();
  });
  return hasAny;
}

static LogicalResult verifyFields(Operation *op, DictionaryAttr written) {
  SmallVector<StringRef> keys;
  LogicalResult result = success();
  auto verifyField = [&](StringRef key, const auto &field, Limits limits) {
    keys.push_back(key);
    if (!field && written.contains(key))
      result = op->emitOpError()
               << "schedule has " << key << " = " << written.get(key)
               << ", but it must be " << legalValues(field, limits);
  };
  auto ofLoops = readFrom<LoopSchedule>(written);
  auto ofProduct = readFrom<ProductSchedule>(written);
  forEachField(ofLoops, verifyField);
  forOwnFields(ofProduct, verifyField);
  for (NamedAttribute entry : written)
    if (!llvm::is_contained(keys, entry.getName().getValue()))
      return op->emitOpError("schedule has the unknown key ")
             << entry.getName() << "; the keys are " << llvm::join(keys, ", ");
  if (ofProduct.fewRows)
    for (Attribute variant : written.getAs<ArrayAttr>("few_rows"))
      if (failed(verifyFields(op, cast<DictionaryAttr>(variant))))
        return failure();
  return result;
}

LogicalResult ref::verifySchedule(Operation *op) {
  if (DictionaryAttr written = writtenOn(op))
    return verifyFields(op, written);
  return op->emitOpError() << kScheduleAttr << " must be a dictionary, not "
                           << op->getAttr(kScheduleAttr);
}
