// A product's instruction: the one whose best tile costs least. Where the rows
// are a `?`, few of them get tiles of their own.

#include "Strategy/Passes.h"
#include "Strategy/SpareGroups.h"
#include "Strategy/TileModel.h"

#include "Support/Constants.h"

#include <map>

using namespace mlir;
using namespace mlir::ref;

/// The model is not to be trusted with a smaller lead.
constexpr double kClearLead = 1.1;

/// Of a group that has no partner. A spare reads the lhs anew for each vector,
/// and is more weights to fetch.
constexpr double kSpareCost = 1.8;

/// What a `?` among the rows is taken to be in each variant.
constexpr std::array<int64_t, 2> kFewRows{1, 4};

static bool fitsTypes(const Product &product, Dot dot) {
  Type lhs = product.lhs.elementType(), rhs = product.rhs.elementType();
  const DotInfo &info = infoOf(dot);
  if (product.blockSize() != 0)
    return dot == Dot::Fma ||
           (lhs.isInteger() && info.steps == 4 &&
            product.blockSize() %
                    periodOf(packedFormat(product.format(), dot)) ==
                0);
  if ((info.numbers == DotInfo::Floats) != product.sum.getType().isFloat() ||
      (info.steps > 1 && product.isDepthwise()) ||
      (info.saturates && !canHaveSpares(product)))
    return false;
  if (info.steps == 1)
    return true;
  // Integers may be widened to what it takes.
  Type taken = info.operandType(product.laneType());
  return taken.isFloat()
             ? lhs == taken && rhs == taken
             : product.laneType().isInteger(32) &&
                   std::max(bytesOf(lhs), bytesOf(rhs)) <= bytesOf(taken);
}

/// Whether one is left once the bytes are signed.
static bool hasZeroPoint(const Product::Factor &factor) {
  if (!factor.zero)
    return !factor.isSigned;
  return llvm::any_of(constantIntegers(factor.zero->get()), [&](int64_t zero) {
    return zero != (factor.isSigned ? 0 : 128);
  });
}

/// Widening byte weights ahead doubles their size, and pays with many rows.
static llvm::Error chooseWidening(const ProductModel &model,
                                  ProductSchedule &schedule) {
  // Weights in blocks stay as they are, and each task widens its own.
  if (const auto &format = model.format; format && model.dot != Dot::Fma) {
    schedule.widenPacked = schedule.widenPacked.value_or(
        model.mindsCaches() && model.m > kMostFewRows &&
        (format->bits < 8 || partsOfLevel(*format, model.dot) > 1));
    return llvm::Error::success();
  }
  bool canWiden = model.product.sum.getType().isInteger(32) &&
                  bytesOf(model.product.rhs.elementType()) == 1 &&
                  model.lhsBytes == 2;
  if (schedule.widenPacked == true && !canWiden)
    return llvm::createStringError("widen_packed needs 8-bit weights, 32-bit "
                                   "sums and a dot of 16-bit operands");
  bool staysNarrow = model.target.savesSpace || model.target.isScalar();
  if (staysNarrow && !schedule.widenLhs)
    schedule.widenLhs = false;
  if (!canWiden || schedule.widenPacked)
    return llvm::Error::success();
  if (staysNarrow)
    // A zero point left in these would take a sum for each result.
    schedule.widenPacked = model.isDepthwise && hasZeroPoint(model.product.rhs);
  else
    schedule.widenPacked =
        model.isDepthwise ||
        ((model.dot != Dot::Mla || model.target.multipliesByLane) &&
         model.hasStaticRows && model.m >= 32);
  return llvm::Error::success();
}

/// A dot of bytes leaves the lhs a zero point, unless that is the dot's own.
/// Then a run-time rhs is read once more, for the sums of its columns.
static double columnSumCycles(const ProductModel &model) {
  const Product::Factor &lhs = model.product.lhs;
  if (model.isConstant || model.lhsBytes != 1)
    return 0;
  bool takesSigned = infoOf(model.dot).numbers == DotInfo::Signed;
  int64_t own = takesSigned == lhs.isSigned ? 0 : lhs.isSigned ? -128 : 128;
  int64_t zero = lhs.zero ? constantIntegers(lhs.zero->get()).front() : 0;
  return zero == own
             ? 0
             : static_cast<double>(model.k) * static_cast<double>(model.n) * 4 /
                   static_cast<double>(model.target.vectorBytes);
}

static bool needsSpares(const Product &product, Dot dot) {
  return infoOf(dot).saturates && product.blockSize() == 0;
}

/// By lanes. Counting reads all the weights, so it is done once.
using SpareCounts = std::map<int64_t, std::array<SpareGroups, 2>>;

/// Completes a schedule that has its dot, and gives its cycles.
static llvm::Expected<double> complete(const Product &product,
                                       const Target &target,
                                       ProductSchedule &schedule,
                                       SpareCounts &counts) {
  ProductModel model(product, target, schedule);
  if (schedule.pairedGroups == true && !needsSpares(product, model.dot))
    return llvm::createStringError(
        "paired_groups is for \"pmaddubsw\", without blocks");
  if (llvm::Error refusal = chooseWidening(model, schedule))
    return refusal;
  llvm::Expected<double> cycles = chooseTile(product, target, schedule);
  if (!cycles)
    return cycles;
  SpareGroups spares;
  if (needsSpares(product, model.dot)) {
    auto [known, isNew] = counts.try_emplace(*schedule.lanes);
    if (isNew)
      known->second = countSpareGroups(product, *schedule.lanes);
    spares = known->second[schedule.pairedGroups == true];
  }
  // Rounded, so that layers of one shape can share their code.
  if (spares.most > 0 && !schedule.spareGroups)
    schedule.spareGroups = llvm::PowerOf2Ceil(spares.most);
  if (schedule.spareGroups.value_or(0) < spares.most ||
      schedule.spareGroups >
          (needsSpares(product, model.dot) ? 2 * model.k : 0))
    return llvm::createStringError(
        "spare_groups is for \"pmaddubsw\", and these weights need " +
        Twine(spares.most));
  if (target.savesSpace && spares.most > 0)
    return HUGE_VAL;
  // Few rows wait for memory, where even unused room lies in the way.
  if (model.m <= kMostFewRows)
    spares.share = static_cast<double>(spares.most * infoOf(model.dot).steps *
                                       model.taps) /
                   static_cast<double>(model.k);
  double weight = kSpareCost * (schedule.pairedGroups == true ? 4.0 / 3 : 1);
  return *cycles * (1 + weight * spares.share) + columnSumCycles(model);
}

static llvm::Error chooseDot(const Product &product, const Target &target,
                             ProductSchedule &schedule) {
  auto usable = llvm::filter_to_vector(
      target.dots, [&](Dot each) { return fitsTypes(product, each); });
  if (schedule.dot && !llvm::is_contained(usable, *schedule.dot)) {
    auto names =
        llvm::map_range(usable, [](Dot each) { return infoOf(each).name; });
    return llvm::createStringError(
        "dot is \"" + infoOf(*schedule.dot).name + "\", but for these types " +
        target.cpu + " has \"" + llvm::join(names, "\", \"") + "\"");
  }
  const ProductSchedule written = schedule;
  std::optional<double> least;
  std::string firstRefusal;
  SpareCounts counts;
  auto offer = [&](ProductSchedule candidate, double lead) {
    llvm::Expected<double> cycles =
        complete(product, target, candidate, counts);
    if (!cycles) {
      std::string refusal = toString(cycles.takeError());
      if (firstRefusal.empty())
        firstRefusal = refusal;
    } else if (!least || *cycles * lead < *least) {
      least = *cycles;
      schedule = candidate;
    }
  };
  for (Dot dot : usable) {
    if (written.dot.value_or(dot) != dot ||
        (dot == Dot::Mla && least && !target.savesSpace))
      continue;
    ProductSchedule candidate = written;
    candidate.dot = dot;
    offer(candidate, kClearLead);
    if (needsSpares(product, dot) && !written.pairedGroups &&
        !target.savesSpace) {
      candidate.pairedGroups = true;
      offer(candidate, schedule.dot == dot ? 1 : kClearLead);
    }
  }
  return least ? llvm::Error::success() : llvm::createStringError(firstRefusal);
}

/// A variant finds the operands as they were prepared for the op's own tile.
static llvm::Error completeVariant(const Product &product, const Target &target,
                                   const ProductSchedule &own,
                                   ProductSchedule &variant) {
  bool agrees = variant.mostRows && !variant.fewRows;
  auto keep = [&](auto &field, const auto &value) {
    agrees &= !field || field == value;
    field = value;
  };
  keep(variant.dot, own.dot);
  keep(variant.widenPacked, product.blockSize() != 0 ? false : own.widenPacked);
  keep(variant.spareGroups, own.spareGroups);
  keep(variant.rowsPerVector, 1);
  agrees &= variant.pairedGroups != true || own.pairedGroups == true;
  if (product.hasWeights() && *own.pack) {
    keep(variant.pack, true);
    keep(variant.lanes, own.lanes);
    if (product.blockSize() != 0)
      keep(variant.streams, own.streams);
    else
      keep(variant.columns, own.columns);
    keep(variant.lanesPerColumn, own.lanesPerColumn);
  } else if (product.hasWeights()) {
    keep(variant.pack, false);
  }
  if (!agrees)
    return llvm::createStringError("each of few_rows needs most_rows, and the "
                                   "dot and the panels of the op itself");
  return chooseTile(product, target, variant).takeError();
}

/// Whether the rhs is as short as the rows are few, as in attention without a
/// past. Few rows are then too little work to be worth code of their own.
static bool shrinksWithRows(const Product &product) {
  OpFoldResult rows = knownSizeOf(product.op, product.m);
  return isa_and_present<Value>(rows) &&
         (rows == knownSizeOf(product.op, product.n) ||
          rows == knownSizeOf(product.op, product.k));
}

static std::vector<ProductSchedule> variantsFor(const Product &product,
                                                const Target &target,
                                                const ProductSchedule &own) {
  int64_t known = 1;
  for (unsigned loop : product.rowLoops())
    if (int64_t size = staticSizeOf(product.op, loop); size > 0)
      known *= size;
  std::vector<ProductSchedule> variants;
  for (int64_t few : kFewRows) {
    ProductSchedule variant;
    variant.mostRows = known * few;
    variant.pairedGroups = own.pairedGroups;
    // One that packs at run time would gain nothing.
    if (known <= kMostFewRows / few &&
        !errorToBool(completeVariant(product, target, own, variant)) &&
        (product.hasWeights() || !*variant.pack))
      variants.push_back(variant);
  }
  return variants;
}

static void keepSharedPanels(const Product &product, const Target &target,
                             ProductSchedule &schedule) {
  ProductSchedule any = schedule;
  any.mostRows = kAnyRows;
  if (!product.hasWeights() || hasProductFields(product.op) ||
      !product.op->getParentOfType<ModuleOp>()->hasAttr(kSharedPanelsAttr) ||
      errorToBool(chooseDot(product, target, any)))
    return;
  schedule.dot = any.dot;
  if (product.blockSize() == 0)
    schedule.widenPacked = any.widenPacked;
  schedule.pack = any.pack;
  if (needsSpares(product, *any.dot))
    schedule.pairedGroups = any.pairedGroups.value_or(false);
  if (*any.pack)
    std::tie(schedule.lanes, schedule.columns, schedule.lanesPerColumn) =
        std::tie(any.lanes, any.columns, any.lanesPerColumn);
}

/// Floats then have the bits that they would in fast code.
static void keepOrderOfSums(const Product &product, Target target,
                            ProductSchedule &schedule) {
  ProductSchedule fast = schedule;
  target.savesSpace = false;
  if (!product.sum.getType().isFloat() || product.blockSize() != 0 ||
      errorToBool(chooseDot(product, target, fast)))
    return;
  schedule.dot = fast.dot;
  schedule.lanesAlongK = fast.lanesAlongK;
  for (auto field : {&ProductSchedule::lanesPerColumn, &ProductSchedule::splits,
                     &ProductSchedule::streams, &ProductSchedule::blockDepth})
    schedule.*field = fast.*field;
  if (*fast.lanesAlongK)
    schedule.lanes = fast.lanes;
  if (fast.streams > 1)
    schedule.unroll = fast.unroll;
}

static llvm::Error chooseAll(const Product &product, const Target &target,
                             ProductSchedule &schedule) {
  if (schedule.mostRows)
    return llvm::createStringError("most_rows belongs in one of few_rows");
  keepSharedPanels(product, target, schedule);
  if (target.savesSpace)
    keepOrderOfSums(product, target, schedule);
  if (llvm::Error refusal = chooseDot(product, target, schedule))
    return refusal;
  if (schedule.fewRows) {
    for (ProductSchedule &variant : *schedule.fewRows)
      if (llvm::Error refusal =
              completeVariant(product, target, schedule, variant))
        return refusal;
  } else if (!hasProductFields(product.op) && !target.savesSpace &&
             !ProductModel(product, target, schedule).hasStaticRows &&
             !shrinksWithRows(product)) {
    schedule.fewRows = variantsFor(product, target, schedule);
  }
  return llvm::Error::success();
}

LogicalResult ref::scheduleTile(const Product &product, const Target &target) {
  ProductSchedule schedule = ProductSchedule::of(product.op);
  if (llvm::Error refusal = chooseAll(product, target, schedule))
    return emitError(product.op.getLoc(), "the schedule cannot be obeyed: ")
           << toString(std::move(refusal));
  schedule.writeTo(product.op);
  return success();
}
