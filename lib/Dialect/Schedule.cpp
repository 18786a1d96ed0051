#include "Dialect/Schedule.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::ref;

namespace {

struct DotInfo {
  StringLiteral name;
  int64_t steps;
};

struct Limits {
  int64_t least = 0, most = 0;
};

} // namespace

/// In the order of the enum.
constexpr DotInfo kDots[] = {{"fma", 1},      {"mla", 1},      {"pmaddwd", 2},
                             {"vpdpwssd", 2}, {"vpdpbusd", 4}, {"vdpbf16ps", 2},
                             {"sdot", 4}};

int64_t ref::stepsOf(Dot dot) { return kDots[static_cast<int>(dot)].steps; }
StringRef ref::nameOf(Dot dot) { return kDots[static_cast<int>(dot)].name; }

/// The one list of keys, for reading, writing and verifying.
template <typename AnySchedule, typename Visitor>
static void forEachField(AnySchedule &schedule, Visitor visit) {
  constexpr int64_t kHuge = int64_t{1} << 48;
  visit("lanes", schedule.lanes, Limits{1, 256});
  visit("threads", schedule.threads, Limits{1, kMaxThreads});
  visit("parallel_work", schedule.parallelWork, Limits{0, kHuge});
  visit("bypass_cache", schedule.bypassCache, Limits{});
  visit("dot", schedule.dot, Limits{});
  visit("rows", schedule.rows, Limits{1, kMaxRows});
  visit("columns", schedule.columns, Limits{1, 512});
  visit("lanes_along_k", schedule.lanesAlongK, Limits{});
  visit("lanes_per_column", schedule.lanesPerColumn, Limits{1, 4});
  visit("rows_per_vector", schedule.rowsPerVector, Limits{1, 16});
  visit("splits", schedule.splits, Limits{1, 16});
  visit("unroll", schedule.unroll, Limits{1, kMaxUnroll});
  visit("streams", schedule.streams, Limits{1, 16});
  visit("pack", schedule.pack, Limits{});
  visit("widen_packed", schedule.widenPacked, Limits{});
  visit("block_rows", schedule.blockRows, Limits{0, kHuge});
  visit("block_columns", schedule.blockColumns, Limits{1, kMaxBlockColumns});
  visit("prefetch", schedule.prefetch, Limits{0, 1 << 20});
  visit("prefetch_next", schedule.prefetchNext, Limits{});
  visit("mask_edges", schedule.maskEdges, Limits{});
}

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
  for (auto [index, dot] : llvm::enumerate(kDots))
    if (name && name == dot.name)
      field = static_cast<Dot>(index);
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
  auto names = llvm::map_range(kDots, [](DotInfo dot) { return dot.name; });
  return "one of \"" + llvm::join(names, "\", \"") + "\"";
}

static Attribute toAttribute(Builder &builder, int64_t value) {
  return builder.getI64IntegerAttr(value);
}

static Attribute toAttribute(Builder &builder, bool value) {
  return builder.getBoolAttr(value);
}

static Attribute toAttribute(Builder &builder, Dot value) {
  return builder.getStringAttr(nameOf(value));
}

bool Schedule::hasProductFields() const {
  Schedule rest = *this;
  rest.lanes = rest.threads = rest.parallelWork = std::nullopt;
  rest.bypassCache = std::nullopt;
  bool hasAny = false;
  forEachField(rest, [&](StringRef, const auto &field, Limits) {
    hasAny |= field.has_value();
  });
  return hasAny;
}

Schedule Schedule::of(Operation *op) {
  Schedule schedule;
  if (auto written = op->getAttrOfType<DictionaryAttr>(kScheduleAttr))
    forEachField(schedule, [&](StringRef key, auto &field, Limits limits) {
      read(written.get(key), field, limits);
    });
  return schedule;
}

void Schedule::writeTo(Operation *op) const {
  Builder builder(op);
  NamedAttrList entries;
  forEachField(*this, [&](StringRef key, const auto &field, Limits) {
    if (field)
      entries.append(key, toAttribute(builder, *field));
  });
  op->setAttr(kScheduleAttr, entries.getDictionary(op->getContext()));
}

LogicalResult ref::verifySchedule(Operation *op) {
  auto written = op->getAttrOfType<DictionaryAttr>(kScheduleAttr);
  if (!written)
    return op->emitOpError() << kScheduleAttr << " must be a dictionary, not "
                             << op->getAttr(kScheduleAttr);
  Schedule schedule = Schedule::of(op);
  SmallVector<StringRef> keys;
  LogicalResult result = success();
  forEachField(schedule, [&](StringRef key, const auto &field, Limits limits) {
    keys.push_back(key);
    if (!field && written.contains(key))
      result = op->emitOpError()
               << "schedule has " << key << " = " << written.get(key)
               << ", but it must be " << legalValues(field, limits);
  });
  for (NamedAttribute entry : written)
    if (!llvm::is_contained(keys, entry.getName().getValue()))
      return op->emitOpError("schedule has the unknown key ")
             << entry.getName() << "; the keys are " << llvm::join(keys, ", ");
  return result;
}
